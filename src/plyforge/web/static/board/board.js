/**
 * A board for any game. It knows no rules: a scene lists the legal moves, each with the cells that
 * are touched to make it. Start here; `types.js` describes the data.
 */

import { h } from "../dom.js";
import { Attempt } from "./attempt.js";
import { Actions, chooser } from "./controls.js";
import { DiceTray } from "./dice.js";
import { Keyboard, Pointer } from "./input.js";
import { Surface } from "./surface.js";
import { loadArt } from "./svg.js";
import { View } from "./view.js";

/** @import { Markup } from "./markup.js" */
/** @import { Gesture, Mode, Overlays, Point, Scene, Side } from "./types.js" */

/**
 * @typedef {object} Settings
 * @property {(move: string) => void} [onMove] No more input is taken until the next `show`.
 * @property {(gesture: Gesture | null) => void} [onPremove] One was made, or with null withdrawn.
 * @property {(cell: string) => void} [onToggle] A stone was touched in "mark" mode.
 * @property {HTMLElement} [actions] Where to put buttons such as Pass, if not under the board.
 */

const INSTRUCTIONS = "Arrow keys move between cells, Enter picks one, and Escape lets go.";
const TEXT_ASPECT = 1.5;

export class Board {
  #host;
  #settings;
  #surface = new Surface();
  #actions = new Actions((gesture) => this.#play(gesture));
  #text = h("pre", { class: "pf-text" });
  #refusal = h("p", { class: "pf-refusal", "aria-hidden": "true" });
  #frame = h("div", { class: "pf-frame" }, this.#surface.element, this.#text, this.#refusal);
  #speech = h("div", { class: "pf-speech", "aria-live": "polite" });
  #tray = new DiceTray();
  #root = h(
    "div",
    { class: "pf-board" },
    h("div", { class: "pf-stage" }, this.#frame),
    this.#tray.element,
    this.#speech,
  );
  #pointer;
  #keyboard;

  /** @type {View | null} */
  #view = null;
  /** @type {Mode} */
  #mode = "view";
  /** @type {Side | null} */
  #bottom = null;
  /** @type {Overlays} */
  #overlays = {};
  #markup = { key: "", drawn: /** @type {Markup[]} */ ([]) };
  #latin = false;
  #attempt = new Attempt([]);
  /** @type {Gesture | null} */
  #premove = null;

