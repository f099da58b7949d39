// Choosing a game to review, and waiting for its review. `parts/walkthrough.js` shows the result.

/** @import { Mount, Review, Study } from "../types.js" */

import { field, fill, h, select, succession } from "../dom.js";
import { announce, dialog } from "../notices.js";
import { opener } from "../parts/opener.js";
import { savedList, titleOf } from "../parts/saved.js";
import { Walkthrough } from "../parts/walkthrough.js";
import { ask, call } from "../socket.js";
import { preferences } from "../state.js";

/** Amounts of work, by about how many seconds they take for each move. */
const EFFORTS = [
  ["0.25", "Quick"],
  ["1", "Thorough"],
  ["3", "Deep"],
];

/** @type {Mount} */
export async function mount(root, [id, game], signal) {
  if (id === "game")
    return location.replace(`#/review/${await ask("study.of_game", { id: game }, signal)}`);
  if (id) return show(root, await ask("study.get", { id }, signal), signal);
  const lead = "See where a game turned, what was better, and try those moves again.";
  const head = h("header", {}, h("h1", {}, "Review"), h("p", {}, lead));
  const change = () => preferences.set({ effort: effort.value });
  const effort = select({ change }, EFFORTS, preferences.now.effort);
  const form = opener("review", signal, field("Effort", effort));
  const page = h("div", { class: "page" }, head, form);
  fill(root, page);
  page.append(
    await savedList("Your games", "game", (each) => `#/review/game/${each}`, signal),
    await savedList("Your analyses", "study", (each) => `#/review/${each}`, signal),
  );
}

/** @param {HTMLElement} root @param {Study} study @param {AbortSignal} signal */
async function show(root, study, signal) {
  const nextShowing = succession(signal);

  /** @param {string} analyst @param {number} seconds @returns {Promise<Review>} */
  function run(analyst, seconds) {
    const bar = h("progress", { "aria-label": "Moves reviewed", max: study.plies, value: 0 });
    const count = h("small", {}, "Starting…");
    const heading = h("h2", {}, `Reviewing ${titleOf(study)}`);
    fill(root, h("div", { class: "card gate" }, heading, bar, count));
    /** @param {{ done: number, total: number }} progress */
    const onUpdate = ({ done, total }) => {
      bar.value = done;
      fill(count, `${done} of ${total} moves`);
    };
    const options = { signal: nextShowing(), onUpdate, repeatable: true };
    return call("review.run", { id: study.id, analyst, seconds }, options);
  }

  /** @param {Review} review */
  function present(review) {
    const redo = () =>
      askForEffort(study, review, (...choice) =>
        run(...choice).then(present, (error) => {
          if (!signal.aborted) present(review);
          throw error;
        }),
      );
    const { stage } = new Walkthrough(study, review, redo, nextShowing());
    fill(root, h("h1", { class: "unseen" }, `Review: ${titleOf(study)}`), stage.element);
    announce("The review is ready.");
  }

  const saved = await ask("review.get", { id: study.id }, signal);
  present(saved ?? (await run(study.analysts[0].key, Number(preferences.now.effort))));
}

/** @param {Study} study @param {Review} last @param {(analyst: string, seconds: number) => unknown} onChoose */
function askForEffort(study, last, onChoose) {
  const analysts = study.analysts.map(({ key, name }) => [key, name]);
  const analyst = select({}, analysts, last.analyst);
  const effort = select({}, EFFORTS, last.seconds < 1 ? "1" : "3");
  const submit = () => onChoose(analyst.value, Number(effort.value));
  const fields = [field("Engine", analyst), field("Effort", effort)];
  const start = h("button", { class: "primary" }, "Review");
  dialog("Review again", h("form", { method: "dialog", class: "stack", submit }, fields, start));
}
