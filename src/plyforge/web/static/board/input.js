/** Turning the mouse, touch and keys into touches of cells. */

/** @import { Mode, Point } from "./types.js" */
/** @import { View } from "./view.js" */

/**
 * What input does to a board.
 * @typedef {object} Target
 * @property {() => View | null} view
 * @property {() => Mode} mode
 * @property {() => string | undefined} held The cell of the selected piece.
 * @property {(cell: string) => boolean} leadsTo Whether the selected piece can go to a cell.
 * @property {(cell: string | null, dropped?: boolean) => void} touch
 * @property {(cell: string | null) => void} aim The pointer is over a cell.
 * @property {(point: Point | null) => void} drag
 * @property {(cell: string | null) => void} cursor The keyboard is on a cell.
 */

/** How many pixels a pointer must travel to be dragging. */
const DRAG_PIXELS = 4;
/** A finger must confirm its aim at cells narrower than this many pixels. */
const FINGER_PIXELS = 30.5;
/** A second tap that comes this soon, and within a finger's width, is part of a double tap. */
const DOUBLE_TAP_MS = 300;

/** @type {Record<string, Point>} */
const DIRECTIONS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** A piece is picked up on a press, and put down by a release elsewhere or by another press. */
export class Pointer {
  #surface;
  #target;
  /** @type {{x: number, y: number, cell: string | null, wasHeld: boolean} | null} */
  #press = null;
  #isDragging = false;
  /** @type {string | null} */
  #unconfirmed = null;
  /** The release that last put a piece down or marked one. @type {PointerEvent | null} */
  #lastTap = null;

  /**
   * @param {SVGSVGElement} surface
   * @param {Target} target
   */
  constructor(surface, target) {
    this.#surface = surface;
    this.#target = target;
    surface.addEventListener("pointerdown", (event) => this.#down(event));
    // Only a mouse event counts the clicks of a double click, of which one is enough.
    surface.addEventListener("mousedown", (event) => {
      if (event.detail > 1 && !target.view()?.travels) this.#press = null;
    });
    surface.addEventListener("pointermove", (event) => this.#move(event));
    surface.addEventListener("pointerup", (event) => this.#up(event));
    surface.addEventListener("pointercancel", () => this.reset());
    surface.addEventListener("pointerleave", () => this.#unconfirmed ?? target.aim(null));
  }

  reset() {
    this.#press = this.#unconfirmed = null;
    this.#isDragging = false;
    this.#target.drag(null);
  }

  /**
   * @param {PointerEvent} event
   * @returns {Point}
   */
  #point({ clientX, clientY }) {
    const toBoard = this.#surface.getScreenCTM()?.inverse();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toBoard);
    return [x, y];
  }

  /** @param {PointerEvent} event */
  #down(event) {
    const view = this.#target.view();
    if (!view || !event.isPrimary || this.#target.mode() === "view") return;
    if (event.button !== 0) return view.travels ? this.#target.touch(null) : undefined;
    if (this.#isSecondTap(event)) return;
    const cell = view.cellAt(this.#point(event));
    const wasHeld = cell === this.#target.held();
    this.#press = { x: event.clientX, y: event.clientY, cell, wasHeld };
    if (!view.travels) return;
    if (!wasHeld) this.#target.touch(cell);
    if (cell === this.#target.held()) this.#surface.setPointerCapture(event.pointerId);
    else this.#press = null;
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const view = this.#target.view();
    if (!view || !event.isPrimary) return;
    const point = this.#point(event);
    if (this.#press && this.#target.held()) {
      const distance = Math.hypot(event.clientX - this.#press.x, event.clientY - this.#press.y);
      this.#isDragging ||= distance > DRAG_PIXELS;
      if (this.#isDragging) this.#target.drag(point);
    }
    this.#target.aim(view.cellAt(point));
  }

  /** @param {PointerEvent} event */
  #up(event) {
    if (!event.isPrimary) return;
    const [view, press, unconfirmed] = [this.#target.view(), this.#press, this.#unconfirmed];
    this.reset();
    if (!view || !press) return;
    const cell = view.cellAt(this.#point(event));
    if (view.travels) {
      if (cell !== press.cell)
        this.#target.touch(cell && this.#target.leadsTo(cell) ? cell : null, true);
      else if (press.wasHeld) this.#target.touch(null);
    } else if (cell !== unconfirmed && this.#needsConfirming(event, view, cell)) {
      this.#unconfirmed = cell;
      this.#target.aim(cell);
    } else if (cell === press.cell) {
      this.#lastTap = event;
      this.#target.touch(cell);
    }
  }

  /** @param {PointerEvent} event */
  #isSecondTap({ pointerType, timeStamp, clientX, clientY }) {
    const last = this.#lastTap;
    if (pointerType !== "touch" || !last || timeStamp - last.timeStamp > DOUBLE_TAP_MS)
      return false;
    return Math.hypot(clientX - last.clientX, clientY - last.clientY) < FINGER_PIXELS;
  }

  /**
   * Only a move needs it: a stone that is marked by mistake is easily marked back.
   * @param {PointerEvent} event
   * @param {View} view
   * @param {string | null} cell
   */
  #needsConfirming(event, view, cell) {
    if (this.#target.mode() !== "play" || view.scene.refusals?.[cell ?? ""]) return false;
    const pixels = view.board.cellSize[0] * (this.#surface.getScreenCTM()?.a ?? 1);
    return event.pointerType === "touch" && pixels < FINGER_PIXELS;
  }
}

/**
 * Arrows move a cursor, Enter or Space touches its cell, and Escape lets go. The cursor keeps the
 * arrows while the board takes no moves too, so that they do not suddenly step through the game.
 */
export class Keyboard {
  #surface;
  #target;
  /** @type {string | null} */
  #cell = null;
  /** After a click the arrows belong to the page, until Enter or Space asks for the cursor. */
  #isActive = false;

  /**
   * @param {SVGSVGElement} surface
   * @param {Target} target
   */
  constructor(surface, target) {
    this.#surface = surface;
    this.#target = target;
    surface.addEventListener("keydown", (event) => this.#key(event));
    surface.addEventListener("focus", () => this.#activate(surface.matches(":focus-visible")));
    surface.addEventListener("pointerdown", () => this.#activate(false));
    surface.addEventListener("blur", () => this.#activate(false));
  }

  focus() {
    this.#surface.focus();
    this.#activate(true);
  }

  /** @param {boolean} isActive */
  #activate(isActive) {
    const view = this.#target.view();
    this.#isActive = isActive;
    if (view && !view.cells.includes(this.#cell ?? "")) {
      const [width, height] = view.board.size;
      this.#cell = view.cellAt([width / 2 + 1, height / 2 + 1]) ?? view.cells[0] ?? null;
    }
    this.#target.cursor(isActive && view ? this.#cell : null);
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const view = this.#target.view();
    if (!view || event.altKey || event.ctrlKey || event.metaKey) return;
    const direction = DIRECTIONS[event.key];
    if (direction && this.#isActive) {
      const from = view.cells.find((cell) => cell === this.#cell);
      if (from) this.#cell = view.neighbour(from, direction) ?? from;
      this.#activate(true);
    } else if (event.key === "Enter" || event.key === " ") {
      if (this.#isActive && this.#cell) this.#target.touch(this.#cell);
      else this.#activate(true);
    } else if (event.key === "Escape") {
      if (!this.#target.held()) this.#activate(false);
      this.#target.touch(null);
    } else {
      return;
    }
    event.preventDefault();
  }
}
