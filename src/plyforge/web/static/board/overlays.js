/** An analysis drawn over the board, each kind of data as a layer of its own. */

import { svg } from "../dom.js";
import { at, box, label } from "./svg.js";

/** @import { Candidate, Overlays, Point } from "./types.js" */
/** @import { View } from "./view.js" */

/** A move less likely than this gets no heat, and one less likely than that no figure. */
const LEAST_HEAT = 0.002;
const LEAST_FIGURE = 0.01;

/**
 * @param {View} view
 * @param {Overlays} overlays
 */
export function overlayLayers(view, overlays) {
  const gestures = new Map(view.scene.moves.map(({ move, cells }) => [move, cells]));
  const cellsOf = (/** @type {string | null | undefined} */ move) => gestures.get(move ?? "") ?? [];
  const layers = {
    ownership: ownership(view, overlays.ownership ?? {}),
    policy: heat(view, Object.entries(overlays.policy ?? {}), cellsOf),
    ladders: (overlays.ladders ?? []).map((cell) =>
      at(view.point(cell), "", svg("path", { d: "M0-26L24 16H-24z" })),
    ),
    candidates: candidates(view, overlays.candidates ?? [], cellsOf),
    played: pointer(view, cellsOf(overlays.played)),
    better: pointer(view, cellsOf(overlays.better)),
    hint: pointer(view, cellsOf(overlays.hint)),
  };
  return Object.entries(layers).map(([name, parts]) => svg("g", { class: `pf-${name}` }, ...parts));
}

/**
 * A square that grows with certainty. A stone that is safe needs none.
 * @param {View} view
 * @param {Record<string, number>} shares
 */
function* ownership(view, shares) {
  const { toMove, pieces } = view.scene;
  for (const [cell, share] of Object.entries(shares)) {
    const side = share > 0 === (toMove === "first") ? "first" : "second";
    if (Math.abs(share) < 0.12 || pieces[cell]?.side === side) continue;
    const width = 52 * Math.abs(share);
    yield at(view.point(cell), `pf-territory pf-${side}`, box([width, width]));
  }
}

/**
 * The chance that the next move ends on each cell.
 * @param {View} view
 * @param {[string, number][]} policy
 * @param {(move: string) => string[]} cellsOf
 */
function* heat(view, policy, cellsOf) {
  /** @type {Map<string, number>} */
  const chances = new Map();
  for (const [move, chance] of policy) {
    const cell = cellsOf(move).at(-1);
    if (cell) chances.set(cell, (chances.get(cell) ?? 0) + chance);
  }
  const most = Math.max(...chances.values());
  for (const [cell, chance] of chances) {
    if (chance < LEAST_HEAT) continue;
    const opacity = 0.12 + 0.73 * Math.sqrt(chance / most);
    const figure = chance < LEAST_FIGURE ? [] : [label(`${Math.round(100 * chance)}%`, 32)];
    yield at(view.point(cell), "", box(view.board.cellSize, { opacity, rx: 14 }), ...figure);
  }
}

/**
 * Arrows, and over them the labels. A proof's label is square, and a forecast's is round.
 * @param {View} view
 * @param {Candidate[]} ranked
 * @param {(move: string) => string[]} cellsOf
 */
function candidates(view, ranked, cellsOf) {
  const arrows = [];
  const labels = [];
  /** @type {Map<string, number>} */
  const stacked = new Map();
  for (const [rank, candidate] of ranked.entries()) {
    const cells = cellsOf(candidate.move);
    const cell = cells.at(-1);
    if (!cell) continue;
    const kind = `${rank ? "pf-other" : "pf-best"} ${candidate.proven ? "pf-proven" : ""}`;
    const [x, y] = view.point(cell);
    if (cells.length === 1) {
      labels.push(at([x, y], `pf-spot ${kind}`, ...spot(view, candidate)));
      continue;
    }
    arrows.push(svg("g", { class: kind }, arrow(view, cells, Math.max(17 - 3 * rank, 9))));
    const place = stacked.get(cell) ?? 0;
    stacked.set(cell, place + 1);
    if (candidate.label && place < 3) {
      labels.push(at([x, y - 32 + 32 * place], `pf-tag ${kind}`, ...tag(candidate)));
    }
  }
  return [...arrows.reverse(), ...labels.reverse()];
}

/**
 * @param {View} view
 * @param {Candidate} candidate
 */
function spot(view, { label: words = "", note, proven }) {
  const width = view.board.cellSize[0] * 0.94;
  const fitted = (/** @type {string} */ text, /** @type {number} */ size) =>
    (width / 94) * Math.min(size, 132 / Math.max(text.length, 1));
  const face = box([width, width], { rx: proven ? 10 : width / 2 });
  if (!note) return [face, label(words, fitted(words, 36))];
  const second = label(note, fitted(note, 25), width * 0.21);
  second.classList.add("pf-note");
  return [face, label(words, fitted(words, 34), width * -0.12), second];
}

/** @param {Candidate} candidate */
function tag({ label: words = "", proven }) {
  const size = Math.min(21, 135 / words.length);
  return [box([18 + 0.6 * size * words.length, 29], { rx: proven ? 2 : 14.5 }), label(words, size)];
}

/**
 * An arrow along a move's cells, or a ring on its only one.
 * @param {View} view
 * @param {string[]} cells
 */
function pointer(view, cells) {
  if (cells.length > 1) return [arrow(view, cells, 17)];
  const r = view.board.cellSize[0] * 0.4;
  return cells.map((cell) => at(view.point(cell), "pf-ring", svg("circle", { r })));
}

/**
 * @param {View} view
 * @param {string[]} cells Two or more.
 * @param {number} width
 */
export function arrow(view, cells, width) {
  const points = cells.map((cell) => view.point(cell));
  const [[fromX, fromY], [x, y]] = /** @type {[Point, Point]} */ (points.slice(-2));
  const angle = Math.atan2(y - fromY, x - fromX);
  const head = 14 + 1.5 * width;
  const neck = [x - (head - 1) * Math.cos(angle), y - (head - 1) * Math.sin(angle)];
  return svg(
    "g",
    { class: "pf-arrow" },
    svg("polyline", { points: [...points.slice(0, -1), neck].join(" "), "stroke-width": width }),
    svg("path", {
      d: `M0 0L${-head} ${0.62 * head}V${-0.62 * head}z`,
      transform: `translate(${x} ${y}) rotate(${(angle * 180) / Math.PI})`,
    }),
  );
}
