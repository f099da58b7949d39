/** The SVG picture of a board, as a stack of layers. It holds no state of the game. */

import { svg } from "../dom.js";
import { highlight, marksAbove, marksBelow } from "./marks.js";
import { markupShapes } from "./markup.js";
import { overlayLayers } from "./overlays.js";
import { Pieces } from "./pieces.js";
import { at, box, fromShape } from "./svg.js";

/** @import { Attempt } from "./attempt.js" */
/** @import { Markup } from "./markup.js" */
/** @import { Overlays, Piece, Point } from "./types.js" */
/** @import { View } from "./view.js" */

export class Surface {
  pieces = new Pieces();
  #layout = "";
  /** From the bottom up. */
  #layers = {
    under: svg("g"),
    below: svg("g"),
    premove: svg("g"),
    aim: svg("g"),
    pieces: this.pieces.element,
    over: svg("g"),
    above: svg("g"),
    overlays: svg("g"),
    markup: svg("g"),
    cursor: svg("g"),
    dragged: svg("g"),
    cells: svg("g", { class: "pf-cells" }),
  };
  element = svg("svg", { class: "pf-surface", tabindex: 0 }, ...Object.values(this.#layers));

  constructor() {
    for (const layer of Object.values(this.#layers)) layer.setAttribute("aria-hidden", "true");
  }

  /**
   * @param {View} view
   * @param {Attempt} attempt
   * @param {boolean} animated
   */
  show(view, attempt, animated) {
    const { pieces, placing, last } = view.scene;
    const isSameBoard = view.layout === this.#layout;
    if (!isSameBoard) this.#layOut(view);
    const route = attempt.path.length ? attempt.path : (last?.cells ?? []);
    const previewed = attempt.preview(pieces, placing);
    this.pieces.show(view, previewed, animated && isSameBoard ? route : null);
    this.#layers.below.replaceChildren(...marksBelow(view, attempt));
    this.#layers.above.replaceChildren(...marksAbove(view, attempt));
  }

  /** @param {View} view */
  #layOut(view) {
    const { size, cellSize, under, over, labels, flippedLabels } = view.board;
    const cells = view.cells.map((cell) =>
      at(view.point(cell), "", box(cellSize, { "data-cell": cell })),
    );
    this.#layout = view.layout;
    this.element.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
    this.#layers.under.replaceChildren(...under.map(fromShape));
    const upper = [...over, ...(view.flipped ? flippedLabels : labels)];
    this.#layers.over.replaceChildren(...upper.map(fromShape));
    this.#layers.cells.replaceChildren(...cells);
    this.#layers.cursor.replaceChildren();
    this.pieces.clear();
  }

  /**
   * @param {View} view
   * @param {Overlays} overlays
   */
  showOverlays(view, overlays) {
    this.#layers.overlays.replaceChildren(...overlayLayers(view, overlays));
  }

  /**
   * @param {View} view
   * @param {Markup[]} drawn
   */
  showMarkup(view, drawn) {
    this.#layers.markup.replaceChildren(...markupShapes(view, drawn));
  }

  /**
   * @param {View} view
   * @param {string[]} cells
   */
  showPremove(view, cells) {
    const marks = cells.map((cell) => highlight(view, cell, "pf-premove"));
    this.#layers.premove.replaceChildren(...marks);
  }

  /**
   * Where a move would land: a ghost of the piece if one is put down, or else a highlight.
   * @param {View} view
   * @param {string | null} cell
   */
  showAim(view, cell) {
    const { placing } = view.scene;
    if (cell === null) this.#layers.aim.replaceChildren();
    else if (!placing) this.#layers.aim.replaceChildren(highlight(view, cell, "pf-aim"));
    else this.#layers.aim.replaceChildren(at(view.point(cell), "pf-ghost", view.draw(placing)));
  }

  /**
   * @param {View} view
   * @param {string | null} cell
   */
  showCursor(view, cell) {
    this.#layers.cursor.replaceChildren(...(cell ? [highlight(view, cell, "pf-cursor")] : []));
  }

  /**
   * @param {View} view
   * @param {{cell: string, piece: Piece, point: Point} | null} dragged
   */
  showDrag(view, dragged) {
    this.pieces.lift(dragged?.cell);
    this.#layers.dragged.replaceChildren();
    if (!dragged) return;
    const drawing = view.draw({ ...dragged.piece, count: 1 });
    this.#layers.dragged.append(at(dragged.point, "pf-dragged", drawing));
  }
}
