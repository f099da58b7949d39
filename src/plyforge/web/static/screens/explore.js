// A small search of one position, unfolded step by step beside the board.

/** @import { SearchAnimation } from "../parts/searchtree.js" */
/** @import { Study } from "../study.js" */
/** @import { Mount, Position } from "../types.js" */

import { field, fill, h, icon, SWITCH, select, shortcuts, succession } from "../dom.js";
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
const LEGEND =
  "▲ maximises and ▼ minimises. ≥ and ≤ are bounds, α and β the window. Violet is a proof.";

/** @type {Mount} */
export async function mount(root, [id, given], signal) {
  const node = Number(given) || 0;
  const [study, position] = await Promise.all([
    ask("study.get", { id }, signal),
    ask("study.position", { id, node }, signal),
  ]);
  const explorer = new Explorer(study, node, position, signal);
  fill(root, explorer.element);
  await explorer.search();
}

/** @param {number[]} numbers */
const choices = (numbers) => numbers.map((number) => [`${number}`, `${number}`]);

class Explorer {
  state = new Store({
    animation: /** @type {SearchAnimation | null} */ (null),
    step: 0,
    /** A node that was clicked, which is looked at instead of the step's own. */
    picked: /** @type {number | null} */ (null),
    isPlaying: false,
    fault: "",
  });

  /** @param {Study} study @param {number} node @param {Position} position @param {AbortSignal} signal */
  constructor(study, node, position, signal) {
    this.place = { id: study.id, node };
    this.nextSearch = succession(signal);
    this.nextBoard = succession(signal);
    this.stage = new Stage(study.game, {}, signal);
    this.stage.show(position.scene, "view");
    this.tree = new SearchTree((picked) => this.state.set({ picked, isPlaying: false }));
    this.form = this.makeForm(position.scene.moves.length > WIDE_GAME_MOVES ? 2 : 3);
    fill(this.stage.panel, this.makeControls(signal));
    const back = h("a", { href: `#/analyse/${study.id}/${node}` }, "Back to the analysis");
    const title = h("p", { class: "facts", role: "status" });
    const treeCard = h("section", { class: "tree-card card" }, this.form, title, this.tree.element);
    treeCard.append(h("small", {}, LEGEND));
    const head = h("header", { class: "row" }, h("h1", {}, "The search tree"), back);
    this.element = h("div", { class: "explorer" }, head, this.stage.element, treeCard);
    this.state.watch(["animation", "fault"], ({ animation, fault }) => {
      fill(title, fault || (animation?.title ?? "Searching…"));
    });
    this.state.watch(["animation", "step", "picked"], () => this.show());
  }

  async search() {
    const answers = new FormData(this.form);
    const kind = answers.get("search");
    const switches = Object.keys(SWITCHES).map((name) => [name, answers.has(name)]);
    const args =
      kind === "mcts"
        ? { simulations: Number(answers.get("simulations")) }
        : { depth: Number(answers.get("depth")), ...Object.fromEntries(switches) };
    this.form.dataset.search = `${kind}`;
    this.state.set({ animation: null, step: 0, picked: null, isPlaying: false, fault: "" });
    try {
      const animation = await ask(`explore.${kind}`, { ...this.place, ...args }, this.nextSearch());
      this.state.set({ animation });
    } catch (error) {
      this.state.set({ fault: `${refusalText(error)}.` });
    }
  }

  async show() {
    const { animation, step, picked } = this.state.now;
    const node = picked ?? animation?.steps[step].at ?? 0;
    this.tree.show(animation, step, node);
    const args = { ...this.place, moves: this.tree.movesTo(node) };
    /** @type {Position} */
    const position = await ask("study.position", args, this.nextBoard());
    this.stage.show(position.scene, "view");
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
      const input = h("input", { ...SWITCH, name, checked: true });
      return h("label", { class: "row" }, input, label);
    });
    const depths = select({ name: "depth" }, choices([1, 2, 3, 4, 5, 6, 7, 8, 9]), `${depth}`);
    const counts = select({ name: "simulations" }, choices([30, 100, 300, 1000]), "100");
    return h(
      "form",
      { class: "row", change: () => this.search() },
      field("Search", select({ name: "search" }, searches)),
      h("div", { class: "row of-alphabeta" }, field("Depth", depths), switches),
      h("div", { class: "row of-mcts" }, field("Simulations", counts)),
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
    let timer = 0;
    this.state.watch(["animation", "step", "isPlaying"], ({ animation, step, isPlaying }) => {
      const length = animation?.steps.length ?? 0;
      Object.assign(slider, { max: Math.max(length - 1, 0), value: step, disabled: !animation });
      fill(play, isPlaying ? [icon("pause"), "Pause"] : [icon("play"), "Play"]);
      fill(count, animation && `Step ${step + 1} of ${length}`);
      words.ariaLive = isPlaying ? "off" : "polite";
      fill(words, animation?.steps[step].words);
      clearTimeout(timer);
      const pause = Math.max(STEP_MS.least, Math.min(ANIMATION_MS / length, STEP_MS.most));
      if (isPlaying) timer = window.setTimeout(() => this.goTo(step + 1, true), pause);
    });
    signal.addEventListener("abort", () => clearTimeout(timer));
    shortcuts({ p: () => this.playOrPause() }, signal);
    const player = h("div", { class: "player" }, play, slider, count);
    return [this.stage.stepper(go, signal), player, words];
  }
}
