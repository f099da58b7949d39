// The form that puts a position or a record on the analysis board.

/** @import { Offer } from "../types.js" */

import { button, field, fill, h, select } from "../dom.js";
import { inBase64 } from "../files.js";
import { refusalText } from "../notices.js";
import { call } from "../socket.js";
import { app, preferences } from "../state.js";
import { upload } from "./collections.js";
import { networksButton } from "./networks.js";
import { answersOf, checkOptions, optionFields, optionsIn } from "./options.js";
import { editorAddress } from "./rules.js";

const FORMATS = "PGN, PDN, SGF, GIB, NGF, KIF, KI2, CSA or JKF";

/**
 * @param {"analyse" | "review"} screen where to go with what is opened
 * @param {AbortSignal} signal
 * @param {Node[]} settings more fields, for the screen that follows
 */
export function opener(screen, signal, ...settings) {
  const { games, defaultGame } = app.now.catalog;
  const isReview = screen === "review";
  const placeholder = isReview
    ? `Paste a game in ${FORMATS}.`
    : "Paste a FEN, an SFEN, some moves or a whole game, or leave this empty for a new board.";
  const text = h("textarea", { name: "text", rows: 6, placeholder, spellcheck: "false" });
  const fault = h("p", { class: "fault-text", role: "alert" });
  const progress = h("label", { class: "field", hidden: true });
  const setUp = button("place", "Set up a position", goToEditor);
  const fields = h("div", { class: "fields" });
  const choices = games.map(({ key, title }) => [key, title]);
  const chosen = preferences.now.lastGame ?? defaultGame;
  const choice = select({ name: "game", change: showOptions }, choices, chosen);
  /** @type {HTMLInputElement} */
  const picker = h("input", { type: "file", hidden: true, change: () => openFile(picker.files) });
  text.required = isReview;

  function showOptions() {
    const game = /** @type {Offer} */ (games.find(({ key }) => key === choice.value));
    while (fields.children.length > 1) fields.lastElementChild?.remove();
    const given = preferences.now.setups[game.key];
    const options = h("div", { class: "in-line" }, optionFields(game, given));
    fields.append(options, ...settings);
    fill(fault);
    checkOptions(game, options, fault);
    setUp.hidden = isReview || !game.canSetUp;
  }

  function chosenRules() {
    preferences.set({ lastGame: choice.value });
    return { game: choice.value, options: optionsIn(answersOf(form)) };
  }

  /**
   * One game goes on the board. Several, or an archive, are kept as a file with a list.
   * @param {File} file
   * @param {() => Promise<object>} source the same, for `study.open`
   */
  async function open(file, source) {
    const rules = chosenRules();
    fill(fault);
    try {
      const args = file.size <= app.now.catalog.uploadBytes && { ...rules, ...(await source()) };
      const opened = args && (await call("study.open", args, { signal }));
      const view = opened.ply && !isReview ? `?ply=${opened.ply}` : "";
      if (opened.id) location.hash = `#/${screen}/${opened.id}${view}`;
      else location.hash = `#/files/${await upload(file, rules, showProgress, signal)}`;
    } catch (error) {
      fill(fault, refusalText(error));
    }
    progress.hidden = true;
  }

  /** Once all is sent, there is no telling how long the rest will take. @param {number} share */
  function showProgress(share) {
    const bar = h("progress", { value: share < 1 && `${share}` });
    fill(progress, h("span", {}, share < 1 ? "Sending the file…" : "Reading the file…"), bar);
    progress.hidden = false;
  }

  /** @param {FileList | null | undefined} files */
  async function openFile(files) {
    const file = files?.[0];
    if (file) await open(file, async () => ({ file: await inBase64(file) }));
    picker.value = "";
  }

  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    return open(new File([text.value], "Pasted games"), async () => ({ text: text.value }));
  }

  function goToEditor() {
    const { game, options } = chosenRules();
    if (form.reportValidity()) location.hash = editorAddress(game, options);
  }

  /** @param {DragEvent} event */
  function drop(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") return openFile(event.dataTransfer.files);
  }

  const form = h(
    "form",
    { class: "card padded stack", submit, drop, dragover: drop },
    fill(fields, field("Game", choice)),
    field(isReview ? "Record" : "Position or record", text),
    [fault, progress],
    h("div", { class: "row" }, h("button", { class: "primary" }, isReview ? "Review" : "Analyse"), [
      button("upload", "Open a file", () => picker.click()),
      picker,
      setUp,
      networksButton("Networks"),
    ]),
    h("small", {}, `A file may hold many games in ${FORMATS}, and may be zipped.`),
  );
  showOptions();
  return form;
}
