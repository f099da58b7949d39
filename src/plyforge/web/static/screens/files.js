// One file's games, a page at a time, with search by player, event and position.

/** @import { Collection } from "../parts/collections.js" */
/** @import { Mount } from "../types.js" */

import { remember, viewed } from "../address.js";
import { button, caption, counted, field, fill, h, succession } from "../dom.js";
import { refusalText } from "../notices.js";
import { unfinishedWork } from "../parts/collections.js";
import { pager } from "../parts/pager.js";
import { editorAddress, optionsInAddress } from "../parts/rules.js";
import { ask, call } from "../socket.js";
import { app, preferences } from "../state.js";

/**
 * @typedef {object} ListedGame
 * @property {number} number
 * @property {string[]} names
 * @property {string} event
 * @property {string} date
 * @property {string} result
 * @property {number} moves
 * @property {boolean} isCut whether an illegal move ends it early
 * @property {number | null} ply where it reaches the position that was searched for
 */

/** @type {Mount} */
export async function mount(root, [id], signal) {
  const screen = new FileScreen(root, id, signal);
  const onUpdate = (/** @type {Collection} */ file) => screen.show(file);
  await call("files.follow", { id }, { signal, onUpdate, repeatable: true });
}

class FileScreen {
  /** @type {Collection | null} */
  file = null;
  /** The search that is under way, while one is. @type {AbortSignal | null} */
  searching = null;
  isStale = false;
  title = h("h1");
  facts = h("p");
  work = h("p", { class: "unfinished" });
  faults = h("details", { class: "faults", toggle: () => this.showFaults() });
  fault = h("p", { class: "fault-text", role: "alert" });
  count = h("h2", { "aria-live": "polite" });
  games = h("ul", { class: "list card games" });
  pager = pager((page) => this.turnTo(page));
  setUp = button("place", "Set up", () => this.goToEditor());

  /** @param {HTMLElement} root @param {string} id @param {AbortSignal} signal */
  constructor(root, id, signal) {
    this.id = id;
    this.nextSearch = succession(signal);
    const head = h("header", {}, this.title, this.facts);
    const found = h("section", {}, this.count, this.games, this.pager.element);
    const parts = [head, this.work, this.faults, this.makeForm(), found];
    this.faults.append(h("summary"), h("ul"));
    fill(root, h("div", { class: "page file", hidden: true }, parts));
  }

  makeForm() {
    /** @param {string} name @param {object} attributes */
    const box = (name, attributes) => {
      const input = () => {
        remember({ [name]: element.value || null, page: null });
        return this.search();
      };
      const element = h("input", { type: "search", value: viewed(name), input, ...attributes });
      return element;
    };
    const position = box("position", {
      placeholder: "Moves, a FEN or the like",
      spellcheck: "false",
    });
    return h(
      "search",
      { class: "card padded stack" },
      h(
        "div",
        { class: "fields" },
        field("Player", box("player", { maxlength: 100, placeholder: "One name, or both" })),
        field("Event", box("event", { maxlength: 100 })),
      ),
      h("div", { class: "with-button" }, field("Position", position), this.setUp),
      this.fault,
    );
  }

  /** @param {Collection} file */
  show(file) {
    const isFirst = this.file === null;
    const games = file.games.map((key) => app.now.catalog.games.find((game) => game.key === key));
    this.file = file;
    if (isFirst) preferences.set({ lastFile: file.id });
    this.title.closest(".page")?.removeAttribute("hidden");
    this.setUp.hidden = !games[0]?.canSetUp;
    fill(this.title, file.title ?? file.name);
    fill(
      this.facts,
      [...games.map((game) => game?.title), counted(file.listed, "game")]
        .filter(Boolean)
        .join(" · "),
    );
    fill(this.work, unfinishedWork(file));
    this.faults.hidden = !file.faults;
    fill(this.faults.children[0], `${counted(file.faults, "game")} could not be read in full`);
    this.isStale = true;
    if (!this.searching) return this.search();
  }

  async showFaults() {
    if (!this.faults.open) return;
    /** @type {string[]} */
    const causes = await ask("files.faults", { id: this.id });
    const more = (this.file?.faults ?? 0) - causes.length;
    const rows = [...causes, ...(more > 0 ? [`…and ${more} more.`] : [])];
    fill(
      this.faults.children[1],
      rows.map((cause) => h("li", {}, cause)),
    );
  }

  /** @param {number} page */
  async turnTo(page) {
    remember({ page: page > 1 ? page : null });
    await this.search();
    this.count.scrollIntoView({ block: "nearest" });
  }

  /** The rules that the position is of, if the screen that it came from said so. */
  get rules() {
    return { game: viewed("game"), options: optionsInAddress() };
  }

  async goToEditor() {
    const query = { id: this.id, position: viewed("position") ?? "", ...this.rules };
    const { game, options, position } = await ask("files.position", query);
    location.assign(editorAddress(game, options, { position, file: this.id }));
  }

  /** A search goes on when more games arrive, and is then made again. @returns {Promise<void>} */
  async search() {
    const signal = this.nextSearch();
    const [player, event, position] = ["player", "event", "position"].map((n) => viewed(n) ?? "");
    const page = Math.max(Math.floor(Number(viewed("page"))) || 1, 1);
    [this.searching, this.isStale] = [signal, false];
    try {
      const query = { id: this.id, player, event, position, page, ...this.rules };
      this.showGames(await ask("files.search", query, signal), page);
      fill(this.fault);
    } catch (error) {
      fill(this.fault, refusalText(error));
      this.showGames({ count: 0, pages: 0, games: [] }, 1);
    }
    this.searching = null;
    if (this.isStale) await this.search();
  }

  /** @param {{ count: number, pages: number, games: ListedGame[] }} found @param {number} page */
  showGames({ count, pages, games }, page) {
    const rows = h(
      "ul",
      {},
      games.map((game) => this.row(game)),
    );
    fill(this.count, count ? counted(count, "game") : "No game matches");
    if (rows.innerHTML !== this.games.innerHTML) fill(this.games, [...rows.children]);
    this.pager.show(page, pages);
  }

  /** @param {ListedGame} game */
  row({ number, names, event, date, result, moves, isCut, ply }) {
    const click = async () => {
      const id = await call("files.open", { id: this.id, number });
      location.assign(`#/analyse/${id}${ply === null ? "" : `?ply=${ply}`}`);
    };
    const title = names.every((name) => name === "?") ? `Game ${number}` : names.join(" – ");
    const length = counted(moves, "move") + (isCut ? ", then an illegal one" : "");
    const tag = result && h("span", { class: "tag" }, result.replace("1/2-1/2", "½-½"));
    const attributes = { type: "button", class: "quiet", "data-ply": ply, click };
    return h(
      "li",
      { value: number },
      h("button", attributes, caption(title, [event, date, length]), tag),
    );
  }
}
