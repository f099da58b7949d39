// The course of a game: the first side's share is filled in its colour, and mistakes are dots.

/** @import { Review, Description } from "../types.js" */

import { h, svg } from "../dom.js";
import { firstsChance, firstsLead, sideName } from "../score.js";

const SMALLEST_RANGE = 10; // points

/** The first side's share of the height, before the first move and after each. @param {Review} review */
function sharesOf({ moves, unit }) {
  const [{ best, side }] = moves;
  if (unit === "chances") return [firstsChance(best.score, side), ...moves.map((m) => m.standing)];
  const leads = [firstsLead(best.score, side)];
  for (const { lead } of moves) leads.push(lead ?? leads[leads.length - 1]);
  const range = Math.max(SMALLEST_RANGE, ...leads.map(Math.abs));
  return leads.map((lead) => 0.5 + lead / (2 * range));
}

export class Graph {
  /** @param {Review} review @param {Description} game @param {(ply: number) => unknown} onChoose */
  constructor(review, game, onChoose) {
    const shares = sharesOf(review);
    this.length = review.moves.length;
    const x = (/** @type {number} */ ply) => (100 * ply) / this.length;
    const y = (/** @type {number} */ ply) => 96 - 92 * shares[ply];
    const points = shares.map((_, ply) => `${x(ply)},${y(ply)}`).join(" ");
    const area = svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      svg("polygon", { class: "share", points: `0,100 ${points} 100,100` }),
      svg("path", { class: "even", d: "M0 50H100" }),
      svg("polyline", { class: "course", points }),
    );
    const dots = review.mistakes.map((ply) => {
      const place = { cx: `${x(ply)}%`, cy: `${y(ply)}%`, r: 4 };
      return svg("circle", { class: review.moves[ply - 1].verdict, ...place });
    });
    this.cursor = svg("line", { class: "cursor", y2: "100%" });
    /** @param {PointerEvent} event */
    const scrub = (event) => {
      const { left, width } = plot.getBoundingClientRect();
      if (event.buttons) onChoose(Math.round((this.length * (event.clientX - left)) / width));
    };
    const measure = review.unit === "points" ? "lead in points" : "winning chances";
    const label = `${sideName(game, "first")}'s ${measure}`;
    const attributes = { role: "img", "aria-label": label, pointerdown: scrub, pointermove: scrub };
    const plot = svg("svg", attributes, area, this.cursor, dots);
    this.element = h("figure", { class: "graph" }, h("figcaption", {}, label), plot);
  }

  /** @param {number} ply */
  mark(ply) {
    for (const end of ["x1", "x2"]) this.cursor.setAttribute(end, `${(100 * ply) / this.length}%`);
  }
}
