// A list of the visitor's saved games or analyses.

/** @import { Summary } from "../types.js" */

import { caption, counted, fill, h, iconButton } from "../dom.js";
import { confirm } from "../notices.js";
import { ask, call } from "../socket.js";
import { cover } from "./cover.js";

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

/** @param {number} when seconds since 1970 */
function ago(when) {
  const seconds = Date.now() / 1000 - when;
  const [unit, size] = UNITS.find((each) => seconds >= each[1]) ?? ["second", Infinity];
  const words = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
  return words.format(-Math.floor(seconds / size), unit);
}

/** @param {Pick<Summary, "names" | "game">} summary */
export function titleOf({ names, game }) {
  return names.every((name) => name === "?") ? game.title : names.join(" – ");
}

/**
 * @param {string} heading
 * @param {"game" | "study"} kind
 * @param {(id: string) => string} addressOf
 * @param {AbortSignal} signal
 */
export async function savedList(heading, kind, addressOf, signal) {
  /** @type {Summary[]} */
  const summaries = await ask("saved.list", { kind }, signal);
  const list = h("ul", { class: "list card" });
  const section = h("section", { hidden: !summaries.length }, h("h2", {}, heading), list);

  /** @param {Summary} summary */
  function row(summary) {
    const { id, game, plies, outcome, changed } = summary;
    const title = titleOf(summary);
    const status = outcome?.text ?? (kind === "game" && "In progress");
    const remove = async () => {
      if (!(await confirm(`Delete ${title}?`, "Delete"))) return;
      await call("saved.delete", { id });
      item.remove();
      section.hidden = !list.children.length;
    };
    const link = h(
      "a",
      { href: addressOf(id) },
      cover(game),
      caption(title, [game.title, counted(plies, "move"), ago(changed)]),
      status && h("span", { class: outcome ? "tag" : "tag live" }, status),
    );
    const item = h("li", {}, link, iconButton("trash", `Delete ${title}`, remove));
    return item;
  }

  fill(list, summaries.map(row));
  return section;
}
