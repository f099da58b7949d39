// A small search of one position, unfolded step by step beside the board.

/** @import { SearchAnimation, Selection } from "../parts/searchtree.js" */
/** @import { Study } from "../study.js" */
/** @import { Mount, Position } from "../types.js" */

import { remember, viewed } from "../address.js";
import { button, field, fill, h, icon, SWITCH, select, shortcuts, succession } from "../dom.js";
import { refusalText } from "../notices.js";
import { SearchTree } from "../parts/searchtree.js";
import { Stage } from "../parts/stage.js";
import { ask } from "../socket.js";
import { Store } from "../state.js";

/** An animation plays in about this long, unless that would be too fast or too slow to follow. */
const ANIMATION_MS = 60_000;
const STEP_MS = { least: 120, most: 900 };
const WIDE_GAME_MOVES = 16;
const SWITCHES = { pruning: "Pruning", ordering: "Move ordering", table: "Table" };
const DEPTHS = [1, 2, 3, 4, 5, 6, 7, 8, 9];
const SIMULATIONS = [30, 100, 300, 1000];

/** @type {Mount} */
export async function mount(root, [id, given], signal) {
  const node = Number(given) || 0;
  const [study, position] = await Promise.all([
    ask("study.get", { id }, signal),
    ask("study.position", { id, node }, signal),
  ]);
  const explorer = new Explorer(study, node, position, signal);
  fill(root, explorer.element);
  await explorer.search(Number(viewed("step")) || 0, Number(viewed("node") ?? Number.NaN));
}

/** A menu of numbers, which the address remembers. @param {string} name @param {number[]} numbers @param {number} usual */
function numberMenu(name, numbers, usual) {
  const choices = numbers.map((number) => [`${number}`, `${number}`]);
  const chosen = numbers.find((number) => number === Number(viewed(name))) ?? usual;
  return select({ name }, choices, `${chosen}`);
}

/** @param {string[]} sides @param {boolean} isMonteCarlo */
function legend([highest, lowest], isMonteCarlo) {
  if (isMonteCarlo)
    return `▲ ${highest} is to move, and ▼ ${lowest}. A bar is a share of the visits.`;
  return (
    `▲ ${highest} maximises, and is already sure of α. ▼ ${lowest} minimises, and is sure of β. ` +
    "≥ and ≤ are bounds. A number is an evaluation, and a word a proven result."
  );
}

/** The terms of the leading moves at one choice. @param {Selection} selection */
function termsTable({ side, place, visits, moves }) {
  const names = ["Move", "Visits", "Win rate", "Exploration", "Sum"];
  const head = names.map((name) => h("th", { scope: "col" }, name));
  const rows = moves.map(({ label, visits: own, winRate, exploration, sum }) => {
    const figures = [own, winRate, exploration, sum].map((figure) => h("td", {}, figure));
    return h("tr", {}, h("th", { scope: "row" }, label), figures);
  });
  const caption = h("caption", {}, `${side}'s leading moves ${place}, of ${visits} visits`);
  const parts = [caption, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows)];
  return h("table", { class: "terms" }, parts);
}

class Explorer {
  state = new Store({
    animation: /** @type {SearchAnimation | null} */ (null),
    step: 0,
    /** A node that was clicked, which is looked at instead of the step's own. */
    picked: /** @type {number | null} */ (null),
    isPlaying: false,
    fault: "",
  });
  /** The work that each set of switches took, at the depth that is chosen. @type {Map<string, string>} */
  works = new Map();
  /** The moves to the node that is looked at. @type {string[]} */
  line = [];
  isFetching = false;
  /** That of Monte Carlo's random games. */
  seed = Number.parseInt(viewed("seed") ?? "", 10) || 0;

  /** @param {Study} study @param {number} node @param {Position} position @param {AbortSignal} signal */
  constructor(study, node, position, signal) {
    this.place = { id: study.id, node };
    this.nextSearch = succession(signal);
    this.signal = signal;
    this.stage = new Stage(study.game, {}, signal);
    this.stage.show(position.scene, "view");
    const pause = () => this.state.set({ isPlaying: false });
    this.tree = new SearchTree((picked) => this.state.set({ picked, isPlaying: false }), pause);
    this.form = this.makeForm(position.scene.moves.length > WIDE_GAME_MOVES ? 2 : 3);
    fill(this.stage.panel, this.makeControls(signal));
    const back = h("a", { href: `#/analyse/${study.id}/${node}` }, "Back to the analysis");
    const title = h("p", { class: "facts", role: "status" });
    const [works, key] = [h("ul", { class: "works", "aria-label": "Work compared" }), h("small")];
    const parts = [this.form, title, works, this.tree.element, key];
    const treeCard = h("section", { class: "tree-card card" }, parts);
    const head = h("header", { class: "row" }, h("h1", {}, "The search tree"), back);
    this.element = h("div", { class: "explorer" }, head, this.stage.element, treeCard);
    this.state.watch(["animation", "fault"], ({ animation, fault }) => {
      fill(title, fault || (animation?.title ?? "Searching…"));
      fill(key, animation && legend(animation.sides, this.isMonteCarlo));
      const rows = [...this.works].map(([used, work]) =>
        h("li", {}, `${used}: `, h("b", {}, work)),
      );
      fill(works, rows.length > 1 && !this.isMonteCarlo && rows);
    });
    this.state.watch(["animation", "step", "picked"], () => this.show());
    // Browsers limit how often the address may change, so it waits while the search plays.
    this.state.watch(["animation", "step", "picked", "isPlaying"], (now) => {
      if (now.animation && !now.isPlaying) remember({ step: now.step || null, node: now.picked });
    });
  }

  get isMonteCarlo() {
    return this.form.dataset.search === "mcts";
  }

