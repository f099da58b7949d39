// The tournaments and training runs on the server, kept up to date while they run.

/** @import { Run } from "../parts/run.js" */
/** @import { Tournament } from "../parts/tournament.js" */
/** @import { Mount, Description } from "../types.js" */

import { capitalised, caption, fill, h, icon, succession } from "../dom.js";
import { runView } from "../parts/run.js";
import { gameFilter, tournamentView } from "../parts/tournament.js";
import { call } from "../socket.js";

/** @typedef {{ key: string, kind: "tournament" | "run", name: string, changed: number, isRunning: boolean }} Heading */
/** @typedef {Heading & { game: Description, facts: string[] } & Tournament & Run} Followed one of the two, by `kind` */
/** @typedef {{ name: string, absence: string }} Absent a folder that cannot be read for now */

/** @type {Mount} */
export async function mount(root, [key], signal) {
  if (key) return detail(root, key, signal);
  await call("watch.list", {}, { signal, onUpdate: overview(root), repeatable: true });
}

/** @param {number} when seconds since 1970 */
function changedAt(when) {
  const time = new Date(1000 * when);
  return `Changed ${time.toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`;
}

/** @param {HTMLElement} root */
function overview(root) {
  const lead = h(
    "p",
    {},
    "Tournaments and training runs. Those that are running update as you look.",
  );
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
  const rows = found?.map(({ key, kind, name, changed, isRunning }) => {
    const words = caption(name, [changedAt(changed)]);
    const link = h(
      "a",
      { href: `#/watch/${key}` },
      icon(kind === "run" ? "review" : "flag"),
      words,
      h("span", { class: isRunning ? "tag live" : "tag" }, isRunning ? "Running" : "Not running"),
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
  const parts = [h("p", {}, words), h("code", { class: "command" }, command)];
  return h("div", { class: "card padded stack" }, parts);
}

/** @param {Followed} followed */
function statusOf({ kind, isRunning, isFinished }) {
  if (isRunning) return h("span", { class: "tag live" }, "Running");
  if (kind === "run") return h("span", { class: "tag" }, "Not running");
  return h(
    "span",
    { class: isFinished ? "tag" : "tag stopped" },
    isFinished ? "Finished" : "Stopped",
  );
}

/**
 * The folder may be used again for another event, even of the other kind.
 * @param {HTMLElement} root
 * @param {string} key
 * @param {AbortSignal} signal
 */
function detail(root, key, signal) {
  const [head, body] = [h("header"), h("div")];
  const nextCall = succession(signal);
  const views = { run: runView(), tournament: tournamentView(key, follow) };

  /** @param {Followed | Absent} followed */
  function onUpdate(followed) {
    if (!head.isConnected) fill(root, h("div", { class: "page wide watched" }, head, body));
    if ("absence" in followed) {
      const words = `${capitalised(followed.absence)}. This page will show what comes next there.`;
      fill(head, h("h1", {}, followed.name));
      fill(body, h("p", { class: "card padded", role: "status" }, words));
      return;
    }
    const { kind, name, game, facts, changed } = followed;
    const line = [game.title, ...facts, changedAt(changed)].map(capitalised).join(" · ");
    fill(head, h("div", { class: "row" }, h("h1", {}, name), statusOf(followed)), h("p", {}, line));
    if (!views[kind].element.isConnected) fill(body, views[kind].element);
    views[kind].show(followed);
  }

  function follow() {
    const options = { signal: nextCall(), onUpdate, repeatable: true };
    return call("watch.follow", { key, ...gameFilter() }, options);
  }

  return follow().catch((error) => {
    if (error?.name !== "AbortError") throw error; // another filter's call has replaced it
  });
}
