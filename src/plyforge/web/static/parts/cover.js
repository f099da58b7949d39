// A small picture of each game, made of the board's own pieces. It needs no rules to be compiled.

import { loadArt } from "../board/svg.js";
import { fill, svg } from "../dom.js";
import { app } from "../state.js";

const SIDE = 300;

/** @param {number} cells @param {string} ink */
function squares(cells, ink) {
  const d = Array.from({ length: cells ** 2 }, (_, n) => [n % cells, Math.floor(n / cells)])
    .filter(([x, y]) => (x + y) % 2)
    .map(([x, y]) => `M${100 * x} ${100 * y}h100v100h-100z`);
  return svg("path", { d: d.join(""), fill: ink });
}

/** @param {number} cells @param {number} first where the first line is @param {string} stroke */
function lines(cells, first, stroke) {
  const places = Array.from({ length: cells }, (_, n) => first + 100 * n);
  const d = places.filter((at) => at < 100 * cells).map((at) => `M${at} 0v999M0 ${at}h999`);
  return svg("path", { d: d.join(""), stroke, "stroke-width": 3 });
}

/** @param {string} title */
function monogram(title) {
  const centred = { x: "50%", y: "50%", "text-anchor": "middle", "dominant-baseline": "central" };
  const font = { "font-size": 150, "font-weight": 700, fill: "#fff" };
  const letter = svg("text", { ...centred, ...font }, title[0]);
  return [svg("rect", { width: SIDE, height: SIDE, fill: "#1f7a68" }), squares(3, "#fff2"), letter];
}

/** @param {{ key: string, title: string }} game */
export function cover({ key, title }) {
  const given = app.now.catalog.games.find((game) => game.key === key)?.cover;
  const side = given ? 100 * given.rows.length : SIDE;
  const viewBox = `0 0 ${side} ${side}`;
  const picture = svg("svg", { class: "cover", viewBox, "aria-hidden": "true" });
  if (!given) return fill(picture, monogram(title));
  const { rows, pieces, ground, pattern, ink } = given;
  /** @type {Element[]} */
  const parts = [svg("rect", { width: side, height: side, fill: ground })];
  if (pattern === "squares") parts.push(squares(rows.length, ink));
  else if (pattern !== "holes") parts.push(lines(rows.length, pattern === "lines" ? 50 : 100, ink));
  for (const [down, row] of rows.entries()) {
    for (const [across, mark] of [...row].entries()) {
      const [x, y] = [50 + 100 * across, 50 + 100 * down];
      if (mark in pieces) parts.push(svg("use", { href: `#pf-${pieces[mark]}`, x, y }));
      else if (pattern === "holes") parts.push(svg("circle", { cx: x, cy: y, r: 40, fill: ink }));
    }
  }
  loadArt().then(() => picture.append(...parts));
  return picture;
}
