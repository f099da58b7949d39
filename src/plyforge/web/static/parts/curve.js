// One measure of a training run, against the iteration.

import { capitalised, h, svg } from "../dom.js";

/** @typedef {{ key: string, about: string, points: [x: number, y: number, low?: number, high?: number][] }} Curve */

const [WIDTH, HEIGHT] = [360, 190];
const PLOT = { left: 44, right: 348, top: 10, bottom: 156 };

/** Round numbers that cover some values in about four steps. @param {number[]} values */
function ticksFor(values, leastStep = 0) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const rough = Math.max((high - low || Math.abs(high) || 1) / 4, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((digit) => digit * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const length = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length }, (_, n) => Number(((first + n) * step).toPrecision(10)));
}

/** @param {number[]} ticks @param {number} from @param {number} to */
function scale(ticks, from, to) {
  const [low, high] = [ticks[0], ticks[ticks.length - 1]];
  return (/** @type {number} */ value) => from + ((to - from) * (value - low)) / (high - low);
}

/** @param {Curve} measure */
export function curve({ key, about, points }) {
  const xTicks = ticksFor(
    points.map(([x]) => x),
    1,
  );
  const yTicks = ticksFor(points.flatMap(([, y, low = y, high = y]) => [low, y, high]));
  const [x, y] = [scale(xTicks, PLOT.left, PLOT.right), scale(yTicks, PLOT.bottom, PLOT.top)];
  const line = points.map(([at, value]) => [x(at), y(value)]);
  const lower = points.map(([at, value, low = value]) => [x(at), y(low)]);
  const upper = points.map(([at, value, , high = value]) => [x(at), y(high)]);
  const name = key === "elo" ? "Elo, without search" : capitalised(key.replaceAll("_", " "));
  const [lastAt, last] = points[points.length - 1];
  const latest = last.toLocaleString("en", { maximumSignificantDigits: 3 });
  const words = `${name} went from ${points[0][1]} to ${last} by iteration ${lastAt}`;
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": words },
    yTicks.flatMap((tick) => [
      svg("path", { class: "rule", d: `M${PLOT.left} ${y(tick)}H${PLOT.right}` }),
      svg("text", { x: PLOT.left - 6, y: y(tick) + 4, "text-anchor": "end" }, tick),
    ]),
    xTicks.map((tick) => svg("text", { x: x(tick), y: PLOT.bottom + 16 }, tick)),
    svg("text", { x: (PLOT.left + PLOT.right) / 2, y: HEIGHT - 3 }, "iteration"),
    svg("polygon", { points: [...lower, ...upper.reverse()].join(" ") }),
    svg("polyline", { points: line.join(" ") }),
    svg("circle", { cx: x(lastAt), cy: y(last), r: 3.5 }),
  );
  const caption = h("figcaption", {}, name, h("strong", {}, latest));
  return h("figure", { class: "curve card" }, caption, picture, h("small", {}, about));
}
