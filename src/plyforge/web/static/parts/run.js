// A training run's totals, curves and volunteers, and a way to play its checkpoints.

/** @import { Bot, Description, Value } from "../types.js" */
/** @import { Curve } from "./curve.js" */
/** @import { Table } from "./tournament.js" */

import { button, field, fill, h } from "../dom.js";
import { curve } from "./curve.js";
import { setUpGame } from "./setup.js";
import { table } from "./tournament.js";

/**
 * @typedef {object} Run
 * @property {Description} game
 * @property {Record<string, Value>} options
 * @property {Record<string, number>} totals
 * @property {Curve[]} curves
 * @property {Bot[]} checkpoints
 * @property {Table} volunteers
 */

const SEARCH_NOTE =
  "With little or no search you meet what it has learnt. A full search makes even an untrained one strong.";

export function runView() {
  /** @type {Run} */
  let run;
  const [totals, curves] = [h("dl", { class: "totals" }), h("div", { class: "curves" })];
  const checkpoint = h("select");
  const start = () => setUpGame(run.game.key, { bot: checkpoint.value, options: run.options });
  const play = h("div", { class: "row beneath" }, field("Checkpoint", checkpoint));
  play.append(button("play", "Play against it", start, "primary"), h("small", {}, SEARCH_NOTE));
  const summary = h("div", { class: "card padded summary" }, totals, play);
  const gifts = h("div", {
    class: "card scroller",
    role: "region",
    "aria-label": "Volunteers",
    tabindex: 0,
  });
  const volunteers = h("section", {}, h("h2", {}, "Volunteers"), gifts);

  /** @param {Run} now */
  function show(now) {
    run = now;
    const chosen = checkpoint.value;
    const options = run.checkpoints.map(({ key, name }) =>
      h("option", { value: key, selected: key === chosen }, name),
    );
    const names = run.checkpoints.map(({ name }) => name).join("");
    if (names !== checkpoint.textContent) fill(checkpoint, options);
    play.hidden = !options.length;
    fill(totals, Object.entries(run.totals).map(total));
    summary.hidden = play.hidden && !totals.children.length;
    fill(curves, run.curves.length ? run.curves.map(curve) : "Nothing has been measured yet.");
    fill(gifts, table(run.volunteers));
    volunteers.hidden = !run.volunteers.rows.length;
  }

  return { element: h("div", { class: "sections" }, summary, curves, volunteers), show };
}

/** @param {[string, number]} entry */
function total([name, value]) {
  const [label, amount] = name === "seconds" ? ["minutes", value / 60] : [name, value];
  const text = amount.toLocaleString("en", { maximumFractionDigits: 1 });
  return h("div", {}, h("dt", {}, label), h("dd", {}, text));
}
