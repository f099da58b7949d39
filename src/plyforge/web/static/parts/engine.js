// Live analysis of the position on the board: its score, its best lines and the overlays.

/** @import { Overlays, Side } from "../board/types.js" */
/** @import { Analysis, Description, Line, Position } from "../types.js" */
/** @import { Study } from "../study.js" */
/** @import { Stage } from "./stage.js" */

import { remember, viewed } from "../address.js";
import { fill, h, iconButton, SWITCH, select, shortcuts, succession } from "../dom.js";
import { compact, firstsChance, firstsLead, percent, scoreChip, signed } from "../score.js";
import { ask, call } from "../socket.js";
import { preferences, Store } from "../state.js";
import { EvalBar } from "./evalbar.js";

/** @typedef {{ rank: number, length: number }} Pointer a move in one of the lines */

const LAYERS = { candidates: "Best moves", ownership: "Territory", policy: "Policy" };

/** @param {Position} position */
const hasChoice = ({ outcome, scene }) => !outcome && !scene.dice?.isDue;

/**
 * How a line is labelled on the board. Material is from the first side's point of view, as
 * everywhere, and the rest is from the mover's.
 * @param {Line} line
 * @param {Side} mover
 * @param {Description} game
 */
function candidate({ move, score, visits }, mover, game) {
  const unit = score.points === undefined ? null : game.scoreUnit;
  const material = firstsLead(score, mover);
  const forecast = unit === "material" ? signed(material, 1) : percent((1 + score.value) / 2);
  const lead = unit === "points" && signed(score.points ?? 0, 1);
  const note = lead || (visits ? compact(visits) : undefined);
  return { move, label: score.result ?? forecast, note, proven: score.proven };
}

/** @param {Analysis} analysis @param {Side} mover @param {Description} game @returns {Overlays} */
function overlaysOf({ lines, policy, ownership, dead, ladders }, mover, game) {
  const isOn = (/** @type {string} */ layer) => preferences.now.layers.includes(layer);
  return {
    ...(isOn("candidates") && { candidates: lines.map((line) => candidate(line, mover, game)) }),
    ...(isOn("ownership") && { ownership, dead, ladders }),
    ...(isOn("policy") && { policy }),
  };
}

/**
 * A row's elements stay, because a click is lost if its target goes between press and release.
 * @param {HTMLElement} row
 * @param {Node | null | undefined} chip
 * @param {string[]} labels
 */
function showLine(row, chip, labels) {
  while (row.children.length <= labels.length) {
    row.append(h("span", { "data-length": row.children.length || null }));
  }
  for (const [place, part] of [...row.children].entries()) {
    if (place) part.textContent = place <= labels.length ? `${labels[place - 1]} ` : "";
    else fill(part, chip);
  }
}

export class EnginePanel {
  state = new Store({
    at: /** @type {{ node: number, position: Position } | null} */ (null),
    analysis: /** @type {Analysis | null} */ (null),
    isSearching: false,
    pointer: /** @type {Pointer | null} */ (null),
    /** What is on the board while the mouse is on a line. */
    preview: /** @type {Position | null} */ (null),
  });

  /**
   * @param {Study} study
   * @param {Stage} stage
   * @param {(moves: string[]) => unknown} onPlay
   * @param {AbortSignal} signal
   */
  constructor(study, stage, onPlay, signal) {
    this.study = study;
    this.stage = stage;
    this.onPlay = onPlay;
    this.signal = signal;
    this.nextSearch = succession(signal);
    this.nextPreview = succession(signal);
    this.previewed = "";
    const analysts = study.analysts.map(({ key, name }) => [key, name]);
    const change = () => {
      remember({ engine: this.analyst.value });
      return this.search();
    };
    /** @type {HTMLSelectElement} */
    this.analyst = select({ "aria-label": "Engine", change }, analysts, viewed("engine") ?? "");
    this.element = h(
      "div",
      { class: "engine" },
      this.makeHead(),
      this.makeLines(),
      this.makeSettings(),
    );
    const bar = new EvalBar(stage);
    this.state.watch(["analysis", "at", "preview"], () => this.showOnBoard(bar));
    preferences.watch(["layers"], () => this.showOnBoard(bar), signal);
    preferences.watch(["engineOn", "lines"], () => this.search(), signal);
    // Nobody is looking at a hidden tab, so its search would only slow the others.
    document.addEventListener("visibilitychange", () => this.search(), { signal });
    const playBest = () =>
      this.state.now.analysis && onPlay([this.state.now.analysis.lines[0].move]);
    const toggle = () => preferences.set({ engineOn: !preferences.now.engineOn });
    shortcuts({ e: toggle, n: playBest }, signal);
  }

