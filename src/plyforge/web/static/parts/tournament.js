// A tournament's standings, cross-table and games.

/** @import { Description } from "../types.js" */

import { remember, viewed } from "../address.js";
import { capitalised, caption, counted, field, fill, h, svg } from "../dom.js";
import { call } from "../socket.js";
import { pager } from "./pager.js";

/** @typedef {{ head: string[], rows: string[][], text_columns: number[] }} Table */
/** @typedef {{ elo: number, elo_low: number, elo_high: number }} Rating */
/** @typedef {{ number: number, names: string[], score: string, reason: string, moves: number }} Played */

/**
 * @typedef {object} Tournament
 * @property {Description} game
 * @property {number} played
 * @property {number | null} planned
 * @property {Table} standings
 * @property {Rating[]} ratings in the order of the standings
 * @property {Table} cross
 * @property {string} crossKey how to read it
 * @property {string[]} notes
 * @property {boolean} isRunning
 * @property {boolean} isFinished
 * @property {string[]} players
 * @property {string[][]} reasons how its games have ended, each with its words
 * @property {number} matching how many games pass the filter
 * @property {number} pages
 * @property {Played[]} games a page of those, newest first
 */

const STOPPED = "Nothing is playing these games now. The same command will go on from here.";

/** Which games to list, as the address has it. These are arguments of `watch.follow`. */
export function gameFilter() {
  const [player, opponent, result, reason] = ["player", "opponent", "result", "reason"].map(viewed);
  const [number, page] = ["number", "page"].map((name) => Math.floor(Number(viewed(name))) || null);
  return { player, opponent, result, reason, number, page: page ?? 1 };
}

/**
 * Its boxes are made once, so that an update leaves them scrolled as they were.
 * @param {string} key
 * @param {() => unknown} onFilter
 */
export function tournamentView(key, onFilter) {
  const [standings, cross] = ["Standings", "Cross-table"].map((name) =>
    h("div", { class: "card scroller", role: "region", "aria-label": name, tabindex: 0 }),
  );
  const [progress, notes] = [h("div", { class: "row" }), h("div", { class: "notes" })];
  const crossKey = h("div", { class: "notes" });
  const [heading, games] = [h("h2"), h("ul", { class: "list card games" })];
  /** @param {number} number */
  const replay = async (number) => {
    location.hash = `#/analyse/${await call("watch.replay", { key, number })}`;
  };
  /** @param {Record<string, string | number | null>} changes */
  const narrow = (changes) => {
    remember({ page: null, ...changes });
    return onFilter();
  };
  const [filters, pages] = [filterFields(narrow), pager((page) => narrow({ page }))];
  const element = h(
    "div",
    { class: "sections" },
    progress,
    h("section", { class: "standings" }, h("h2", {}, "Standings"), standings, notes),
    h(
      "div",
      { class: "columns" },
      h("section", {}, h("h2", {}, "Cross-table"), cross, crossKey),
      h("section", {}, heading, filters.element, games, pages.element),
    ),
  );

  /** @param {Tournament} now */
  function show(now) {
    const { played, planned, matching } = now;
    const bar = h("progress", { "aria-label": "Games played", value: played, max: planned });
    fill(
      progress,
      planned ? [bar, `${played} of ${counted(planned, "game")}`] : counted(played, "game"),
      !now.isRunning && !now.isFinished && h("small", {}, STOPPED),
    );
    fill(standings, table(now.standings, intervals(now.ratings)));
    const remarks = [...now.notes, "The ratings average zero."].map((note) => h("small", {}, note));
    fill(notes, remarks);
    fill(cross, table(now.cross));
    fill(crossKey, h("small", {}, now.crossKey));
    fill(heading, matching === played ? "Games" : `Games: ${matching} of ${played}`);
    filters.show(now);
    pages.show(gameFilter().page, now.pages);
    updateRows(
      games,
      now.games.map((game) => gameRow(game, replay)),
    );
  }

  return { element, show };
}

/** A row that stays the same is not touched, and so keeps the focus. @param {Element} list @param {Element[]} rows */
function updateRows(list, rows) {
  const wanted = rows.map((row) => [...list.children].find((old) => old.isEqualNode(row)) ?? row);
  for (const old of [...list.children]) if (!wanted.includes(old)) old.remove();
  for (const [place, row] of wanted.entries()) {
    if (list.children[place] !== row) list.insertBefore(row, list.children[place] ?? null);
  }
}

/** @param {(changes: Record<string, string | null>) => unknown} narrow */
function filterFields(narrow) {
  const change = (/** @type {{ target: HTMLInputElement }} */ { target }) =>
    narrow({ [target.name]: target.value || null });
  const [player, opponent, result, reason] = ["player", "opponent", "result", "reason"].map(
    (name) => h("select", { name, change }),
  );
  const number = h("input", {
    name: "number",
    type: "number",
    min: 1,
    value: viewed("number"),
    input: change,
  });
  const controls = {
    Player: player,
    Against: opponent,
    Result: result,
    Ending: reason,
    Number: number,
  };
  const fields = Object.entries(controls).map(([label, control]) => field(label, control));

  /**
   * A choice that the event no longer has stays in the menu, since it still narrows the list.
   * @param {HTMLSelectElement} menu
   * @param {string[][]} choices pairs of a value and its label
   */
  function offer(menu, choices) {
    const chosen = viewed(menu.name) ?? "";
    const labels = new Map([
      ["", "Any"],
      ...choices.map(([value, label]) => /** @type {const} */ ([value, label])),
    ]);
    if (!labels.has(chosen)) labels.set(chosen, chosen);
    updateRows(
      menu,
      [...labels].map(([value, label]) => h("option", { value }, label)),
    );
    menu.value = chosen;
  }

  /** @param {Tournament} now */
  function show({ players, reasons, game }) {
    const names = players.map((name) => [name, name]);
    const whose = viewed("player") ?? game.sides[0];
    offer(player, names);
    offer(opponent, names);
    offer(result, [
      ["win", `${whose} won`],
      ["draw", "Drawn"],
      ["loss", `${whose} lost`],
    ]);
    offer(
      reason,
      reasons.map(([each, words]) => [each, capitalised(words)]),
    );
  }

  return { element: h("search", { class: "fields filters" }, fields), show };
}

/** @param {Table} contents @param {Node[]} [pictures] one more column */
export function table({ head, rows, text_columns }, pictures) {
  /** @param {"th" | "td"} tag @param {string[]} cells */
  const cellsOf = (tag, cells) =>
    cells.map((cell, column) => {
      const style = text_columns.includes(column) && "text";
      return h(tag, { class: style, "data-heading": head[column] }, cell);
    });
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
function gameRow({ number, names, score, reason, moves }, replay) {
  const words = caption(names.join(" – "), [`Game ${number}`, counted(moves, "move"), reason]);
  const attributes = { type: "button", class: "quiet", click: () => replay(number) };
  const button = h("button", attributes, words, h("span", { class: "tag" }, score));
  return h("li", { value: number }, button);
}
