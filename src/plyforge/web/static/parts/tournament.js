// A tournament's standings, cross-table and games.

import { caption, counted, field, fill, h, svg } from "../dom.js";
import { call } from "../socket.js";

/** @typedef {{ head: string[], rows: string[][], text_columns: number[] }} Table */
/** @typedef {{ elo: number, elo_low: number, elo_high: number }} Rating */
/** @typedef {{ number: number, names: string[], score: string, reason: string, plies: number }} Played */

/**
 * @typedef {object} Tournament
 * @property {number} played
 * @property {number | null} planned
 * @property {Table} standings
 * @property {Rating[]} ratings in the order of the standings
 * @property {Table} cross
 * @property {string} crossKey how to read it
 * @property {string[]} notes
 * @property {Played[]} games the latest, newest first
 */

/** Its boxes are made once, so that an update leaves them scrolled as they were. @param {string} key */
export function tournamentView(key) {
  const [standings, cross] = [0, 1].map(() => h("div", { class: "card scroller", tabindex: 0 }));
  const [progress, notes] = [h("div", { class: "row" }), h("div", { class: "notes" })];
  const crossKey = h("div", { class: "notes" });
  const games = h("ul", { class: "list card games" });
  /** @param {number} number */
  const replay = async (number) => {
    location.hash = `#/analyse/${await call("watch.replay", { key, number })}`;
  };
  const older = numberForm(replay);
  const element = h(
    "div",
    { class: "sections" },
    progress,
    h("section", {}, h("h2", {}, "Standings"), standings, notes),
    h(
      "div",
      { class: "columns" },
      h("section", {}, h("h2", {}, "Cross-table"), cross, crossKey),
      h("section", {}, h("h2", {}, "Games"), games, older),
    ),
  );

  /** @param {Tournament} now */
  function show(now) {
    const { played, planned } = now;
    const bar = h("progress", { "aria-label": "Games played", value: played, max: planned });
    fill(
      progress,
      planned ? [bar, `${played} of ${counted(planned, "game")}`] : counted(played, "game"),
    );
    fill(standings, table(now.standings, intervals(now.ratings)));
    const remarks = [...now.notes, "The ratings average zero."].map((note) => h("small", {}, note));
    fill(notes, remarks);
    fill(cross, table(now.cross));
    fill(crossKey, h("small", {}, now.crossKey));
    const rows = new Map([...games.children].map((row) => [row.getAttribute("value"), row]));
    const fresh = now.games.filter(({ number }) => !rows.has(`${number}`));
    games.prepend(...fresh.map((game) => gameRow(game, replay)));
    older.hidden = games.children.length >= played;
  }

  return { element, show };
}

/** @param {Table} contents @param {Node[]} [pictures] one more column */
function table({ head, rows, text_columns }, pictures) {
  /** @param {"th" | "td"} tag @param {string[]} cells */
  const cellsOf = (tag, cells) =>
    cells.map((cell, column) => h(tag, { class: text_columns.includes(column) && "text" }, cell));
  const body = rows.map((row, place) =>
    h("tr", {}, cellsOf("td", row), pictures && h("td", {}, pictures[place])),
  );
  const top = h("tr", {}, cellsOf("th", head), pictures && h("td"));
  return h("table", {}, h("thead", {}, top), h("tbody", {}, body));
}

/** A dot on a bar for each rating, all to one scale. @param {Rating[]} ratings */
function intervals(ratings) {
  const low = Math.min(...ratings.map((rating) => rating.elo_low));
  const span = Math.max(...ratings.map((rating) => rating.elo_high)) - low || 1;
  const x = (/** @type {number} */ elo) => 5 + (190 * (elo - low)) / span;
  return ratings.map(({ elo, elo_low, elo_high }) =>
    svg(
      "svg",
      { class: "interval", viewBox: "0 0 200 12", "aria-hidden": "true" },
      svg("path", { d: `M${x(elo_low)} 6H${x(elo_high)}` }),
      svg("circle", { cx: x(elo), cy: 6, r: 4.5 }),
    ),
  );
}

/** @param {Played} game @param {(number: number) => unknown} replay */
function gameRow({ number, names, score, reason, plies }, replay) {
  const words = caption(names.join(" – "), [`Game ${number}`, counted(plies, "move"), reason]);
  const attributes = { type: "button", class: "quiet", click: () => replay(number) };
  const button = h("button", attributes, words, h("span", { class: "tag" }, score));
  return h("li", { value: number }, button);
}

/** @param {(number: number) => unknown} replay */
function numberForm(replay) {
  const number = h("input", { type: "number", min: 1, required: true });
  /** @param {SubmitEvent} event */
  const submit = (event) => {
    event.preventDefault();
    return replay(number.valueAsNumber);
  };
  const fields = [field("An earlier game's number", number), h("button", {}, "Replay")];
  return h("form", { class: "row beneath", submit }, fields);
}