  /** @param {number} node @param {Position} position */
  examine(node, position) {
    this.nextPreview();
    this.previewed = "";
    this.state.set({ at: { node, position }, analysis: null, pointer: null, preview: null });
    return this.search();
  }

  /** @param {Pointer | null} pointer */
  movesAt(pointer) {
    const line = pointer && this.state.now.analysis?.lines[pointer.rank];
    return line?.pv.slice(0, pointer?.length) ?? [];
  }

  /** Show the line that is under the mouse, even as it changes. */
  async preview() {
    const moves = this.movesAt(this.state.now.pointer);
    if (`${moves}` === this.previewed) return;
    this.previewed = `${moves}`;
    const [{ at }, signal] = [this.state.now, this.nextPreview()];
    const args = { id: this.study.id, node: at?.node, moves };
    const preview = moves.length ? await ask("study.position", args, signal) : null;
    if (!at || preview === this.state.now.preview) return;
    this.stage.show((preview ?? at.position).scene, preview ? "view" : "play");
    this.state.set({ preview });
  }

  async search() {
    const signal = this.nextSearch();
    const { at } = this.state.now;
    const { engineOn, lines } = preferences.now;
    const isSearching = Boolean(at && hasChoice(at.position) && engineOn && !document.hidden);
    this.state.set({ isSearching, ...(!engineOn && { analysis: null }) });
    if (!isSearching) return;
    const args = { id: this.study.id, node: at?.node, analyst: this.analyst.value, lines };
    const onUpdate = (/** @type {Analysis} */ analysis) => this.state.set({ analysis });
    try {
      await call("study.analyse", args, { signal, onUpdate, repeatable: true });
    } finally {
      if (!signal.aborted) this.state.set({ isSearching: false });
    }
  }

  /** @param {EvalBar} bar */
  showOnBoard(bar) {
    const { at, analysis, preview } = this.state.now;
    const [score, outcome] = [analysis?.lines[0].score, at?.position.outcome];
    const mover = at?.position.scene.toMove ?? "first";
    const { board, game } = this.stage;
    board.overlays = analysis && !preview ? overlaysOf(analysis, mover, game) : {};
    if (outcome) bar.show(outcome.winner ? Number(outcome.winner === "first") : 0.5, true);
    else if (score) bar.show(firstsChance(score, mover), score.proven);
    else if (!preferences.now.engineOn || at?.position.scene.dice?.isDue) bar.show(null);
  }

