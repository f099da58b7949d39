/** The board's buttons: for moves that have no cell, and for choosing among promotions. */

import { h, singleClicks, svg } from "../dom.js";
import { die } from "./dice.js";

/** @import { Gesture, Overlays } from "./types.js" */
/** @import { View } from "./view.js" */

/**
 * @param {Gesture} gesture
 * @param {(gesture: Gesture) => void} choose
 * @param {Node[] | Node | string} face
 */
function button(gesture, choose, face) {
  const click = () => choose(gesture);
  return h("button", { type: "button", "data-move": gesture.move, click }, face);
}

/** @param {Gesture} gesture */
function faceOf({ words, probability }) {
  if (probability === undefined) return words;
  return [die(words), h("small", {}, ` ${+(100 * probability).toPrecision(3)}%`)];
}

/** The row of buttons. It keeps those that stay, and so keeps the keyboard's place. */
export class Actions {
  element = singleClicks(h("div", { class: "pf-actions" }));
  #shown = "";
  #choose;

  /** @param {(gesture: Gesture) => void} choose */
  constructor(choose) {
    this.#choose = choose;
  }

  /**
   * @param {Gesture[]} gestures
   * @param {boolean} enabled
   * @param {Overlays} overlays
   */
  show(gestures, enabled, { hint, better, candidates }) {
    const wanted = JSON.stringify(gestures);
    if (wanted !== this.#shown) {
      const hadFocus = this.element.contains(document.activeElement);
      this.#shown = wanted;
      this.element.replaceChildren(...gestures.map((g) => button(g, this.#choose, faceOf(g))));
      if (hadFocus) this.element.querySelector("button")?.focus();
    }
    const advised = [hint, better, candidates?.[0]?.move];
    for (const each of this.element.querySelectorAll("button")) {
      each.setAttribute("aria-disabled", `${!enabled}`);
      each.classList.toggle("pf-advised", advised.includes(each.dataset.move));
    }
  }
}

/**
 * A dialog over the board. Pieces stand in a file from the cell where they would land.
 * @param {View} view
 * @param {Gesture[]} gestures Moves with the same cells.
 * @param {(gesture: Gesture | null) => void} choose Gets null if the choice is dismissed.
 */
export function chooser(view, gestures, choose) {
  const options = h("div", { class: "pf-options" });
  for (const gesture of gestures) {
    const { choice, words } = gesture;
    const face = choice ? svg("svg", { viewBox: "-56 -56 112 112" }, view.draw(choice)) : words;
    const option = button(gesture, choose, face);
    option.setAttribute("aria-label", words);
    options.append(option);
  }
  if (gestures[0]?.choice) anchor(options, view, gestures[0].cells.at(-1) ?? "");
  const attributes = { class: "pf-chooser", role: "dialog", "aria-label": "Choose the move" };
  const dialog = h("div", attributes, options);
  // The tap that opened the dialog ends in a click on whatever is now under the finger.
  let wasPressed = false;
  dialog.addEventListener("pointerdown", (event) => {
    wasPressed = true;
    if (event.target === dialog) choose(null);
  });
  const ignoreStray = (/** @type {MouseEvent} */ event) => {
    if (event.detail > 0 && !wasPressed) event.stopPropagation();
  };
  dialog.addEventListener("click", ignoreStray, { capture: true });
  dialog.addEventListener("keydown", (event) => {
    const buttons = [...options.querySelectorAll("button")];
    const place = buttons.findIndex((each) => each === document.activeElement);
    const isForward = /Down|Right/.test(event.key) || (event.key === "Tab" && !event.shiftKey);
    if (event.key === "Escape") choose(null);
    else if (!/^(Arrow|Tab)/.test(event.key)) return;
    else buttons.at((place + (isForward ? 1 : -1)) % buttons.length)?.focus();
    event.preventDefault();
  });
  return dialog;
}

/**
 * @param {HTMLElement} options
 * @param {View} view
 * @param {string} cell
 */
function anchor(options, view, cell) {
  const [[x, y], [width, height]] = [view.point(cell), view.board.size];
  const isLow = y > height / 2;
  options.classList.add("pf-anchored", isLow ? "pf-upwards" : "pf-downwards");
  options.style.setProperty("--left", `${(x - 50) / width}`);
  options.style.setProperty("--edge", `${((isLow ? height - y : y) - 50) / height}`);
  options.style.setProperty("--width", `${100 / width}`);
}
