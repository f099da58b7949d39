// One player's bar: their name, captures or material, and clock.

/** @import { Side } from "../board/types.js" */
/** @import { GameView } from "../types.js" */

import { caption, counted, fill, h } from "../dom.js";
import { sideMark, sideName } from "../score.js";

const LOW_SECONDS = 10;

/** @param {number} seconds */
function clockText(seconds) {
  const two = (/** @type {number} */ part) => String(Math.floor(part)).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  if (seconds < LOW_SECONDS) return `0:0${(Math.floor(10 * seconds) / 10).toFixed(1)}`;
  if (minutes < 60) return `${minutes}:${two(seconds % 60)}`;
  return `${Math.floor(minutes / 60)}:${two(minutes % 60)}:${two(seconds % 60)}`;
}

/** A side's final points, or else its prisoners, or else its lead in material. @param {GameView} view @param {Side} side */
function standingOf({ game, scene, points }, side) {
  if (points) return counted(points[side], "point");
  if (scene.prisoners) return `${scene.prisoners[side]} captured`;
  const lead = Object.values(scene.pieces).reduce(
    (sum, piece) =>
      sum + (piece.side === side ? 1 : -1) * (game.pieceValues[piece.art.split("-")[1]] ?? 0),
    0,
  );
  return lead > 0 && `+${lead}`;
}

export class PlayerBar {
  #clock = h("span", { class: "clock", role: "timer" });
  #tick = () => {};

  /** @param {"top" | "bottom"} place @param {AbortSignal} signal */
  constructor(place, signal) {
    this.element = h("div", { class: `player-bar card ${place}` });
    const timer = setInterval(() => this.#tick(), 100);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  /**
   * @param {GameView} view
   * @param {Side} side
   * @param {number} arrived when the view did, by `performance.now()`
   */
  show(view, side, arrived) {
    const { name } = view.seats[side];
    const colour = sideName(view.game, side);
    const isMover = view.scene.toMove === side;
    const isThinking = isMover && view.thinking;
    this.element.classList.toggle("active", isMover && view.phase === "playing");
    fill(
      this.element,
      sideMark(side),
      caption(name, [name !== colour && colour, standingOf(view, side)]),
      isThinking && h("span", { class: "thinking", "aria-hidden": "true" }),
      view.clocks && this.#clock,
    );
    this.#clock.ariaLabel = `${colour}'s clock`;
    this.#tick = () => this.#showTime(view, side, (performance.now() - arrived) / 1000);
    this.#tick();
  }

  /** @param {GameView} view @param {Side} side @param {number} age the view's, in seconds */
  #showTime({ clocks, scene }, side, age) {
    if (!clocks) return;
    const used = scene.toMove === side ? clocks.thought + (clocks.running ? age : 0) : 0;
    const main = clocks.remaining[side] - used;
    const left = Math.max(main > 0 ? main : main + clocks.byoyomi, 0);
    const text = clockText(left);
    if (this.#clock.textContent !== text) this.#clock.textContent = text;
    this.#clock.classList.toggle("low", left < LOW_SECONDS && !(main > 0 && clocks.byoyomi));
    this.#clock.classList.toggle("byoyomi", main <= 0 && clocks.byoyomi > 0);
  }
}
