// The list of moves: the main line in two columns, with comments and variations between.

/** @import { MoveNode } from "../types.js" */

import { die } from "../board/dice.js";
import { fill, h } from "../dom.js";
import { MoveTree } from "../study.js";
import { evaluationText, GLYPH_STYLES, glyphMeaning, glyphSign } from "./glyphs.js";

/** The glyphs up to this one are written as part of the move. */
const LAST_SUFFIX = 6;

/** @param {MoveNode} node */
const nameOf = ({ label, ending }) => label ?? ending ?? "Set-up";

/** @param {MoveNode} node */
const isRoll = ({ side }) => side === null;

/** A move with its number, as in "12… Nf6". @param {MoveNode} node */
export function numbered(node) {
  if (isRoll(node)) return `Rolled ${node.label}`;
  return node.label ? `${node.number}${node.isReply ? "…" : "."} ${node.label}` : nameOf(node);
}

/** @param {string | undefined} text */
const paragraph = (text) => (text ? [h("p", { class: "comment" }, text)] : []);

/** A row of the main line, with a cell for each side. A roll shares the cell of its roller's move. */
class Turn {
  #number = h("span", { class: "number" });
  element = h("div", { class: "turn" }, this.#number);
  /** The last cell. @type {{ element: HTMLElement, side: string, hasMove: boolean } | null} */
  #cell = null;

  /** @param {MoveNode} node */
  #sharesCell(node) {
    return this.#cell?.side === columnOf(node) && (isRoll(node) || !this.#cell.hasMove);
  }

  /** @param {MoveNode} node */
  hasRoomFor(node) {
    return this.#sharesCell(node) || (this.#cell?.side === "first" && columnOf(node) === "second");
  }

  /** @param {MoveNode} node @param {HTMLElement} button */
  add(node, button) {
    if (!this.#cell || !this.#sharesCell(node)) {
      const side = columnOf(node);
      this.#cell = { element: h("div", { class: `plies ${side}` }), side, hasMove: false };
      this.element.append(this.#cell.element);
    }
    this.#cell.element.append(button);
    this.#cell.hasMove ||= !isRoll(node);
    this.#number.textContent ||= `${node.number ?? ""}`;
  }
}

/** What is no side's goes across both columns. @param {MoveNode} node */
function columnOf({ side, roller }) {
  return side ?? roller ?? "across";
}

export class MoveList {
  element = h("div", { class: "moves", role: "group", "aria-label": "Moves", tabindex: 0 });
  #tree = new MoveTree([]);
  /** @type {string[]} */
  #glyphSides = [];
  /** @type {Map<number, HTMLElement>} */
  #buttons = new Map();

  /** @param {(node: number) => unknown} onChoose */
  constructor(onChoose) {
    this.onChoose = onChoose;
    new ResizeObserver(() => this.#reveal()).observe(this.element);
  }

  /** @param {MoveNode[]} nodes @param {{ end?: number, glyphSides?: string[] }} [study] */
  show(nodes, { end, glyphSides = [] } = {}) {
    const tree = new MoveTree(nodes, end);
    [this.#tree, this.#glyphSides] = [tree, glyphSides];
    this.#buttons.clear();
    const parts = this.#aside(0, []);
    /** @type {Turn | null} */
    let open = null;
    for (const id of tree.mainLine.slice(1)) {
      const node = tree.get(id);
      if (node.preface || !open?.hasRoomFor(node)) {
        open = new Turn();
        parts.push(...paragraph(node.preface), open.element);
      }
      open.add(node, this.#button(id, nameOf(node)));
      const aside = this.#aside(id, tree.get(node.parent ?? 0).children.slice(1));
      if (aside.length) open = null;
      parts.push(...aside);
    }
    const beyond = tree.get(tree.mainLine.at(-1) ?? 0).children;
    fill(this.element, parts, this.#variations(beyond));
  }

  /** Mark the move that is on the board. @param {number} node */
  mark(node) {
    for (const [id, button] of this.#buttons) {
      button.ariaCurrent = id === node ? "true" : null;
    }
    this.#reveal();
  }

  /** Scroll the list, but not the page, to the marked move. */
  #reveal() {
    const marked = [...this.#buttons.values()].find((button) => button.ariaCurrent);
    this.element.scrollTop = (marked?.offsetTop ?? 0) - this.element.clientHeight / 2 + 16;
  }

  /** @param {number} id @param {string} text */
  #button(id, text) {
    const node = this.#tree.get(id);
    const { side = "", glyphs = [], evaluation } = node;
    const signs = glyphs.map((glyph) => {
      const title = glyphMeaning(glyph, this.#glyphSides);
      return h("span", { title }, glyph > LAST_SUFFIX && " ", glyphSign(glyph));
    });
    const style = glyphs.map((glyph) => GLYPH_STYLES[glyph] ?? "").join(" ");
    const attributes = { type: "button", class: `move ${side ?? "roll"} ${style}`, tabindex: -1 };
    const name = isRoll(node)
      ? [h("span", { class: "unseen" }, "Rolled "), die(nameOf(node))]
      : text;
    const score = evaluation && h("small", { title: "Evaluation" }, evaluationText(evaluation));
    const click = () => this.onChoose(id);
    const button = h("button", { ...attributes, click }, h("span", {}, name, signs), score);
    this.#buttons.set(id, button);
    return button;
  }

  /** What follows a move: its comment, and the variations that replace it. @param {number} id @param {number[]} others */
  #aside(id, others) {
    return [...paragraph(this.#tree.get(id).comment), ...this.#variations(others)];
  }

  /** @param {number[]} firsts */
  #variations(firsts) {
    return firsts.map((first) => h("div", { class: "variation" }, this.#variation(first)));
  }

  /** @param {number} first @returns {HTMLElement[]} */
  #variation(first) {
    const parts = [];
    let [at, others, needsNumber] = [first, /** @type {number[]} */ ([]), true];
    while (at !== undefined) {
      const node = this.#tree.get(at);
      const text = needsNumber || node.side === "first" ? numbered(node) : nameOf(node);
      const aside = this.#aside(at, others);
      parts.push(...paragraph(node.preface), this.#button(at, text), ...aside);
      needsNumber = aside.length > 0 || (needsNumber && isRoll(node));
      [at, ...others] = node.children;
    }
    return parts;
  }
}