  /** The arguments of the search that the form asks for. They are put in the address too. */
  readForm() {
    const answers = new FormData(this.form);
    const [depth, simulations] = ["depth", "simulations"].map((name) => Number(answers.get(name)));
    const switches = Object.keys(SWITCHES).map((name) => [name, answers.has(name)]);
    this.form.dataset.search = `${answers.get("search")}`;
    remember({ search: this.form.dataset.search, depth, simulations, seed: this.seed || null });
    remember(Object.fromEntries(switches.map(([name, isOn]) => [name, isOn ? null : "off"])));
    if (this.isMonteCarlo) return { simulations, seed: this.seed };
    return { depth, ...Object.fromEntries(switches) };
  }

  /** @param {number} [step] at which to open @param {number} [node] to pick there */
  async search(step = 0, node = Number.NaN) {
    const args = this.readForm();
    this.state.set({ animation: null, step: 0, picked: null, isPlaying: false, fault: "" });
    try {
      const op = `explore.${this.form.dataset.search}`;
      /** @type {SearchAnimation} */
      const animation = await ask(op, { ...this.place, ...args }, this.nextSearch());
      const used = Object.entries(SWITCHES).flatMap(([name, label]) => (args[name] ? label : []));
      if (!this.isMonteCarlo) this.works.set(used.join(" + ") || "Plain minimax", animation.work);
      const reached = animation.steps[step] ? step : 0;
      const isSeen = animation.steps.slice(0, reached + 1).some(({ changes }) => node in changes);
      this.state.set({ animation, step: reached, picked: isSeen ? node : null });
    } catch (error) {
      this.state.set({ fault: `${refusalText(error)}.` });
    }
  }

  show() {
    const { animation, step, picked } = this.state.now;
    const node = picked ?? animation?.steps[step].at ?? 0;
    this.tree.show(animation, step, node);
    this.line = this.tree.movesTo(node);
    if (!this.isFetching) this.showBoard();
  }

  /** One position is fetched at a time, so the board follows even if steps outrun the server. */
  async showBoard() {
    const moves = this.line;
    this.isFetching = true;
    try {
      /** @type {Position} */
      const position = await ask("study.position", { ...this.place, moves }, this.signal);
      this.stage.show(position.scene, "view");
    } finally {
      this.isFetching = false;
    }
    if (moves !== this.line) await this.showBoard();
  }

  /** @param {number} wanted */
  goTo(wanted, playsOn = false) {
    const last = (this.state.now.animation?.steps.length ?? 1) - 1;
    const step = Math.max(0, Math.min(wanted, last));
    this.state.set({ step, picked: null, isPlaying: playsOn && step < last });
  }

  playOrPause() {
    const { animation, step, isPlaying } = this.state.now;
    this.goTo(step + 1 === animation?.steps.length ? 0 : step, !isPlaying);
  }

  /** @param {number} depth */
  makeForm(depth) {
    const searches = [
      ["alphabeta", "Alpha-beta"],
      ["mcts", "Monte Carlo"],
    ];
    const switches = Object.entries(SWITCHES).map(([name, label]) => {
      const input = h("input", { ...SWITCH, name, checked: viewed(name) !== "off" });
      return h("label", { class: "row" }, input, label);
    });
    const depths = numberMenu("depth", DEPTHS, depth);
    depths.addEventListener("change", () => this.works.clear());
    const counts = numberMenu("simulations", SIMULATIONS, 100);
    const again = button("retry", "New random games", () => {
      this.seed += 1;
      return this.search();
    });
    return h(
      "form",
      { class: "row", change: () => this.search() },
      field("Search", select({ name: "search" }, searches, viewed("search") ?? "")),
      h("div", { class: "row of-alphabeta" }, field("Depth", depths), switches),
      h("div", { class: "row of-mcts" }, field("Simulations", counts), again),
    );
  }

  /** @param {AbortSignal} signal */
  makeControls(signal) {
    const by = (/** @type {number} */ steps) => () => this.goTo(this.state.now.step + steps);
    const go = { start: by(-Infinity), back: by(-1), forward: by(1), end: by(Infinity) };
    /** @type {() => void} */
    const input = () => this.goTo(slider.valueAsNumber);
    const slider = h("input", { type: "range", "aria-label": "Step", min: 0, input });
    const play = h("button", { type: "button", class: "primary", click: () => this.playOrPause() });
    const [count, words] = [h("small"), h("p", { class: "narration" })];
    const terms = h("div");
    let timer = 0;
    // A click on something that is replaced before the button comes up would be lost.
    this.state.watch(["isPlaying"], ({ isPlaying }) => {
      fill(play, isPlaying ? [icon("pause"), "Pause"] : [icon("play"), "Play"]);
    });
    this.state.watch(["animation", "step", "isPlaying"], ({ animation, step, isPlaying }) => {
      const length = animation?.steps.length ?? 0;
      Object.assign(slider, { max: Math.max(length - 1, 0), value: step, disabled: !animation });
      fill(count, animation && `Step ${step + 1} of ${length}`);
      words.ariaLive = isPlaying ? "off" : "polite";
      fill(words, animation?.steps[step].words);
      fill(terms, animation?.steps[step].selections?.map(termsTable));
      clearTimeout(timer);
      const pause = Math.max(STEP_MS.least, Math.min(ANIMATION_MS / length, STEP_MS.most));
      if (isPlaying) timer = window.setTimeout(() => this.goTo(step + 1, true), pause);
    });
    signal.addEventListener("abort", () => clearTimeout(timer));
    shortcuts({ p: () => this.playOrPause() }, signal);
    const player = h("div", { class: "player" }, play, slider, count);
    const commentary = h("div", { class: "commentary", tabindex: 0 }, words, terms);
    return [this.stage.stepper(go, signal), player, commentary];
  }
}
