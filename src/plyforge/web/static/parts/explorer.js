// The opening explorer: the moves that the games of a visitor's file play from a position.

/** @import { Description, Value } from "../types.js" */
/** @import { Collection } from "./collections.js" */

import { counted, fill, h, select, succession } from "../dom.js";
import { refusalText } from "../notices.js";
import { ask, call } from "../socket.js";
import { preferences } from "../state.js";
import { searchAddress, unfinishedWork } from "./collections.js";

/** `results` are the first side's wins, the draws and the second's wins.
 * @typedef {{ move: string, label: string, games: number, results: number[] }} PlayedMove */

/** A share of the bar that is smaller than this has no room for its number. */
const LEAST_LABELLED = 0.17;

/** It is hidden unless the visitor has a file of this game. */
export class OpeningExplorer {
  /** @type {Collection | null} */
  #file = null;
  /** @type {string | null} */
  #position = null;
  #isAsking = false;
  #isStale = false;
  #chooser = h("div", { class: "row" });
  #games = h("a");
  #table = h("table");
  #note = h("small");
  element = h("details", { class: "file-moves", hidden: true });

  /**
   * @param {Description} game
   * @param {Record<string, Value>} options
   * @param {(move: string) => unknown} play
   * @param {AbortSignal} signal
   */
  constructor(game, options, play, signal) {
    this.game = game;
    this.options = options;
    this.play = play;
    this.signal = signal;
    this.nextFile = succession(signal);
    const summary = h("summary", {}, "Moves in your file");
    fill(
      this.element,
      summary,
      this.#chooser,
      h("div", { class: "rows" }, this.#note, this.#table),
    );
    this.element.open = preferences.now.explorerOpen;
    this.element.addEventListener("toggle", () => {
      preferences.set({ explorerOpen: this.element.open });
      return this.#refresh();
    });
    ask("files.list", {}, signal).then((files) => this.#offer(files));
  }

  /** @param {string | null} position its text */
  examine(position) {
    this.#position = position;
    this.#table.inert = true;
    return this.#refresh();
  }

  /** The file that was last looked at is chosen, if it has this game. @param {Collection[]} all */
  #offer(all) {
    const files = all.filter(({ games }) => games.includes(this.game.key));
    const chosen = files.find(({ id }) => id === preferences.now.lastFile) ?? files[0];
    if (!chosen) return;
    const choices = files.map(({ id, name, title }) => [id, title ?? name]);
    const change = () => {
      preferences.set({ lastFile: file.value });
      return this.#follow(file.value);
    };
    const file = select({ "aria-label": "File", change }, choices, chosen.id);
    fill(this.#chooser, file, this.#games);
    this.element.hidden = false;
    return this.#follow(chosen.id);
  }

  /** @param {string} id */
  async #follow(id) {
    const onUpdate = (/** @type {Collection} */ file) => {
      this.#file = file;
      return this.#refresh();
    };
    try {
      await call("files.follow", { id }, { signal: this.nextFile(), onUpdate, repeatable: true });
    } catch (error) {
      fill(this.#note, `${refusalText(error)}.`);
    }
  }

  /** One question at a time is asked, and the latest is never left out. @returns {Promise<void>} */
  async #refresh() {
    const [file, position] = [this.#file, this.#position];
    this.#isStale = this.#isAsking;
    if (this.#isAsking || !this.element.open || !file || position === null) return;
    this.#isAsking = true;
    try {
      const query = { id: file.id, game: this.game.key, options: this.options, position };
      const found = await ask("files.moves", query, this.signal);
      if (position === this.#position) this.#show(file, position, found);
    } catch (error) {
      fill(this.#note, `${refusalText(error)}.`);
    }
    this.#isAsking = false;
    if (this.#isStale) await this.#refresh();
  }

  /** @param {Collection} file @param {string} position @param {{ games: number, moves: PlayedMove[] }} found */
  #show(file, position, { games, moves }) {
    const [first, second] = this.game.sides;
    const heads = ["Move", "Games", `${first} · draw · ${second}`];
    const head = h(
      "tr",
      {},
      heads.map((text) => h("th", { scope: "col" }, text)),
    );
    const body = h(
      "tbody",
      {},
      moves.map((move) => this.#row(move)),
    );
    fill(this.#table, moves.length > 0 && [h("thead", {}, head), body]);
    this.#table.inert = false;
    this.#games.href = searchAddress(file.id, this.game.key, this.options, position);
    this.#games.hidden = !games;
    fill(this.#games, counted(games, "game"));
    const silence = games ? "No game goes on from here." : "No game reaches this position.";
    fill(this.#note, unfinishedWork(file) ?? (!moves.length && silence));
  }

  /** @param {PlayedMove} played */
  #row({ move, label, games, results }) {
    const click = () => this.play(move);
    const known = results[0] + results[1] + results[2];
    const [first, second] = this.game.sides;
    const words = `${first} won ${results[0]}, ${results[1]} drawn, ${second} won ${results[2]}`;
    const parts = results.map((count) => {
      const share = count / known;
      const part = h("span", {}, share >= LEAST_LABELLED && `${Math.round(100 * share)}%`);
      part.style.flexGrow = `${count}`;
      return part;
    });
    const bar = h(
      "div",
      { class: "results", role: "img", "aria-label": words, title: words },
      parts,
    );
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, h("button", { type: "button", class: "quiet", click }, label)),
      h("td", {}, games.toLocaleString("en")),
      h("td", {}, known ? bar : h("small", {}, "No result given")),
    );
  }
}
