// Choosing a game to review, and waiting for its review. `parts/walkthrough.js` shows the result.

/** @import { Study } from "../study.js" */
/** @import { Mount, Review } from "../types.js" */

import { remember, viewed } from "../address.js";
import { capitalised, field, fill, h, select, succession } from "../dom.js";
import { announce, dialog, toast } from "../notices.js";
import { opener } from "../parts/opener.js";
import { savedList, titleOf } from "../parts/saved.js";
import { Walkthrough } from "../parts/walkthrough.js";
import { call } from "../socket.js";
import { preferences } from "../state.js";
import { FollowedStudy } from "../study.js";

/** @typedef {{ done: number, total: number | null }} Progress `total` is null while it waits its turn */
/** @typedef {{ progress: Progress | null, review: Review | null, failure: string | null }} Status */

/** Amounts of work, by about how many seconds they take for each move. */
const EFFORTS = [
  ["0.25", "Quick"],
  ["1", "Thorough"],
  ["3", "Deep"],
];

/** @type {Mount} */
export async function mount(root, [id], signal) {
  if (id) return new ReviewScreen(root, await FollowedStudy.open(id, signal), signal).follow();
  const lead = "See where a game turned, what was better, and try those moves again.";
  const head = h("header", {}, h("h1", {}, "Review"), h("p", {}, lead));
  const change = () => preferences.set({ effort: effort.value });
  const effort = select({ change }, EFFORTS, preferences.now.effort);
  const form = opener("review", signal, field("Effort", effort));
  const page = h("div", { class: "page" }, head, form);
  fill(root, page);
  page.append(
    await savedList("Your games", "game", (each) => `#/review/${each}`, signal),
    await savedList("Your analyses", "study", (each) => `#/review/${each}`, signal),
  );
}

/** @param {Study} study @param {string} analyst @param {string} effort */
function effortForm({ id, analysts }, analyst, effort) {
  const choices = analysts.map(({ key, name }) => [key, name]);
  const [engine, work] = [select({}, choices, analyst), select({}, EFFORTS, effort)];
  const submit = () => call("review.start", { id, analyst: engine.value, seconds: +work.value });
  const fields = [field("Engine", engine), field("Effort", work)];
  const start = h("button", { class: "primary" }, "Review");
  return h("form", { method: "dialog", class: "stack", submit }, fields, start);
}

/** The review runs on the server, and this only shows how it stands. */
class ReviewScreen {
  bar = h("progress", { "aria-label": "Moves reviewed" });
  count = h("small");

  /** @param {HTMLElement} root @param {FollowedStudy} followed @param {AbortSignal} signal */
  constructor(root, followed, signal) {
    this.root = root;
    this.followed = followed;
    this.signal = signal;
    this.nextShowing = succession(signal);
    /** A review starts by itself only on arrival, and not on the reload of a page that has none. */
    this.mayStart = !viewed("stopped");
  }

  get study() {
    return this.followed.now.study;
  }

  follow() {
    const options = { signal: this.signal, repeatable: true };
    const onUpdate = (/** @type {Status} */ status) => this.show(status);
    return call("review.follow", { id: this.study.id }, { ...options, onUpdate });
  }

  /** @param {Status} status */
  show({ progress, review, failure }) {
    const isIdle = !progress && !review;
    const starts = isIdle && this.mayStart && !failure;
    this.mayStart = false;
    remember({ stopped: isIdle && !starts });
    if (progress) this.showProgress(progress);
    else if (review) this.showReview(review, failure);
    else if (starts) this.start();
    else this.showForm(failure);
  }

  start() {
    const { id, analysts } = this.study;
    const args = { id, analyst: analysts[0].key, seconds: Number(preferences.now.effort) };
    call("review.start", args).catch((error) => this.showForm(error.message));
  }

  /** @param {Progress} progress */
  showProgress({ done, total }) {
    Object.assign(this.bar, { max: total ?? 1, value: done });
    fill(this.count, total === null ? "Waiting for its turn…" : `${done} of ${total} moves`);
    if (this.bar.isConnected) return;
    const click = () => call("review.cancel", { id: this.study.id });
    const advice = h("p", {}, "It goes on if you leave this page.");
    const cancel = h("button", { type: "button", click }, "Cancel");
    this.showGate(`Reviewing ${titleOf(this.study)}`, this.bar, this.count, advice, cancel);
  }

  /** @param {string | null} failure */
  showForm(failure) {
    const { id, analysts } = this.study;
    const cause = failure ? `${capitalised(failure)}.` : "This game has no review.";
    this.showGate(
      `Review ${titleOf(this.study)}`,
      h("p", { class: failure && "fault-text", role: "status" }, cause),
      effortForm(this.study, analysts[0].key, preferences.now.effort),
      h("a", { href: `#/analyse/${id}` }, "Analyse it"),
    );
  }

  /** @param {string} title @param {Node[]} contents */
  showGate(title, ...contents) {
    this.nextShowing();
    fill(this.root, h("div", { class: "card gate" }, h("h1", {}, title), contents));
  }

  /** @param {Review} review @param {string | null} failure that of a later one */
  showReview(review, failure) {
    const effort = review.seconds < 1 ? "1" : "3";
    const redo = () => dialog("Review again", effortForm(this.study, review.analyst, effort));
    const { stage } = new Walkthrough(this.followed, review, redo, this.nextShowing());
    const heading = h("h1", { class: "unseen" }, `Review: ${titleOf(this.study)}`);
    fill(this.root, heading, stage.element);
    if (failure) toast(failure, "fault");
    else announce("The review is ready.");
  }
}
