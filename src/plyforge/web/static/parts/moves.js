// The list of moves: the main line in two columns, with comments and variations between.

/** @import { MoveNode } from "../types.js" */

import { fill, h } from "../dom.js";
import { MoveTree } from "../study.js";
import { evaluationText, GLYPH_STYLES, glyphMeaning, glyphSign } from "./glyphs.js";

/** The glyphs up to this one are written as part of the move. */
const LAST_SUFFIX = 6;

/** @param {MoveNode} node */
const nameOf = ({ label, ending }) => label ?? ending ?? "Set-up";

/** A move with its number, as in "12… Nf6". @param {MoveNode} node */
export function numbered(node) {
  return node.label ? `${node.number}${node.isReply ? "…" : "."} ${node.label}` : nameOf(node);
}

/** @param {string | undefined} text */
const paragraph = (text) => (text ? [h("p", { class: "comment" }, text)] : []);

export class MoveList {
  element = h("div", { class: "moves", role: "group", "aria-label": "Moves" });
  #tree = new MoveTree([]);
  /** @type {string[]} */
  #glyphSides = [];
  /** @type {Map<number, HTMLElement>} */
  #buttons = new Map();

  /** @param {(node: number) => unknown} onChoose */
  constructor(onChoose) {
    this.onChoose = onChoose;
  }

  /** @param {MoveNode[]} nodes @param {{ end?: number, glyphSides?: string[] }} [study] */
  show(nodes, { end, glyphSides = [] } = {}) {
    const tree = new MoveTree(nodes, end);
    [this.#tree, this.#glyphSides] = [tree, glyphSides];
    this.#buttons.clear();
    const parts = this.#aside(0, []);
    /** @type {HTMLDivElement | null} */
    let open = null; // a row that still has room for the second side's move
    for (const id of tree.mainLine.slice(1)) {
      const node = tree.get(id);
      if (node.side !== "second" || node.preface || !open) {
        open = h("div", { class: "turn" }, h("span", { class: "number" }, node.number));
        parts.push(...paragraph(node.preface), open);
      }
      open.append(this.#button(id, nameOf(node)));
      const aside = this.#aside(id, tree.get(node.parent ?? 0).children.slice(1));
      if (node.side !== "first" || aside.length) open = null;
      parts.push(...aside);
    }
    const beyond = tree.get(tree.mainLine.at(-1) ?? 0).children;
    fill(this.element, parts, this.#variations(beyond));
  }

  /** Mark the move that is on the board, and scroll the list, but not the page, to it. @param {number} node */
  mark(node) {
    for (const [id, button] of this.#buttons) {
      button.ariaCurrent = id === node ? "true" : null;
    }
    const middle = (this.#buttons.get(node)?.offsetTop ?? 0) - this.element.clientHeight / 2;
    this.element.scrollTop = middle + 16;
  }

  /** @param {number} id @param {string} text */
  #button(id, text) {
    const { side = "", glyphs = [], evaluation } = this.#tree.get(id);
    const signs = glyphs.map((glyph) => {
      const title = glyphMeaning(glyph, this.#glyphSides);
      return h("span", { title }, glyph > LAST_SUFFIX && " ", glyphSign(glyph));
    });
    const style = glyphs.map((glyph) => GLYPH_STYLES[glyph] ?? "").join(" ");
    const attributes = { type: "button", class: `move ${side} ${style}`, tabindex: -1 };
    const score = evaluation && h("small", { title: "Evaluation" }, evaluationText(evaluation));
    const click = () => this.onChoose(id);
    const button = h("button", { ...attributes, click }, h("span", {}, text, signs), score);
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
      needsNumber = aside.length > 0;
      [at, ...others] = node.children;
    }
    return parts;
  }
}
