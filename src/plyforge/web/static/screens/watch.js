// The tournaments and training runs on the server, kept up to date while they run.

/** @import { Run } from "../parts/run.js" */
/** @import { Tournament } from "../parts/tournament.js" */
/** @import { Mount, Description } from "../types.js" */

import { capitalised, fill, h, icon } from "../dom.js";
import { runView } from "../parts/run.js";
import { tournamentView } from "../parts/tournament.js";
import { call } from "../socket.js";

/** @typedef {{ key: string, kind: "tournament" | "run", name: string, changed: number }} Heading */
/** @typedef {Heading & { game: Description, facts: string[] } & Tournament & Run} Followed one of the two, by `kind` */

/** @type {Mount} */
export async function mount(root, [key], signal) {
  const onUpdate = key ? detail(root) : overview(root);
  const [op, args] = key ? ["watch.follow", { key }] : ["watch.list", {}];
  await call(op, args, { signal, onUpdate, repeatable: true });
}

/** @param {number} when seconds since 1970 */
function changedAt(when) {
  const time = new Date(1000 * when);
  return `Changed ${time.toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`;
}

/** @param {HTMLElement} root */
function overview(root) {
  const lead = h("p", {}, "Tournaments and training runs, as they happen.");
  const head = h("header", {}, h("h1", {}, "Watch"), lead);
  /** @param {{ hasFolders: boolean, found: Heading[] }} update */
  return ({ hasFolders, found }) => {
    const groups = Map.groupBy(found, ({ kind }) => kind);
    const sections = [
      list("Tournaments", groups.get("tournament")),
      list("Training runs", groups.get("run")),
    ];
    const page = h("div", { class: "page" }, head.cloneNode(true));
    page.append(fill(h("div", { class: "stack" }), found.length ? sections : advice(hasFolders)));
    if (!page.isEqualNode(root.firstChild)) fill(root, page); // so that the focus stays
  };
}

/** @param {string} heading @param {Heading[]} [found] */
function list(heading, found) {
  const rows = found?.map(({ key, kind, name, changed }) => {
    const words = h("div", {}, h("strong", {}, name), h("small", {}, changedAt(changed)));
    const link = h(
      "a",
      { href: `#/watch/${key}` },
      icon(kind === "run" ? "review" : "flag"),
      words,
    );
    return h("li", {}, link);
  });
  return rows && h("section", {}, h("h2", {}, heading), h("ul", { class: "list card" }, rows));
}

/** @param {boolean} hasFolders */
function advice(hasFolders) {
  const [words, command] = hasFolders
    ? [
        "Nothing is there yet. Start something in a watched folder:",
        "plyforge tournament chess level:2 level:3 --out FOLDER/first",
      ]
    : ["Name the folders to watch when you start the server:", "plyforge serve --watch FOLDER"];
  return h("div", { class: "card padded stack" }, h("p", {}, words), h("code", {}, command));
}

/** @param {HTMLElement} root */
function detail(root) {
  const head = h("header");
  /** @type {{ element: HTMLElement, show: (followed: Followed) => void } | undefined} */
  let view;
  /** @param {Followed} followed */
  return (followed) => {
    const { key, kind, name, game, facts, changed } = followed;
    if (!view) {
      view = kind === "run" ? runView() : tournamentView(key);
      fill(root, h("div", { class: "page wide watched" }, head, view.element));
    }
    const line = [game.title, ...facts, changedAt(changed)].map(capitalised).join(" · ");
    fill(head, h("h1", {}, name), h("p", {}, line));
    view.show(followed);
  };
}