  makeHead() {
    const change = () => preferences.set({ engineOn: power.checked });
    /** @type {HTMLInputElement} */
    const power = h("input", { ...SWITCH, "aria-label": "Analysis", change });
    const showPower = () => Object.assign(power, { checked: preferences.now.engineOn });
    preferences.watch(["engineOn"], showPower, this.signal);
    const evaluation = h("div", { class: "evaluation" });
    const deeper = iconButton("plus", "Search deeper", () => this.search());
    this.state.watch(["analysis", "at", "isSearching"], ({ analysis, at, isSearching }) => {
      const outcome = at?.position.outcome;
      const score = analysis?.lines[0].score;
      deeper.hidden = isSearching || !score || (score.proven && !score.within);
      evaluation.classList.toggle("searching", isSearching);
      if (outcome) fill(evaluation, h("strong", {}, outcome.text), h("small", {}, outcome.reason));
      else if (at && !hasChoice(at.position))
        fill(
          evaluation,
          h("strong", {}, "Dice to roll"),
          h("small", {}, "Roll, or pick an outcome"),
        );
      else if (at && analysis && score) {
        const effort = [
          score.proven ? "Proven" : "Forecast",
          !analysis.lines[0].visits && `depth ${analysis.depth}`,
          `${compact(analysis.nodes)} nodes`,
          analysis.network,
        ];
        const chip = scoreChip(score, at.position.scene.toMove, this.study.game);
        fill(evaluation, chip, h("small", {}, effort.filter(Boolean).join(" · ")));
      } else fill(evaluation, h("small", {}, isSearching ? "Searching…" : "Analysis is off"));
    });
    return h("div", { class: "engine-head" }, power, evaluation, deeper);
  }

  /** The mouse shows a line as far as the move under it, and a click plays that much. */
  makeLines() {
    const list = h("div", {
      class: "lines",
      pointerleave: () => this.state.set({ pointer: null }),
    });
    /** @param {number} rank */
    const makeRow = (rank) => {
      const pointerOf = (/** @type {Event} */ { target }) => ({
        rank,
        length: Number(/** @type {HTMLElement} */ (target).dataset.length ?? 1),
      });
      const click = (/** @type {Event} */ event) => this.onPlay(this.movesAt(pointerOf(event)));
      /** A mouse that lies still is not pointing at the next position's lines. @param {PointerEvent} event */
      const pointermove = (event) =>
        event.pointerType === "mouse" && this.state.set({ pointer: pointerOf(event) });
      return h("button", { type: "button", class: "line", click, pointermove });
    };
    const show = () => {
      const { analysis, at } = this.state.now;
      const count = preferences.now.engineOn ? preferences.now.lines : 0;
      while (list.children.length > count) list.lastElementChild?.remove();
      while (list.children.length < count) list.append(makeRow(list.children.length));
      for (const [rank, row] of [...list.querySelectorAll("button")].entries()) {
        const line = analysis?.lines[rank];
        const chip = line && at && scoreChip(line.score, at.position.scene.toMove, this.study.game);
        row.disabled = !line;
        showLine(row, chip, line?.labels ?? []);
      }
    };
    this.state.watch(["analysis", "at"], show);
    this.state.watch(["analysis", "pointer"], () => this.preview());
    preferences.watch(["engineOn", "lines"], show, this.signal);
    return list;
  }

  makeSettings() {
    const counts = [1, 2, 3, 4, 5].map((n) => [`${n}`, n === 1 ? "1 line" : `${n} lines`]);
    const change = () => preferences.set({ lines: Number(lines.value) });
    const lines = select({ "aria-label": "Lines", change }, counts, `${preferences.now.lines}`);
    const chips = Object.entries(LAYERS).map(([layer, label]) => this.makeLayerChip(layer, label));
    return h("div", { class: "engine-settings" }, this.analyst, lines, chips);
  }

  /** It appears once the engine has sent that layer. @param {string} layer @param {string} label */
  makeLayerChip(layer, label) {
    const click = () => {
      const { layers } = preferences.now;
      const others = layers.filter((each) => each !== layer);
      preferences.set({ layers: layers.includes(layer) ? others : [...others, layer] });
    };
    const chip = h("button", { type: "button", class: "chip", click }, label);
    chip.hidden = layer !== "candidates";
    const press = () =>
      chip.setAttribute("aria-pressed", `${preferences.now.layers.includes(layer)}`);
    preferences.watch(["layers"], press, this.signal);
    this.state.watch(["analysis"], ({ analysis }) => {
      if (analysis && layer !== "candidates") chip.hidden = !(layer in analysis);
    });
    return chip;
  }
}
