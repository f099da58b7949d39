// The course of a game: the first side's share is filled in its colour, and mistakes are dots.

/** @import { Review, Description } from "../types.js" */

import { h, svg } from "../dom.js";
import { firstsChance, firstsLead, sideName, signed } from "../score.js";

const RANGE_STEP = 10; // points
/** A press this near a dot, in pixels, is on that dot, and a shorter drag is still a press. */
const DOT_REACH = 16;

/** The first side's lead before the first move and after each. @param {Review} review */
function leadsOf({ moves }) {
  const leads = [firstsLead(moves[0].best.score, moves[0].side ?? "first")];
  for (const { lead } of moves) leads.push(lead ?? leads[leads.length - 1]);
  return leads;
}

/**
 * The first side's share of the height at each position, and what the full height stands for.
 * @param {Review} review
 */
function courseOf(review) {
  if (review.unit === "chances") {
    const [{ best, side }] = review.moves;
    const shares = [
      firstsChance(best.score, side ?? "first"),
      ...review.moves.map((move) => move.standing),
    ];
    return { shares, scale: ["100%", "50%", "0%"] };
  }
  const leads = leadsOf(review);
  const range = RANGE_STEP * Math.ceil(Math.max(1, ...leads.map(Math.abs)) / RANGE_STEP);
  const shares = leads.map((lead) => 0.5 + lead / (2 * range));
  return { shares, scale: [signed(range, 0), "0", signed(-range, 0)] };
}

/** The dot that a press is on, if any. @param {SVGCircleElement[]} dots @param {PointerEvent} press */
function dotAt(dots, { clientX, clientY }) {
  const distances = dots.map((dot) => {
    const { x, y, width, height } = dot.getBoundingClientRect();
    return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
  });
  const least = Math.min(...distances);
  return least <= DOT_REACH ? dots[distances.indexOf(least)] : null;
}

export class Graph {
  /** @param {Review} review @param {Description} game @param {(ply: number) => unknown} onChoose */
  constructor(review, game, onChoose) {
    const { shares, scale } = courseOf(review);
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
    let pressedAt = 0;
    /** @param {PointerEvent} event */
    const scrub = ({ clientX }) => {
      const { left, width } = plot.getBoundingClientRect();
      onChoose(Math.round((this.length * (clientX - left)) / width));
    };
    /** @param {PointerEvent} event */
    const pointerdown = (event) => {
      const dot = dotAt(dots, event);
      pressedAt = event.clientX;
      if (dot) onChoose(review.mistakes[dots.indexOf(dot)]);
      else scrub(event);
    };
    /** @param {PointerEvent} event */
    const pointermove = (event) => {
      if (!event.buttons || Math.abs(event.clientX - pressedAt) < DOT_REACH) return;
      pressedAt = Infinity;
      scrub(event);
    };
    const measure = review.unit === "points" ? "lead in points" : "winning chances";
    const label = `${sideName(game, "first")}'s ${measure}`;
    const attributes = { role: "img", "aria-label": label, pointerdown, pointermove };
    const plot = svg("svg", attributes, area, this.cursor, dots);
    const ticks = scale.map((text) => h("span", {}, text));
    const axis = h("div", { class: "scale" }, ticks);
    this.element = h("figure", { class: "graph" }, h("figcaption", {}, label), axis, plot);
  }

  /** @param {number} ply */
  mark(ply) {
    for (const end of ["x1", "x2"]) this.cursor.setAttribute(end, `${(100 * ply) / this.length}%`);
  }
}
