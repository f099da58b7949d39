/** What a record draws on the board: shapes and labels on cells, and arrows between them. */

import { svg } from "../dom.js";
import { arrow } from "./overlays.js";
import { at, label } from "./svg.js";

/** @import { View } from "./view.js" */

/**
 * Without a colour, it is in whichever of black and white stands out.
 * @typedef {{ shape: string, cells: string[], colour: string, text: string }} Markup
 */

/** On a cell that is 100 wide. @type {Record<string, string>} */
export const OUTLINES = {
  circle: "M-27 0a27 27 0 1054 0a27 27 0 10-54 0",
  triangle: "M0-31L27 17H-27z",
  square: "M-23-23h46v46h-46z",
  cross: "M-22-22L22 22M22-22L-22 22",
  selected: "M0-28L28 0L0 28L-28 0z",
};
const RING = "M-44 0a44 44 0 1088 0a44 44 0 10-88 0";

/** @param {View} view @param {Markup[]} drawn */
export function markupShapes(view, drawn) {
  const shown = drawn.filter(({ cells }) => cells.every((cell) => cell in view.board.cells));
  return shown.map((markup) => {
    const [cell, other = cell] = markup.cells;
    const isOnDark = view.scene.pieces[cell]?.art.startsWith("black");
    const style = `pf-markup pf-${markup.colour || (isOnDark && cell === other ? "light" : "dark")}`;
    const drawing = cell === other ? onCell(view, markup) : between(view, markup);
    return svg("g", { class: style, "data-shape": markup.shape }, drawing);
  });
}

/** @param {View} view @param {Markup} markup */
function between(view, { shape, cells }) {
  if (shape === "arrow") return arrow(view, cells, 15);
  return svg("polyline", {
    class: "pf-outline",
    points: cells.map((c) => view.point(c)).join(" "),
  });
}

/** A coloured circle goes around a piece, as on Lichess. @param {View} view @param {Markup} markup */
function onCell(view, { shape, cells: [cell], colour, text }) {
  const transform = `scale(${view.board.cellSize[0] / 100})`;
  if (shape !== "label") {
    const d = colour ? RING : (OUTLINES[shape] ?? OUTLINES.circle);
    return at(view.point(cell), "", svg("path", { class: "pf-outline", d, transform }));
  }
  const ground = !view.scene.pieces[cell] && svg("circle", { class: "pf-ground", r: 40 });
  const words = label(text, Math.min(58, 125 / Math.max(text.length, 1)));
  return at(view.point(cell), "", svg("g", { transform }, ground, words));
}
