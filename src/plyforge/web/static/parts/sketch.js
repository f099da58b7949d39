// Drawing on the board: with the right mouse button at any time, or with any pointer once a pen
// has been taken up. A press on one cell marks it, and a drag makes an arrow.

/** @import { Markup } from "../board/markup.js" */
/** @import { Study } from "../study.js" */
/** @import { Stage } from "./stage.js" */

import { Store } from "../state.js";

/** @typedef {{ shape: string, colour: string }} Pen */

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const RIGHT_BUTTON = 2;

/** A pen for each colour if the game's records have colours, or else for each shape. @param {Study["palette"]} palette */
export function pensOf({ shapes, colours }) {
  if (colours.length) return colours.map((colour) => ({ shape: shapes[0], colour }));
  const offered = shapes.filter((shape) => !["arrow", "line", "selected"].includes(shape));
  return offered.map((shape) => ({ shape, colour: "" }));
}

export class Sketch {
  state = new Store({
    pen: /** @type {Pen | null} */ (null),
    /** What is being drawn. */
    draft: /** @type {Markup | null} */ (null),
  });

  /**
   * @param {Stage} stage
   * @param {Pen[]} pens
   * @param {{ drawn: () => Markup[], onDraw: (markup: Markup) => unknown }} position
   */
  constructor({ board, frame }, pens, position) {
    this.pens = pens;
    this.position = position;
    /** @type {{ cell: string, pen: Pen } | null} */
    let press = null;
    const draftAt = (/** @type {PointerEvent} */ event) => {
      const cell = board.cellAt(event);
      return press && cell ? this.markupOn([...new Set([press.cell, cell])], press.pen) : null;
    };
    /** @param {PointerEvent} event */
    const down = (event) => {
      const [pen, cell] = [this.penFor(event), board.cellAt(event)];
      if (!pen || !cell) return;
      event.stopPropagation();
      frame.setPointerCapture(event.pointerId);
      press = { cell, pen };
      this.state.set({ draft: draftAt(event) });
    };
    /** @param {PointerEvent} event */
    const up = (event) => {
      const drawn = event.type === "pointerup" && draftAt(event);
      press = null;
      if (drawn) position.onDraw(drawn);
      this.state.set({ draft: null });
    };
    frame.addEventListener("pointerdown", down, { capture: true });
    frame.addEventListener("pointermove", (e) => press && this.state.set({ draft: draftAt(e) }));
    frame.addEventListener("pointerup", up);
    frame.addEventListener("pointercancel", up);
    frame.addEventListener("contextmenu", (event) => event.preventDefault());
    this.state.watch(["pen"], ({ pen }) => frame.classList.toggle("sketching", Boolean(pen)));
  }

  /** Shift, Alt or both choose another pen, as on Lichess. @param {PointerEvent} event */
  penFor({ button, shiftKey, altKey, ctrlKey }) {
    const { pen } = this.state.now;
    if (button !== RIGHT_BUTTON) return button === 0 ? pen : null;
    const held = Number(shiftKey || ctrlKey) + 2 * Number(altKey);
    return (!held && pen) || this.pens[[0, 1, 3, 2][held]];
  }

  /**
   * A label is the first free letter, or on a cell that has one, the same again to rub it out.
   * @param {string[]} cells one, or two for an arrow
   * @param {Pen} pen
   * @returns {Markup}
   */
  markupOn(cells, { shape, colour } = this.state.now.pen ?? this.pens[0]) {
    if (cells.length > 1) return { shape: "arrow", cells, colour, text: "" };
    if (shape !== "label") return { shape, cells, colour, text: "" };
    const labels = this.position.drawn().filter((each) => each.shape === "label");
    const free = [...LETTERS].find((letter) => labels.every(({ text }) => text !== letter));
    const text = labels.find((each) => each.cells[0] === cells[0])?.text;
    return { shape, cells, colour, text: text ?? free ?? `${labels.length + 1}` };
  }
}