  /**
   * @param {HTMLElement} host It is filled, so it needs a width and a height.
   * @param {Settings} settings
   */
  constructor(host, settings) {
    this.#host = host;
    this.#settings = settings;
    this.#surface.element.setAttribute("role", "application");
    this.#surface.element.setAttribute("aria-roledescription", "game board");
    (settings.actions ?? this.#root).append(this.#actions.element);
    host.classList.add("pf-host");
    host.append(this.#root);
    const target = this.#inputTarget();
    this.#pointer = new Pointer(this.#surface.element, target);
    this.#keyboard = new Keyboard(this.#surface.element, target);
    loadArt();
  }

  /**
   * Showing the same position in the same mode leaves a move in the making alone. So does
   * the arrival of one's turn, for a piece that was picked up in "premove" mode.
   * @param {Scene} scene
   * @param {Mode} [mode]
   */
  show(scene, mode = "view") {
    const shown = this.#view?.scene;
    const isNew = scene.key !== shown?.key || scene.moves.length !== shown.moves.length;
    if (isNew) this.#overlays = {};
    if (isNew || mode !== this.#mode) {
      const held = this.#mode === "premove" ? this.#attempt.path[0] : undefined;
      const moves = mode === "play" || mode === "premove" ? scene.moves : [];
      this.#attempt = new Attempt(moves).touch(held ?? null);
      this.#refusal.textContent = "";
      if (!this.#attempt.held) this.#pointer.reset();
    }
    this.#mode = mode;
    this.#view = new View(scene, this.#bottom, this.#latin);
    this.#render();
  }

  /** The side nearest the viewer; null for the game's usual way up. */
  get bottom() {
    return this.#bottom;
  }

  set bottom(side) {
    this.#bottom = side;
    this.#showAgain();
  }

  /** @param {"kanji" | "latin"} name */
  set pieceSet(name) {
    this.#latin = name === "latin";
    this.#showAgain();
  }

  /** They are cleared when another position is shown. @param {Overlays} overlays */
  set overlays(overlays) {
    this.#overlays = overlays;
    if (this.#view) this.#renderOverlays(this.#view);
  }

  /** The move that waits for its turn, which is marked. @param {Gesture | null} gesture */
  set premove(gesture) {
    this.#premove = gesture;
    if (this.#view) this.#surface.showPremove(this.#view, gesture?.cells ?? []);
  }

  /** It is seen whenever that position is shown. @param {Scene} scene @param {Markup[]} drawn */
  drawOn({ key }, drawn) {
    this.#markup = { key, drawn };
    if (this.#view) this.#renderMarkup(this.#view);
  }

  /** The cell under a pointer, unless it is in a hand. @param {PointerEvent} event */
  cellAt({ clientX, clientY }) {
    const toBoard = this.#surface.element.getScreenCTM()?.inverse();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toBoard);
    const cell = this.#view?.cellAt([x, y]);
    return cell && this.#view?.scene.pieces[cell]?.count === undefined ? cell : null;
  }

  focus() {
    this.#keyboard.focus();
  }

  #showAgain() {
    if (this.#view) this.show(this.#view.scene, this.#mode);
  }

  #render(animated = true) {
    const view = this.#view;
    if (!view) return;
    const { board, text, sides, toMove, dice, key } = view.scene;
    const aspect = board.style === "text" ? TEXT_ASPECT : board.size[0] / board.size[1];
    const turn = dice?.isDue ? "Dice to roll." : `${sides[toMove === "first" ? 0 : 1]} to move.`;
    this.#host.style.setProperty("--board-aspect", `${aspect}`);
    Object.assign(this.#root.dataset, { style: board.style, mode: this.#mode });
    this.#root.classList.toggle("pf-travels", view.travels);
    this.#actions.element.classList.toggle("pf-worded", board.style !== "text");
    this.#surface.element.ariaLabel = this.#mode === "play" ? `${turn} ${INSTRUCTIONS}` : "Board";
    this.#text.textContent = text;
    this.#tray.show(dice, key);
    this.#surface.show(view, this.#attempt, animated);
    this.premove = this.#premove;
    this.#aim(null);
    this.#renderOverlays(view);
    this.#renderMarkup(view);
    this.#renderChooser(view);
  }

  /** @param {View} view */
  #renderMarkup(view) {
    const { key, drawn } = this.#markup;
    this.#surface.showMarkup(view, key === view.scene.key ? drawn : []);
  }

  /** @param {View} view */
  #renderOverlays(view) {
    const { moves, dead } = view.scene;
    const stopping = this.#attempt.next.size ? this.#attempt.complete : [];
    const buttons = [...stopping, ...moves.filter(({ cells }) => !cells.length)];
    this.#surface.showOverlays(view, this.#attempt.finished ? {} : this.#overlays);
    this.#surface.pieces.fade([...dead, ...(this.#overlays.dead ?? []), ...this.#attempt.jumped]);
    this.#actions.show(buttons, this.#mode === "play", this.#overlays);
  }

  /** @param {View} view */
  #renderChooser(view) {
    const open = this.#frame.querySelector(".pf-chooser");
    const hadFocus = open?.contains(document.activeElement);
    const { complete, next } = this.#attempt;
    open?.remove();
    if (complete.length > 1 && !next.size) {
      const dialog = chooser(view, complete, (g) => (g ? this.#play(g) : this.#touch(null)));
      this.#frame.append(dialog);
      // The press that opened it is about to move the focus itself.
      setTimeout(() => dialog.querySelector("button")?.focus());
    } else if (hadFocus) {
      this.#surface.element.focus();
    }
  }

  /** @returns {import("./input.js").Target} */
  #inputTarget() {
    return {
      view: () => this.#view,
      mode: () => this.#mode,
      held: () => this.#attempt.held,
      leadsTo: (cell) => this.#attempt.leadsTo(cell),
      touch: (cell, dropped) => this.#touch(cell, dropped),
      aim: (cell) => this.#aim(cell),
      drag: (point) => this.#drag(point),
      cursor: (cell) => this.#cursor(cell),
    };
  }

  /**
   * The cell that a touch stands for: in a rack, where a disc would come to rest in its column.
   * @param {string | null} cell
   */
  #meant(cell) {
    const view = this.#view;
    if (!cell || view?.board.style !== "rack") return cell;
    const [x] = view.point(cell);
    return [...this.#attempt.next].find((open) => view.point(open)[0] === x) ?? null;
  }

  /** @param {string | null} cell */
  #touch(cell, dropped = false) {
    if (this.#mode === "view") return;
    if (this.#mode === "mark") {
      if (cell && this.#view?.scene.pieces[cell]) this.#settings.onToggle?.(cell);
      return;
    }
    if (this.#premove) this.#settings.onPremove?.(null);
    const refusal = this.#view?.scene.refusals?.[cell ?? ""] ?? "";
    this.#refusal.textContent = this.#speech.textContent = refusal;
    this.#attempt = this.#attempt.touch(this.#meant(cell));
    const { finished, held, next } = this.#attempt;
    if (finished) return this.#play(finished, !dropped);
    this.#render(!dropped);
    if (held) this.#speech.textContent = `${held} selected. It can go to ${[...next].join(", ")}.`;
  }

  /** @param {Gesture} gesture */
  #play(gesture, animated = true) {
    if (this.#mode === "premove") {
      this.#attempt = this.#attempt.touch(null);
      this.#render(false);
      this.#settings.onPremove?.(gesture);
    }
    if (this.#mode !== "play") return;
    this.#mode = "view";
    this.#attempt = new Attempt([gesture], gesture.cells);
    this.#render(animated);
    this.#settings.onMove?.(gesture.move);
  }

  /** @param {string | null} over */
  #aim(over) {
    const [view, cell] = [this.#view, this.#meant(over)];
    if (!view) return;
    const isOpen = cell !== null && this.#mode !== "view" && this.#attempt.leadsTo(cell);
    const isStone = this.#mode === "mark" && cell !== null && cell in view.scene.pieces;
    const lands = isOpen && (!view.travels || this.#attempt.held);
    this.#surface.showAim(view, lands ? cell : null);
    this.#root.classList.toggle("pf-pointing", isOpen || isStone);
  }

  /** @param {Point | null} point */
  #drag(point) {
    const [view, cell] = [this.#view, this.#attempt.held];
    const piece = view?.scene.pieces[this.#attempt.path[0] ?? ""];
    if (view) this.#surface.showDrag(view, point && cell && piece ? { cell, piece, point } : null);
  }

  /** @param {string | null} cell */
  #cursor(cell) {
    const view = this.#view;
    if (!view) return;
    this.#surface.showCursor(view, cell);
    if (!cell) return;
    this.#aim(cell);
    const { words = "empty", count } = view.scene.pieces[cell] ?? {};
    const what = count === undefined ? `${cell}, ${words}` : `in hand, ${words}, ${count}`;
    const dead = view.scene.dead.includes(cell) ? ", dead" : "";
    const target = this.#attempt.held && this.#attempt.next.has(cell) ? ", possible move" : "";
    this.#speech.textContent = what + dead + target;
  }
}
