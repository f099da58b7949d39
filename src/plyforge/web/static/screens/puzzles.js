// A visitor's sets of puzzles, and opening another. `parts/drill.js` drills one.

/** @import { Progress } from "../parts/drill.js" */
/** @import { Mount, Summary } from "../types.js" */

import { button, counted, fill, h } from "../dom.js";
import { inBase64 } from "../files.js";
import { refusalText } from "../notices.js";
import { cover } from "../parts/cover.js";
import { DrillScreen, fromNow } from "../parts/drill.js";
import { searchableList } from "../parts/saved.js";
import { ask, call, Refusal } from "../socket.js";
import { app, preferences } from "../state.js";

const NAME_LETTERS = 100;

/** @type {Mount} */
export async function mount(root, [id], signal) {
  if (id) return new DrillScreen(root, id, signal).show(await ask("puzzles.get", { id }, signal));
  const lead = "Find the one good move. A puzzle that you miss comes back until you know it.";
  const head = h("header", {}, h("h1", {}, "Puzzles"), h("p", {}, lead));
  const page = h("div", { class: "page" }, head, picker(signal));
  fill(root, page);
  page.append(await searchableList("Your puzzles", "saved", { kind: "puzzles" }, row, signal));
}

/** @param {Summary & { progress: Progress }} summary */
function row({ id, title, game, progress }) {
  const { done, returning, due } = progress;
  const size = progress.new + returning + done;
  const isReady = progress.new > 0 || (due !== null && due * 1000 <= Date.now());
  const later = due === null ? "Done" : `Next ${fromNow(due)}`;
  return {
    id,
    title: title ?? `${game.title} puzzles`,
    href: `#/puzzles/${id}`,
    picture: cover(game),
    details: [counted(size, "puzzle"), `${done} done`, returning > 0 && `${returning} to repeat`],
    status: { text: isReady ? "Ready" : later, isLive: isReady },
  };
}

/** @param {AbortSignal} signal */
function picker(signal) {
  const fault = h("p", { class: "fault-text", role: "alert" });
  /** @type {HTMLInputElement} */
  const input = h("input", { type: "file", hidden: true, change: () => open(input.files?.[0]) });

  /** @param {File | undefined} file */
  async function open(file) {
    if (!file) return;
    const { defaultGame, uploadBytes } = app.now.catalog;
    fill(fault);
    try {
      if (file.size > uploadBytes) {
        throw new Refusal(`a file of puzzles may have ${uploadBytes.toLocaleString("en")} bytes`);
      }
      const name = [...file.name].slice(-NAME_LETTERS).join("");
      const game = preferences.now.lastGame ?? defaultGame;
      const args = { name, game, file: await inBase64(file) };
      location.hash = `#/puzzles/${await call("puzzles.open", args, { signal })}`;
    } catch (error) {
      fill(fault, `${refusalText(error)}.`);
    }
    input.value = "";
  }

  /** @param {DragEvent} event */
  function drop(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") return open(event.dataTransfer.files[0]);
  }

  return h(
    "div",
    { class: "card padded stack", drop, dragover: drop },
    h("p", {}, "Make puzzles from the mistakes in your own games, and open the file here:"),
    h("code", { class: "command" }, "plyforge puzzles my-games/ --out puzzles.pgn"),
    fault,
    h("div", { class: "row" }, [
      button("upload", "Open a file", () => input.click(), "primary"),
      input,
      h("small", {}, "Other files of problems open too."),
    ]),
  );
}
