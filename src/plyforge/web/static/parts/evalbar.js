// The evaluation bar beside the board.

/** @import { Stage } from "./stage.js" */

import { h } from "../dom.js";
import { percent, sideName } from "../score.js";

export class EvalBar {
  /** @param {Stage} stage */
  constructor(stage) {
    const label = `${sideName(stage.game, "first")}'s winning chances`;
    this.element = h("div", { class: "evalbar", role: "meter", "aria-label": label }, h("div"));
    stage.element.classList.add("with-evalbar");
    stage.element.prepend(this.element);
    stage.facing.watch(["bottom"], ({ bottom }) => {
      this.element.classList.toggle("flipped", bottom === "second");
    });
    this.show(null);
  }

  /** @param {number | null} chance the first side's @param {boolean} [isProven] */
  show(chance, isProven = false) {
    this.element.style.setProperty("--share", percent(chance ?? 0.5));
    this.element.ariaValueNow = `${Math.round(100 * (chance ?? 0.5))}`;
    this.element.classList.toggle("unknown", chance === null);
    this.element.classList.toggle("proven", isProven);
  }
}
