// One player's bar: their name, captures or material, and clock.

/** @import { Piece, Scene, Side } from "../board/types.js" */
/** @import { GameView } from "../types.js" */

import { caption, counted, fill, h, svg } from "../dom.js";
import { sideMark, sideName } from "../score.js";
import { sound } from "../sounds.js";

const LOW_SECONDS = 10;

/** @param {number} seconds */
function clockText(seconds) {
  const two = (/** @type {number} */ part) => String(Math.floor(part)).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  if (seconds < LOW_SECONDS) return `0:0${(Math.floor(10 * seconds) / 10).toFixed(1)}`;
  if (minutes < 60) return `${minutes}:${two(seconds % 60)}`;
  return `${Math.floor(minutes / 60)}:${two(minutes % 60)}:${two(seconds % 60)}`;
}

/** A piece's kind is the last word of its name. @param {GameView} view @param {Piece} piece */
const worthOf = ({ game }, { words }) => game.pieceValues[words.split(" ").at(-1) ?? ""] ?? 0;

/**
 * A side's final points, or else its prisoners, or else its lead in material. Pieces in hand show
 * that lead well enough.
 * @param {GameView} view
 * @param {Side} side
 * @param {Scene} scene
 */
function standingOf(view, side, scene) {
  const points = scene === view.scene && view.points;
  if (points) return counted(points[side], "point");
  if (scene.prisoners) return `${scene.prisoners[side]} captured`;
  const pieces = Object.values(scene.pieces).filter((piece) => piece.side);
  if (pieces.some(({ count }) => count !== undefined)) return false;
  const lead = pieces.reduce((sum, p) => sum + (p.side === side ? 1 : -1) * worthOf(view, p), 0);
  return lead > 0 && `+${+lead.toFixed(2)}`;
}

/** The pieces that a side has taken, the dearest first. @param {GameView} view @param {Side} side @param {number} ply */
function capturedBy(view, side, ply) {
  const moves = view.moves.slice(0, ply).filter((move) => move.side === side);
  const taken = moves.flatMap(({ takes }) => takes ?? []);
  taken.sort((a, b) => worthOf(view, b) - worthOf(view, a) || a.art.localeCompare(b.art));
  const drawings = taken.map(({ art }, place) => {
    const attributes = {
      viewBox: "-48 -48 96 96",
      class: art === taken[place - 1]?.art && "repeated",
    };
    return svg("svg", attributes, svg("use", { href: `#pf-${art}` }));
  });
  const label = `Captured: ${taken.map(({ words }) => words).join(", ")}`;
  const attributes = { class: "captured", role: "img", "aria-label": label };
  return taken.length > 0 && h("span", attributes, drawings);
}

/** In a game by link, whose a seat is. @param {GameView} view @param {Side} side */
function presenceOf({ linked, mine, present, open }, side) {
  if (!linked) return false;
  if (mine.includes(side)) return "You";
  return side === open ? "Open seat" : !present.includes(side) && "Away";
}

export class PlayerBar {
  #clock = h("span", { class: "clock", role: "timer" });
  #tick = () => {};
  #wasLow = true;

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
   * @param {{ ply: number, scene: Scene }} shown the position on the board
   */
  show(view, side, arrived, { ply, scene }) {
    const { name } = view.seats[side];
    const colour = sideName(view.game, side);
    const isMover = view.mover === side;
    const isThinking = isMover && view.thinking;
    this.element.classList.toggle("active", isMover);
    fill(
      this.element,
      sideMark(side),
      caption(name, [
        name !== colour && colour,
        presenceOf(view, side),
        standingOf(view, side, scene),
      ]),
      capturedBy(view, side, ply),
      isThinking && h("span", { class: "thinking", "aria-hidden": "true" }),
      view.clocks && this.#clock,
    );
    this.#clock.ariaLabel = `${colour}'s clock`;
    this.#tick = () => this.#showTime(view, side, (performance.now() - arrived) / 1000);
    this.#tick();
  }

  /** @param {GameView} view @param {Side} side @param {number} age the view's, in seconds */
  #showTime({ clocks, scene, mine }, side, age) {
    if (!clocks) return;
    const used = scene.toMove === side ? clocks.thought + (clocks.running ? age : 0) : 0;
    const main = clocks.remaining[side] - used;
    const left = Math.max(main > 0 ? main : main + clocks.byoyomi, 0);
    const text = clockText(left);
    if (this.#clock.textContent !== text) this.#clock.textContent = text;
    const isLow = left < LOW_SECONDS && !(main > 0 && clocks.byoyomi);
    if (isLow && !this.#wasLow && clocks.running && mine.includes(side)) sound("lowTime");
    this.#wasLow = isLow;
    this.#clock.classList.toggle("low", isLow);
    this.#clock.classList.toggle("byoyomi", main <= 0 && clocks.byoyomi > 0);
  }
}
