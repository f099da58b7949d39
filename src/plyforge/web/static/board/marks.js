/** What is marked on the board itself: the last move, check, the selection and its targets. */

import { svg } from "../dom.js";
import { at, box } from "./svg.js";

/** @import { Attempt } from "./attempt.js" */
/** @import { View } from "./view.js" */

/**
 * The marks that lie under the pieces.
 * @param {View} view
 * @param {Attempt} attempt
 */
export function* marksBelow(view, attempt) {
  const { last, check } = view.scene;
  if (view.board.marks === "square") {
    for (const cell of new Set(last?.cells)) yield highlight(view, cell, "pf-last");
  }
  if (view.travels) for (const cell of attempt.path) yield highlight(view, cell, "pf-selected");
  if (check) {
    yield at(view.point(check), "pf-check", svg("circle", { r: 58, fill: "url(#pf-alarm)" }));
  }
}

/**
 * The marks that lie over the pieces.
 * @param {View} view
 * @param {Attempt} attempt
 */
export function* marksAbove(view, attempt) {
  const { last, pieces, territory, winning } = view.scene;
  const landing = last?.cells.at(-1);
  if (view.board.marks === "round" && landing && !attempt.finished) {
    const ring = svg("circle", { r: view.board.cellSize[0] * 0.22 });
    const isDark = pieces[landing]?.art.startsWith("black");
    yield at(view.point(landing), `pf-last-stone ${isDark ? "pf-on-dark" : ""}`, ring);
  }
  for (const [cell, side] of Object.entries(territory)) {
    yield at(view.point(cell), `pf-territory pf-${side}`, box([36, 36]));
  }
  if (winning.length) {
    const points = winning.map((cell) => view.point(cell)).join(" ");
    yield svg("polyline", { points, class: "pf-winning" });
  }
  yield* targets(view, attempt);
}

/**
 * Where the piece in hand can go. With none in hand: where one can be put, if no ghost will show
 * that, or the pieces that are bound to jump.
 * @param {View} view
 * @param {Attempt} attempt
 */
function* targets(view, attempt) {
  const { pieces, placing } = view.scene;
  const [width] = view.board.cellSize;
  const isIdle = attempt.path.length === 0;
  for (const cell of attempt.next) {
    const moves = isIdle ? attempt.moves.filter(({ cells }) => cells[0] === cell) : [];
    if (isIdle && moves.every(({ jumped }) => jumped)) {
      yield at(view.point(cell), "pf-bound", svg("circle", { r: 45 }));
    } else if (!isIdle && pieces[cell] && cell !== attempt.path[0]) {
      yield at(view.point(cell), "pf-target pf-capture", svg("circle", { r: width * 0.45 }));
    } else if (!isIdle || (!placing && !pieces[cell] && moves[0]?.cells.length === 1)) {
      yield at(view.point(cell), "pf-target", svg("circle", { r: width * 0.14 }));
    }
  }
}

/**
 * @param {View} view
 * @param {string} cell
 * @param {string} className
 */
export function highlight(view, cell, className) {
  const size = view.board.cellSize;
  const rx = view.board.marks === "round" ? size[0] / 2 : 0;
  return at(view.point(cell), className, box(size, { rx }));
}
