/** The layer of pieces. It changes only what differs, and animates the difference. */

import { svg } from "../dom.js";
import { at } from "./svg.js";

/** @import { Piece, Point } from "./types.js" */
/** @import { View } from "./view.js" */
/** @typedef {{piece: Piece, element: SVGGElement}} PlacedPiece */

const STEP_MS = 170;
const FALL_MS = 320;
/** When more pieces than this arrive at once it is a new position, and no move. */
const MOST_ARRIVALS = 24;

export class Pieces {
  element = svg("g");
  /** @type {Map<string, PlacedPiece>} */
  #placed = new Map();

  clear() {
    this.#placed.clear();
    this.element.replaceChildren();
  }

  /**
   * @param {View} view
   * @param {Record<string, Piece>} pieces
   * @param {string[] | null} route The cells of the move just made; null for no animation.
   */
  show(view, pieces, route) {
    const gone = new Map([...this.#placed].filter(([at, old]) => !alike(old.piece, pieces[at])));
    for (const cell of gone.keys()) this.#placed.delete(cell);
    const arrivals = Object.entries(pieces).filter(([cell]) => !this.#placed.has(cell));
    const still = arrivals.length > MOST_ARRIVALS || prefersReducedMotion();
    for (const [cell, piece] of arrivals) {
      const drawing = view.draw(piece);
      const element = at(view.point(cell), "", drawing);
      element.dataset.piece = cell;
      this.element.append(element);
      this.#placed.set(cell, { piece, element });
      if (still || !route || piece.count !== undefined) continue;
      arrive(view, drawing, cell, view.travels ? wayTo(cell, piece, route, gone) : []);
    }
    for (const { piece, element } of gone.values()) {
      delete element.dataset.piece;
      if (still || !route || piece.count !== undefined) element.remove();
      else element.animate({ opacity: [1, 0] }, STEP_MS).onfinish = () => element.remove();
    }
  }

  /** @param {string[]} cells The pieces to show as dead or captured. */
  fade(cells) {
    for (const [cell, { element }] of this.#placed) {
      element.classList.toggle("pf-faded", cells.includes(cell));
    }
  }

  /** @param {string | undefined} lifted The piece that is being dragged. */
  lift(lifted) {
    for (const [cell, { element }] of this.#placed) {
      element.classList.toggle("pf-lifted", cell === lifted);
    }
  }
}

function prefersReducedMotion() {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

/**
 * @param {Piece} one
 * @param {Piece | undefined} other
 */
function alike(one, other) {
  return (
    one.art === other?.art &&
    one.side === other.side &&
    one.count === other.count &&
    one.letter === other.letter
  );
}

/**
 * The cells by which a piece came: the move's own, or else straight from where its like has left.
 * The piece that it was is taken out of `gone`.
 * @param {string} cell
 * @param {Piece} piece
 * @param {string[]} route
 * @param {Map<string, PlacedPiece>} gone
 */
function wayTo(cell, piece, route, gone) {
  const start = route.findLastIndex((step) => step !== cell && gone.has(step));
  const twin = [...gone].find(([, old]) => alike(old.piece, piece))?.[0];
  const way = route.at(-1) === cell && start >= 0 ? route.slice(start) : twin ? [twin, cell] : [];
  if (way[0] !== undefined) {
    gone.get(way[0])?.element.remove();
    gone.delete(way[0]);
  }
  return way;
}

/**
 * @param {View} view
 * @param {SVGGElement} drawing
 * @param {string} cell
 * @param {string[]} way
 */
function arrive(view, drawing, cell, way) {
  const [x, y] = view.point(cell);
  const offset = (/** @type {Point} */ [fromX, fromY]) => `${fromX - x}px ${fromY - y}px`;
  if (way.length) {
    const translate = way.map((step) => offset(view.point(step)));
    drawing.animate({ translate }, { duration: STEP_MS * (way.length - 1), easing: "ease-out" });
  } else if (view.board.style === "rack") {
    const translate = [offset([x, 0]), offset([x, y])];
    drawing.animate({ translate }, { duration: FALL_MS, easing: "cubic-bezier(.5,0,1,.7)" });
  } else {
    drawing.animate({ opacity: [0, 1], scale: [1.15, 1] }, { duration: STEP_MS / 1.5 });
  }
}
