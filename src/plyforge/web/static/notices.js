// Telling the visitor things: refusals, delays, questions, and moves for a screen reader.

import { capitalised, fill, h, iconButton } from "./dom.js";
import { Refusal } from "./socket.js";
import { app } from "./state.js";

const TOAST_MS = 7000;
const ANNOUNCEMENTS_KEPT = 4;

/** @param {string} id */
const region = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} text */
export function announce(text) {
  if (!text) return;
  const log = region("announcer");
  log.append(h("p", {}, text));
  while (log.children.length > ANNOUNCEMENTS_KEPT) log.firstElementChild?.remove();
}

/** @param {string} text @param {"note" | "fault"} [kind] */
export function toast(text, kind = "note") {
  const dismiss = iconButton("close", "Dismiss", () => note.remove());
  const note = h("div", { class: `notice ${kind}` }, h("span", {}, capitalised(text)), dismiss);
  region("toasts").append(note);
  setTimeout(() => note.remove(), TOAST_MS);
}

/**
 * The words of a refusal. Any other error is thrown on.
 * @param {unknown} error
 */
export function refusalText(error) {
  if (error instanceof Refusal) return capitalised(error.message);
  throw error;
}

/** Show any refusal that nothing has caught, and any wait for the server. */
export function showNotices() {
  addEventListener("unhandledrejection", (event) => {
    const isRefusal = event.reason instanceof Refusal;
    if (isRefusal) toast(event.reason.message, "fault");
    if (isRefusal || event.reason?.name === "AbortError") event.preventDefault();
  });
  const seconds = h("span", { class: "seconds", "aria-hidden": "true" });
  const count = () => {
    const since = app.now.delay?.since;
    if (since) fill(seconds, `${Math.round((performance.now() - since) / 1000)} s`);
  };
  setInterval(count, 500);
  app.watch(["outage", "delay"], ({ outage, delay }) => {
    count();
    const once = delay?.compiling && h("small", {}, "This happens only once.");
    const cause = delay?.compiling ?? "Working";
    const wait = delay && [h("span", {}, `${cause}… `, once), seconds, h("progress")];
    const notice = outage
      ? h("div", { class: "notice fault" }, outage)
      : wait && h("div", { class: "notice wait" }, wait);
    fill(region("progress"), notice);
  });
}

/**
 * Show a modal dialog, which is gone once it has closed.
 * @param {string} title
 * @param {Node[]} contents
 */
export function dialog(title, ...contents) {
  const close = iconButton("close", "Close", () => box.close());
  const head = h("header", {}, h("h2", {}, title), close);
  /** @type {HTMLDialogElement} */
  const box = h("dialog", { "aria-label": title, close: () => box.remove() }, head, contents);
  addEventListener("hashchange", () => box.close(), { once: true });
  document.body.append(box);
  box.showModal();
  return box;
}

/**
 * @param {string} question
 * @param {string} yes
 * @returns {Promise<boolean>}
 */
export function confirm(question, yes) {
  const answers = h(
    "form",
    { method: "dialog", class: "row end" },
    h("button", { autofocus: true }, "Cancel"),
    h("button", { class: "danger", value: "yes" }, yes),
  );
  const box = dialog(question, answers);
  return new Promise((resolve) => {
    box.addEventListener("close", () => resolve(box.returnValue === "yes"));
  });
}
