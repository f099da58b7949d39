// A review in figures: each side's accuracy, and the mistakes in order of cost.

/** @import { Study } from "../study.js" */
/** @import { MoveReview, Review } from "../types.js" */

import { capitalised, counted, h, icon, iconButton } from "../dom.js";
import { percent, SIDES, sideMark, sideName, signed } from "../score.js";
import { networksButton } from "./networks.js";

export const GLYPHS = { blunder: "??", mistake: "?", inaccuracy: "?!" };
const LUCK = "The winning chances that the dice gave, less those that they took";

/** @param {Review} review @param {Study} study */
export function accuracies({ moves, accuracy, luck }, { names, game }) {
  const cards = SIDES.map((side, index) => {
    const counts = Object.entries(GLYPHS).map(([verdict, glyph]) => {
      const count = moves.filter((move) => move.side === side && move.verdict === verdict).length;
      const title = counted(count, verdict).replace("cys", "cies");
      const attributes = { class: count ? verdict : null, title, role: "img", "aria-label": title };
      return h("span", attributes, h("b", {}, glyph), count);
    });
    const name = names[index] === "?" ? sideName(game, side) : names[index];
    const share = h("strong", {}, accuracy[index] === null ? "–" : percent(accuracy[index]));
    return h(
      "div",
      {},
      h("div", { class: "who" }, sideMark(side), h("span", {}, name)),
      h("div", {}, share, h("small", {}, " accuracy")),
      h("div", { class: "counts" }, counts),
      luck && h("small", { class: "luck", title: LUCK }, `Luck ${signed(100 * luck[index], 0)}%`),
    );
  });
  return h("div", { class: "accuracies" }, cards);
}

/** @param {MoveReview} move @param {Review["unit"]} unit */
function costOf({ cost, exact, best, score }, unit) {
  if (exact) {
    const change = `${best.score.result} to ${score.result}`;
    return h("span", { class: "score proof", title: "Proven" }, icon("proof"), change);
  }
  const amount = unit === "points" ? `${cost.toFixed(0)} pts` : percent(cost);
  return h("span", { class: "score" }, `−${amount}`);
}

/** A roll that mattered, marked with the side that it helped. @param {MoveReview} roll @param {(ply: number) => unknown} onShow */
function swingRow({ ply, label, luck = 0 }, onShow) {
  const show = h(
    "button",
    { type: "button", class: "quiet", click: () => onShow(ply) },
    sideMark(luck > 0 ? "first" : "second"),
    h("span", {}, label),
    h("small", {}, "Luck"),
    h("span", { class: "score" }, `+${percent(Math.abs(luck))}`),
  );
  return h("li", { "data-ply": ply, class: "swing" }, show);
}

/**
 * @param {Review} review
 * @param {(ply: number) => unknown} onShow
 * @param {(ply: number) => unknown} onRetry
 */
export function mistakeList(review, onShow, onRetry) {
  const { moves, mistakes, swings = [], unit, sight, wantsNetwork } = review;
  const offer = wantsNetwork && networksButton("Get a network");
  const rows = mistakes.map((ply) => {
    const move = moves[ply - 1];
    const verdict = move.verdict ?? "inaccuracy";
    const show = h(
      "button",
      { type: "button", class: "quiet", click: () => onShow(ply) },
      move.side && sideMark(move.side),
      h("strong", { class: verdict }, move.label, GLYPHS[verdict]),
      h("small", {}, capitalised(verdict)),
      costOf(move, unit),
    );
    const retry = iconButton("retry", `Try ${move.label} again`, () => onRetry(ply));
    return h("li", { "data-ply": ply }, show, retry);
  });
  const none = h("li", { class: "none" }, "No move is marked.");
  return h(
    "ol",
    { class: "mistakes", "aria-label": "Mistakes, the costliest first" },
    rows.length ? rows : none,
    swings.map((ply) => swingRow(moves[ply - 1], onShow)),
    sight ? h("li", { class: "none" }, h("small", {}, sight)) : null,
    offer ? h("li", { class: "none" }, offer) : null,
  );
}
