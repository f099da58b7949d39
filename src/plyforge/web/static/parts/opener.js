// The form that puts a position or a record on the analysis board.

/** @import { Offer } from "../types.js" */

import { button, caption, field, fill, h, select } from "../dom.js";
import { inBase64, requireSize } from "../files.js";
import { dialog, refusalText } from "../notices.js";
import { call } from "../socket.js";
import { app, preferences } from "../state.js";
import { answersOf, optionFields, optionsIn } from "./options.js";

const FORMATS = "PGN, PDN, SGF, GIB, NGF, KIF, KI2, CSA or JKF";

/**
 * Ask which of a file's games is wanted.
 * @param {{ games: { names: string[], about: string[] }[], isCut: boolean }} found
 * @param {(number: number) => unknown} onChoose
 */
function chooseGame({ games, isCut }, onChoose) {
  const rows = games.map(({ names, about }, number) => {
    const click = () => {
      box.close();
      return onChoose(number);
    };
    const text = caption(names.join(" – "), about);
    return h("li", {}, h("button", { type: "button", class: "quiet", click }, text));
  });
  const title = `Choose one of ${isCut ? "the first " : ""}${games.length} games`;
  const box = dialog(title, h("ul", { class: "list" }, rows));
}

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
    fields.append(...optionFields(game, preferences.now.setups[game.key]), ...settings);
  }

  /** @param {() => Promise<object>} source @param {number} [number] @returns {Promise<void>} */
  async function open(source, number) {
    const args = { game: choice.value, options: optionsIn(answersOf(form)), number };
    preferences.set({ lastGame: choice.value });
    fill(fault);
    try {
      const given = await source();
      const found = await call("study.open", { ...args, ...given }, { signal });
      if (found.games) return chooseGame(found, (index) => open(async () => given, index));
      location.hash = `#/${screen}/${found.id}`;
    } catch (error) {
      fill(fault, refusalText(error));
    }
  }

  /** @param {FileList | null | undefined} files */
  async function openFile(files) {
    const file = files?.[0];
    if (file) await open(async () => ({ file: await inBase64(file) }));
    picker.value = "";
  }

  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    return open(async () => {
      requireSize(new Blob([text.value]));
      return { text: text.value };
    });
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
    fault,
    h(
      "div",
      { class: "row" },
      h("button", { class: "primary" }, isReview ? "Review" : "Analyse"),
      [button("upload", "Open a file", () => picker.click()), picker],
      h("small", {}, FORMATS),
    ),
  );
  showOptions();
  return form;
}
