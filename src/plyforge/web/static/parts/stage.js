// A board with its panel beside it, or on a phone below it.

/** @import { Mode, Scene, Side } from "../board/types.js" */
/** @import { Description } from "../types.js" */

import { remember, viewed } from "../address.js";
import { Board } from "../board/board.js";
import { h, iconButton, shortcuts } from "../dom.js";
import { other, SIDES, VISITOR } from "../score.js";
import { preferences, Store } from "../state.js";

export class Stage {
  /** Which side is nearer to the viewer. */
  facing = new Store({ bottom: /** @type {Side} */ ("first") });
  frame = h("div", { class: "frame" });
  panel = h("section", { class: "panel card" });
  /** The side that is nearer unless the board is flipped. @type {Side | null} */
  #chosen = null;
  #isFlipped = Boolean(viewed("flip"));
  /** @type {Scene | null} */
  #scene = null;
  #flipper = iconButton("flip", "Flip the board", () => this.flip());
  #letters = iconButton("letters", "Kanji or Latin letters", () =>
    preferences.set({ pieceSet: preferences.now.pieceSet === "kanji" ? "latin" : "kanji" }),
  );

  /**
   * @param {Description} game
   * @param {import("../board/board.js").Settings} handlers
   * @param {AbortSignal} signal
   */
  constructor(game, handlers, signal) {
    this.game = game;
    this.#letters.hidden = true;
    this.element = h("div", { class: "stage" }, this.frame, this.panel);
    for (const [index, side] of SIDES.entries()) {
      this.element.style.setProperty(`--${side}`, game.colours[index]);
    }
    this.board = new Board(this.frame, handlers);
    const usePieces = () => {
      this.board.pieceSet = preferences.now.pieceSet;
    };
    preferences.watch(["pieceSet"], usePieces, signal);
    shortcuts({ f: () => this.flip(), b: () => this.board.focus() }, signal);
  }

  /** @param {Scene} scene @param {Mode} mode */
  show(scene, mode) {
    this.#scene = scene;
    this.face(this.#chosen ?? scene.board.home);
    this.#flipper.hidden = !scene.board.flips;
    this.#letters.hidden = !scene.board.hasWedges;
    this.board.show(scene, mode);
  }

  /** @param {Side} side */
  face(side) {
    const bottom = this.#isFlipped ? other(side) : side;
    this.#chosen = side;
    this.facing.set({ bottom });
    if (!this.#scene) return;
    const { hasEnds, home } = this.#scene.board;
    const usual = this.#isFlipped ? other(home) : home;
    const wanted = hasEnds ? bottom : usual;
    if (this.board.bottom !== wanted) this.board.bottom = wanted;
  }

  /** In a record of the visitor's own game, their side is nearer. @param {string[]} names */
  faceVisitor(names) {
    if (names.includes(VISITOR)) this.face(SIDES[names.indexOf(VISITOR)]);
  }

  flip() {
    this.#isFlipped = !this.#isFlipped;
    remember({ flip: this.#isFlipped });
    if (this.#chosen) this.face(this.#chosen);
  }

  /**
   * The row of buttons, with their keys, that steps through a game.
   * @param {Record<"start" | "back" | "forward" | "end", () => unknown>} go
   * @param {AbortSignal} signal
   */
  stepper(go, signal) {
    shortcuts({ Home: go.start, ArrowLeft: go.back, ArrowRight: go.forward, End: go.end }, signal);
    return h(
      "div",
      { class: "stepper", role: "group", "aria-label": "Step through the game" },
      this.#flipper,
      iconButton("start", "First position", go.start),
      iconButton("back", "Previous move", go.back),
      iconButton("forward", "Next move", go.forward),
      iconButton("end", "Last move", go.end),
      this.#letters,
    );
  }
}
