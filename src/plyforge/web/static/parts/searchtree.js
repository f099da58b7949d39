// A search's tree as it stood at one step, growing from left to right. `explain/animation.py` makes it.

import { fill, h } from "../dom.js";

/**
 * What is known of a node. A step gives only what it changes.
 * @typedef {object} NodeState
 * @property {"open" | "proof" | "forecast" | "bound" | "table" | "cut"} [kind]
 * @property {string} [value]
 * @property {string} [note]
 * @property {number} [visits]
 * @property {boolean} [best]
 */

/**
 * A choice that Monte Carlo made among the moves of a position. The first of `moves` was chosen.
 * @typedef {object} Selection
 * @property {string} side
 * @property {string} place
 * @property {number} visits
 * @property {{ label: string, visits: number, winRate: string, exploration: string, sum: string }[]} moves
 */

/**
 * @typedef {object} SearchStep
 * @property {number} at
 * @property {string} words
 * @property {Record<string, NodeState>} changes
 * @property {number[]} [causes] the nodes whose values set α and β at a cut
 * @property {Selection[]} [selections]
 */

/**
 * @typedef {object} SearchAnimation
 * @property {string} title
 * @property {string} work how many nodes or simulations it took
 * @property {string[]} sides the one that maximises, and the one that minimises
 * @property {{ parent: number | null, move: string | null, label: string, maximises: boolean | null }[]} nodes
 * @property {SearchStep[]} steps
 */

/** A larger tree is open only along the line that is being looked at. */
const MOST_NODES_OPEN = 70;

export class SearchTree {
  element = h("div", { class: "search-tree" });
  /** @type {SearchAnimation["nodes"]} */
  #nodes = [];
  /** @type {Map<number, NodeState>} */
  #states = new Map();
  /** @type {Map<number | null, number[]>} */
  #children = new Map();
  /** @type {number[]} */
  #causes = [];
  #onPick;

  /**
   * @param {(node: number) => void} onPick
   * @param {() => void} onPress must hold the tree still, or the click would miss its node
   */
  constructor(onPick, onPress) {
    this.#onPick = onPick;
    this.element.addEventListener("pointerdown", onPress);
  }

  /** @param {SearchAnimation | null} animation @param {number} step @param {number} current */
  show(animation, step, current) {
    const hadFocus = this.element.contains(document.activeElement);
    this.#nodes = animation?.nodes ?? [];
    this.#causes = animation?.steps[step].causes ?? [];
    this.#replay(animation?.steps.slice(0, step + 1) ?? []);
    fill(this.element, animation && this.#list([0], this.#pathTo(current)));
    const box = this.element.querySelector("[aria-current]");
    if (!(box instanceof HTMLElement)) return;
    if (hadFocus) box.focus({ preventScroll: true });
    this.#reveal(box);
  }

  /** @param {number} node */
  movesTo(node) {
    return this.#pathTo(node).flatMap((each) => this.#nodes[each]?.move ?? []);
  }

  /** @param {number} node @returns {number[]} */
  #pathTo(node) {
    const parent = this.#nodes[node]?.parent ?? null;
    return parent === null ? [node] : [...this.#pathTo(parent), node];
  }

  /** @param {SearchAnimation["steps"]} steps */
  #replay(steps) {
    this.#states.clear();
    for (const { changes } of steps) {
      for (const [node, change] of Object.entries(changes)) {
        this.#states.set(Number(node), { ...this.#states.get(Number(node)), ...change });
      }
    }
    this.#children = Map.groupBy(this.#states.keys(), (node) => this.#nodes[node].parent);
  }

  /** @param {number[]} nodes @param {number[]} path @returns {HTMLElement} */
  #list(nodes, path) {
    const visits = (/** @type {number} */ node) => this.#states.get(node)?.visits ?? 0;
    const items = nodes
      .toSorted((one, other) => visits(other) - visits(one))
      .map((node) => {
        const below = this.#children.get(node) ?? [];
        const isOpen = path.includes(node) || this.#nodes.length <= MOST_NODES_OPEN;
        const box = this.#box(node, path);
        const parentVisits = visits(this.#nodes[node].parent ?? 0) || 1;
        box.style.setProperty("--share", `${visits(node) / parentVisits}`);
        const folded = h(
          "small",
          {},
          `${below.length} ${below.length > 1 ? "branches" : "branch"} folded`,
        );
        const rest = below.length > 0 && (isOpen ? this.#list(below, path) : folded);
        return h("li", { class: path.includes(node) && "on-path" }, box, rest);
      });
    return h("ul", {}, items);
  }

  /** @param {number} node @param {number[]} path */
  #box(node, path) {
    const { label, maximises } = this.#nodes[node];
    const { kind, value, note, best } = this.#states.get(node) ?? {};
    const mark = this.#children.has(node) && (maximises ? "▲" : "▼");
    const attributes = {
      type: "button",
      class: best ? "tree-node best" : "tree-node",
      "data-kind": kind,
      "data-cause": this.#causes.includes(node),
      "aria-current": node === path.at(-1) && "true",
      click: () => this.#onPick(node),
    };
    const parts = [
      h("strong", {}, label),
      h("span", {}, value),
      h("small", {}, note),
      h("i", {}, mark),
    ];
    return h("button", attributes, parts);
  }

  /** Scroll the tree, but never the page. @param {HTMLElement} box */
  #reveal(box) {
    const [inner, outer] = [box.getBoundingClientRect(), this.element.getBoundingClientRect()];
    const overshoot = (/** @type {number} */ before, /** @type {number} */ after) =>
      Math.min(before - 24, 0) || Math.max(after + 24, 0);
    this.element.scrollBy(
      overshoot(inner.left - outer.left, inner.right - outer.right),
      overshoot(inner.top - outer.top, inner.bottom - outer.bottom),
    );
  }
}
