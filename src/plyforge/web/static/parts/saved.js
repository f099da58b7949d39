// The lists of what a visitor has saved, in which each item can be found, renamed and deleted.

/** @import { Summary } from "../types.js" */

import { remember, viewed } from "../address.js";
import { caption, counted, field, fill, h, iconButton, succession } from "../dom.js";
import { confirm, dialog, refusalText } from "../notices.js";
import { SIDES } from "../score.js";
import { ask, call } from "../socket.js";
import { cover } from "./cover.js";

/**
 * @typedef {object} SavedRow
 * @property {string} id
 * @property {string} title
 * @property {string} href
 * @property {Node} picture
 * @property {(string | null | undefined | false)[]} details
 * @property {string} [preview] a second line, such as the first moves
 * @property {{ text: string, isLive: boolean } | null} status
 */

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];
const TITLE_LETTERS = 100;

/** @param {number} when seconds since 1970 */
export function ago(when) {
  const seconds = Date.now() / 1000 - when;
  const [unit, size] = UNITS.find((each) => seconds >= each[1]) ?? ["second", Infinity];
  const words = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
  return words.format(-Math.floor(seconds / size), unit);
}

/** @param {Pick<Summary, "names" | "game"> & { title?: string | null }} summary */
export function titleOf({ title, names, game }) {
  return title ?? (names.every((name) => name === "?") ? game.title : names.join(" – "));
}

/** The winner by name, where there is one. @param {Summary} summary */
function resultOf({ names, outcome }) {
  const name = outcome?.winner && names[SIDES.indexOf(outcome.winner)];
  return name && name !== "?" && names[0] !== names[1] ? `${name} won` : outcome?.text;
}

/**
 * @param {string} heading
 * @param {"game" | "study"} kind
 * @param {(id: string) => string} addressOf
 * @param {AbortSignal} signal
 */
export function savedList(heading, kind, addressOf, signal) {
  /** @param {Summary} summary @returns {SavedRow} */
  function row(summary) {
    const { id, game, names, moves, event, outcome, preview, changed } = summary;
    const [title, players] = [titleOf(summary), titleOf({ names, game })];
    const facts = [...new Set([players, game.title, event])].filter((fact) => fact !== title);
    const text = resultOf(summary) ?? (kind === "game" && "In progress");
    return {
      id,
      title,
      href: addressOf(id),
      picture: cover(game),
      details: [...facts, moves > 0 && counted(moves, "move"), ago(changed)],
      preview,
      status: text ? { text, isLive: !outcome } : null,
    };
  }
  return searchableList(heading, "saved", { kind }, row, signal);
}

/**
 * It is hidden while there is nothing in it.
 * @template T
 * @param {string} heading
 * @param {"saved" | "files"} family whose operations list, rename and delete the items
 * @param {object} args those of its `list`
 * @param {(item: T) => SavedRow} rowOf
 * @param {AbortSignal} signal
 */
export async function searchableList(heading, family, args, rowOf, signal) {
  const nextSearch = succession(signal);
  const label = `Search ${heading.toLowerCase()}`;
  const words = { placeholder: "Search", "aria-label": label, maxlength: TITLE_LETTERS };
  const setting = heading.toLowerCase().replaceAll(" ", "-");
  const input = () => {
    remember({ [setting]: query.value });
    return refresh();
  };
  /** @type {HTMLInputElement} */
  const query = h("input", { type: "search", value: viewed(setting), ...words, input });
  const list = h("ul", { class: "list card" });
  const nothing = h("p", { role: "status" });
  const head = h("header", {}, h("h2", {}, heading), query);
  const section = h("section", { class: "saved" }, head, list, nothing);

  async function refresh() {
    /** @type {T[]} */
    const items = await ask(`${family}.list`, { ...args, query: query.value }, nextSearch());
    fill(list, items.map(rowOf).map(item));
    fill(nothing, !items.length && "Nothing matches.");
    section.hidden = !items.length && !query.value;
  }

  /** @param {SavedRow} row */
  function item({ id, title, href, picture, details, preview, status }) {
    const text = caption(title, details);
    if (preview) text.append(h("small", {}, preview));
    const tag = status && h("span", { class: status.isLive ? "tag live" : "tag" }, status.text);
    /** @param {"rename" | "delete"} action @param {object} [more] */
    const change = async (action, more) => {
      await call(`${family}.${action}`, { id, ...more });
      await refresh();
    };
    const rename = () => askForTitle(title, (title) => change("rename", { title }));
    const remove = async () => (await confirm(`Delete ${title}?`, "Delete")) && change("delete");
    return h(
      "li",
      {},
      h("a", { href }, picture, text, tag),
      iconButton("rename", `Rename ${title}`, rename),
      iconButton("trash", `Delete ${title}`, remove),
    );
  }

  await refresh();
  return section;
}

/** @param {string} title @param {(title: string) => Promise<unknown>} save */
function askForTitle(title, save) {
  const name = h("input", { value: title, maxlength: TITLE_LETTERS, autofocus: true });
  const fault = h("p", { class: "fault-text", role: "alert" });
  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    try {
      await save(name.value);
      box.close();
    } catch (error) {
      fill(fault, refusalText(error));
    }
  }
  const hint = h("small", {}, "Leave it empty for the usual name.");
  const done = h("div", { class: "row end" }, h("button", { class: "primary" }, "Rename"));
  const form = h("form", { class: "stack", submit }, field("Name", name), hint, fault, done);
  const box = dialog("Rename", form);
  name.select();
}
