// The list of moves: the main line in two columns, with comments and variations between.

/** @import { MoveNode } from "../types.js" */

import { fill, h } from "../dom.js";

/** @type {Record<string, string>} */
const GLYPH_STYLES = { "?!": "inaccuracy", "?": "mistake", "??": "blunder" };

/** The children of each node. @param {MoveNode[]} nodes */
export function childrenOf(nodes) {
  const children = nodes.map(() => /** @type {number[]} */ ([]));
  for (const [index, { parent }] of nodes.entries()) {
    if (parent !== null) children[parent].push(index);
  }
  return children;
}

/** A move with its number, as in "12… Nf6". @param {MoveNode} node */
const numbered = ({ number, isReply, label }) => `${number}${isReply ? "…" : "."} ${label}`;

export class MoveList {
  element = h("div", { class: "moves", role: "group", "aria-label": "Moves" });
  /** @type {MoveNode[]} */
  #nodes = [];
  /** @type {number[][]} */
  #children = [];
  /** @type {Map<number, HTMLElement>} */
  #buttons = new Map();

  /** @param {(node: number) => unknown} onChoose */
  constructor(onChoose) {
    this.onChoose = onChoose;
  }

  /** @param {MoveNode[]} nodes */
  show(nodes) {
    this.#nodes = nodes;
    this.#children = childrenOf(nodes);
    this.#buttons.clear();
    const parts = [...this.#aside(0, [])];
    /** @type {HTMLDivElement | null} */
    let open = null; // a row that still has room for the second side's move
    for (let at = 0; this.#children[at].length; ) {
      const [next, ...others] = this.#children[at];
      const { side, number, label } = nodes[next];
      if (side === "first" || !open) {
        open = h("div", { class: "turn" }, h("span", { class: "number" }, number));
        parts.push(open);
      }
      open.append(this.#button(next, label));
      const aside = this.#aside(next, others);
      if (side !== "first" || aside.length) open = null;
      parts.push(...aside);
      at = next;
    }
    fill(this.element, parts);
  }

  /** Mark the move that is on the board, and scroll the list, but not the page, to it. @param {number} node */
  mark(node) {
    for (const [index, button] of this.#buttons) {
      button.ariaCurrent = index === node ? "true" : null;
    }
    const middle = (this.#buttons.get(node)?.offsetTop ?? 0) - this.element.clientHeight / 2;
    this.element.scrollTop = middle + 16;
  }

  /** @param {number} node @param {string} [text] */
  #button(node, text = "Set-up") {
    const { side = "", glyph = "" } = this.#nodes[node];
    const attributes = { type: "button", class: `move ${side} ${GLYPH_STYLES[glyph] ?? ""}` };
    const click = () => this.onChoose(node);
    const button = h("button", { ...attributes, tabindex: -1, click }, text, glyph);
    this.#buttons.set(node, button);
    return button;
  }

  /** What follows a move: its comment, and the variations that replace it. @param {number} node @param {number[]} others */
  #aside(node, others) {
    const { comment } = this.#nodes[node];
    return [
      ...(comment ? [h("p", { class: "comment" }, comment)] : []),
      ...others.map((first) => h("div", { class: "variation" }, this.#variation(first))),
    ];
  }

  /** @param {number} first @returns {HTMLElement[]} */
  #variation(first) {
    const parts = [];
    let [at, others, needsNumber] = [first, /** @type {number[]} */ ([]), true];
    while (at !== undefined) {
      const node = this.#nodes[at];
      const hasNumber = node.label && (needsNumber || node.side === "first");
      const aside = this.#aside(at, others);
      parts.push(this.#button(at, hasNumber ? numbered(node) : node.label), ...aside);
      needsNumber = aside.length > 0;
      [at, ...others] = this.#children[at];
    }
    return parts;
  }
}
