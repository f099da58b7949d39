/** Dice: the face of an outcome, and the tray under the board that holds the last throw. */

import { fill, h, svg } from "../dom.js";

/** @import { Throw } from "./types.js" */

/** Where each number has its pips, on a grid of nine places that is read like a page. */
const PIPS = new Map([
  ["1", [4]],
  ["2", [2, 6]],
  ["3", [2, 4, 6]],
  ["4", [0, 2, 6, 8]],
  ["5", [0, 2, 4, 6, 8]],
  ["6", [0, 2, 3, 5, 6, 8]],
]);

/** An outcome that is not a number from one to six is written on its die. @param {string} label */
export function die(label) {
  const pips = PIPS.get(label)?.map((place) =>
    svg("circle", { cx: 6 * (place % 3), cy: 6 * Math.floor(place / 3), r: 2.2 }),
  );
  const face = pips && svg("svg", { viewBox: "-6 -6 24 24", "aria-hidden": "true" }, pips);
  return h("span", { class: "pf-die" }, face, h("span", { class: face && "unseen" }, label));
}

export class DiceTray {
  element = h("div", { class: "pf-dice", hidden: true });
  #shown = "";

  /** The dice tumble only when the position is new. @param {Throw | null} dice @param {string} key */
  show(dice, key) {
    const wanted = JSON.stringify([dice, key]);
    if (wanted === this.#shown) return;
    this.#shown = wanted;
    this.element.hidden = !dice;
    const words = [dice?.words, dice?.isDue && "Dice to roll"].filter(Boolean).join(" · ");
    const faces = h("span", { "aria-hidden": "true" }, dice?.faces.map(die));
    fill(this.element, faces, h("strong", {}, words));
  }
}
