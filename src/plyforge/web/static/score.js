// Scores for people. They are shown for the first side, and a proof never looks like a forecast.

/** @import { Side } from "./board/types.js" */
/** @import { Description, Score } from "./types.js" */

import { h, icon } from "./dom.js";

/** @type {Side[]} */
export const SIDES = ["first", "second"];

/** What the server calls a person who plays against a bot. */
export const VISITOR = "You";

/** @param {Side} side @returns {Side} */
export const other = (side) => (side === "first" ? "second" : "first");

/** @param {Description} game @param {Side} side */
export const sideName = (game, side) => game.sides[SIDES.indexOf(side)];

/** @param {number} share from 0 to 1 */
export const percent = (share) => `${Math.round(100 * share)}%`;

/** @param {number} count */
export const compact = (count) =>
  new Intl.NumberFormat("en", { notation: "compact" }).format(count).replace("K", "k");

/** @param {number} points @param {number} digits */
export const signed = (points, digits) =>
  `${points < 0 ? "−" : "+"}${Math.abs(points).toFixed(digits)}`;

/** The first side's lead in the game's `scoreUnit`. @param {Score} score @param {Side} mover */
export const firstsLead = ({ points = 0 }, mover) => (mover === "first" ? points : -points);

/**
 * The first side's winning chances, from 0 to 1.
 * @param {Score} score
 * @param {Side} mover
 */
export function firstsChance(score, mover) {
  return (1 + (mover === "first" ? score.value : -score.value)) / 2;
}

/** @param {Score} score @param {Side} mover @param {Description} game */
function scoreText(score, mover, game) {
  const chance = firstsChance(score, mover);
  const lead = score.points === undefined ? null : firstsLead(score, mover);
  const isFirstAhead = (chance - 0.5 || lead || 0) >= 0;
  const leader = sideName(game, isFirstAhead ? "first" : "second");
  if (score.result === "draw") return "Draw";
  if (score.proven) {
    const distance = ` ${score.within ? "within" : "in"} ${movesLeft(score.plies ?? 0)}`;
    return `${leader} wins${score.plies ? distance : ""}`;
  }
  if (game.scoreUnit === "points") {
    const margin = lead === null ? "" : ` · ${leader[0]}+${Math.abs(lead).toFixed(1)}`;
    return `${leader[0]} ${percent(Math.max(chance, 1 - chance))}${margin}`;
  }
  return lead === null ? `${leader} ${percent(Math.max(chance, 1 - chance))}` : signed(lead, 2);
}

/** The winner's moves, as in "mate in 2". @param {number} plies */
const movesLeft = (plies) => Math.ceil(plies / 2);

/** @param {Score} score @param {Side} mover @param {Description} game */
export function scoreChip(score, mover, game) {
  const kind = score.proven ? "proof" : "forecast";
  const label = h("span", { class: "unseen" }, score.proven ? "Proven: " : "Forecast: ");
  const title = score.proven ? "Proven" : "A forecast";
  const text = scoreText(score, mover, game);
  return h("span", { class: `score ${kind}`, title }, score.proven && icon("proof"), label, text);
}

/** A disc in a side's colour. @param {Side} side */
export const sideMark = (side) => h("span", { class: `side-mark ${side}`, "aria-hidden": "true" });
