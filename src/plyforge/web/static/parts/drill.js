// One set of puzzles on the board. The server keeps the drill: see `web/operations/puzzles.py`.

/** @import { Markup } from "../board/markup.js" */
/** @import { Scene, Side } from "../board/types.js" */
/** @import { Description } from "../types.js" */

import { remember, viewed } from "../address.js";
import {
  button,
  capitalised,
  counted,
  fill,
  h,
  shortcuts,
  singleClicks,
  succession,
} from "../dom.js";
import { announce, confirm } from "../notices.js";
import { sideName } from "../score.js";
import { ask, call } from "../socket.js";
import { Stage } from "./stage.js";

/** @typedef {{ new: number, returning: number, done: number, due: number | null }} Progress */
/** @typedef {{ pv: string[], labels: string[], comment: string }} PuzzleLine */

/**
 * @typedef {object} Puzzle
 * @property {number} number from 0
 * @property {Description} game
 * @property {Side} side
 * @property {string} task
 * @property {Markup[]} markup what is drawn on its position
 * @property {boolean} isRepeat
 * @property {boolean} isMissed
 * @property {number | null} due when it comes back, in seconds since 1970
 * @property {PuzzleLine | null} wrong the move that has just been tried
 * @property {{ answers: PuzzleLine[], others: PuzzleLine[], source: string[] } | null} solution
 */

/**
 * @typedef {object} DrillView
 * @property {string | null} title
 * @property {string[]} notices what was left out of the file
 * @property {Progress} progress
 * @property {number} turn
 * @property {Puzzle | null} puzzle null if none is left for now
 */

/** Such as "in 3 days". @param {number} when seconds since 1970 */
export function fromNow(when) {
  const hours = (when - Date.now() / 1000) / 3600;
  if (hours < 1) return "soon";
  if (hours < 23.5) return `in ${counted(Math.round(hours), "hour")}`;
  return `in ${counted(Math.round(hours / 24), "day")}`;
}

/** @param {Progress} progress */
function tally({ done, returning, new: unseen }) {
  const attributes = { value: done, max: done + returning + unseen, "aria-label": "Puzzles done" };
  const counts = `${done} done · ${returning} to repeat · ${unseen} new`;
  return h("div", { class: "tally" }, h("progress", attributes), h("small", {}, counts));
}

export class DrillScreen {
  /** @type {Stage | null} */
  stage = null;
  /** @type {DrillView | null} */
  view = null;
  /** Moves that are shown on top of the puzzle's position. @type {string[]} */
  line = [];
  actions = h("div", { class: "board-actions" });
  card = singleClicks(h("div", { class: "finding", "aria-live": "polite" }));
  facts = h("div", { class: "drill-facts" });

  /** @param {HTMLElement} root @param {string} id @param {AbortSignal} signal */
  constructor(root, id, signal) {
    this.root = root;
    this.id = id;
    this.signal = signal;
    this.nextScene = succession(signal);
    this.nextStage = succession(signal);
    shortcuts({ n: () => this.view?.puzzle?.solution && this.send("puzzles.next") }, signal);
  }

  /** A repeated request does no harm, since it names its turn. @param {string} op @param {object} [args] */
  async send(op, args) {
    try {
      const view = await ask(op, { id: this.id, turn: this.view?.turn, ...args }, this.signal);
      remember({ line: null });
      await this.show(view);
    } catch (error) {
      if (!this.signal.aborted) await this.showLine([]);
      throw error;
    }
  }

  /** @param {DrillView} view */
  async show(view) {
    this.view = view;
    const { puzzle, title, progress, notices } = view;
    if (!puzzle) return this.showRest(view);
    if (this.stage?.game.key !== puzzle.game.key) this.makeStage(puzzle.game);
    this.stage?.face(puzzle.side);
    const items = notices.map((text) => h("li", {}, `${capitalised(text)}.`));
    const summary = h("summary", {}, "Not all of the file could be used");
    const faults = items.length > 0 && h("details", {}, summary, h("ul", {}, items));
    fill(this.facts, h("h1", {}, title ?? "Puzzles"), tally(progress), faults);
    const remembered = viewed("line")?.split(" ") ?? [];
    const isKnown = this.lines.some(({ pv }) => remembered.every((move, n) => move === pv[n]));
    const usual = puzzle.solution?.answers[0].pv.slice(0, 1) ?? [];
    await this.showLine(remembered.length && isKnown ? remembered : usual);
  }

  /** The lines that may be played through. */
  get lines() {
    const { solution, wrong } = this.view?.puzzle ?? {};
    return solution ? [...solution.answers, ...solution.others] : wrong ? [wrong] : [];
  }

  /** @param {Description} game */
  makeStage(game) {
    const signal = this.nextStage();
    const onMove = (/** @type {string} */ move) => this.send("puzzles.answer", { move });
    const stage = new Stage(game, { onMove, actions: this.actions }, signal);
    const by = (/** @type {number} */ plies) => () => this.step(plies);
    const go = { start: by(-Infinity), back: by(-1), forward: by(1), end: by(Infinity) };
    fill(stage.panel, this.card, this.actions, this.facts, stage.stepper(go, signal));
    stage.panel.classList.add("drill");
    fill(this.root, stage.element);
    this.stage = stage;
  }

  /** Along the line that is being looked at. @param {number} plies */
  step(plies) {
    const { line } = this;
    const followed = this.lines.find(({ pv }) => line.every((move, n) => move === pv[n]));
    return this.showLine(followed?.pv.slice(0, Math.max(line.length + plies, 0)) ?? []);
  }

  /** @param {string[]} moves */
  async showLine(moves) {
    const { stage, card } = this;
    const puzzle = this.view?.puzzle;
    if (!puzzle || !stage) return;
    this.line = moves;
    remember({ line: moves.join(" ") });
    const hadFocus = card.contains(document.activeElement);
    fill(card, puzzle.solution ? this.verdict(puzzle, puzzle.solution) : this.question(puzzle));
    const place = card.querySelector("[aria-current]") ?? card.querySelector("button");
    if (hadFocus && place instanceof HTMLElement) place.focus();
    const args = { id: this.id, number: puzzle.number, moves };
    /** @type {Scene} */
    const scene = await ask("puzzles.scene", args, this.nextScene());
    const isOpen = !puzzle.solution && !moves.length;
    stage.show(scene, isOpen ? "play" : "view");
    stage.board.drawOn(scene, moves.length ? [] : puzzle.markup);
    this.actions.hidden = !isOpen;
    announce(scene.announcement);
  }

  /** @param {Puzzle} puzzle */
  question({ number, game, side, task, wrong, isRepeat }) {
    const name = h("small", {}, `Puzzle ${number + 1}${isRepeat ? ", again" : ""}`);
    const giveUp = button("hint", "Show the answer", () => this.send("puzzles.answer"));
    const words = wrong
      ? [h("p", { class: "wrong" }, `${wrong.labels[0]} is not the answer. Try another move.`)]
      : [h("p", { class: "comment" }, task || "Find the best move.")];
    // What the record says of a wrong move may give the answer away, so only its line is shown.
    return [
      h("header", {}, h("strong", {}, `${sideName(game, side)} to move`), name),
      ...words,
      wrong && wrong.pv.length > 1 && this.moves("reply", "Reply:", wrong),
      h("div", { class: "row" }, giveUp),
    ];
  }

  /** @param {Puzzle} puzzle @param {NonNullable<Puzzle["solution"]>} solution */
  verdict({ number, isMissed, due }, { answers, others, source }) {
    const headline = isMissed ? `The answer is ${answers[0].labels[0]}` : "That is right";
    const study = async () => {
      const id = await call("puzzles.study", { id: this.id, number });
      location.assign(`#/analyse/${id}/0`);
    };
    /** @param {"better" | "reply"} kind @param {string} heading @param {PuzzleLine[]} lines */
    const explained = (kind, heading, lines) =>
      lines.flatMap((line) => [
        this.moves(kind, heading, line),
        line.comment ? h("p", {}, line.comment) : null,
      ]);
    const future = h("small", {}, due === null ? "Done" : `It comes back ${fromNow(due)}`);
    return [
      h("header", {}, h("strong", { class: !isMissed && "good" }, headline), future),
      h("div", { class: "row" }, [
        button("forward", "Next puzzle", () => this.send("puzzles.next"), "primary"),
        button("analyse", "Analyse", study),
      ]),
      ...explained("better", "Answer:", answers),
      ...explained("reply", "Not:", others),
      source.length > 0 && h("small", {}, source.join(" · ")),
    ];
  }

  /** @param {"better" | "reply"} kind @param {string} heading @param {PuzzleLine} line */
  moves(kind, heading, { pv, labels }) {
    const steps = labels.map((text, index) => {
      const moves = pv.slice(0, index + 1);
      const isShown = `${moves}` === `${this.line}`;
      const attributes = { type: "button", class: "move", "aria-current": isShown && "true" };
      return h("button", { ...attributes, click: () => this.showLine(moves) }, text);
    });
    return h("div", { class: `variation ${kind}` }, h("span", {}, heading), steps);
  }

  /** @param {DrillView} view */
  showRest({ title, progress }) {
    const { returning, due } = progress;
    const restart = async () => {
      if (!(await confirm("Forget your progress in these puzzles?", "Start again"))) return;
      await this.show(await call("puzzles.restart", { id: this.id }));
    };
    const words =
      due === null
        ? "You have solved them all."
        : `That is all for now. ${counted(returning, "puzzle")} will come back, the first ${fromNow(due)}.`;
    const links = [
      h("a", { href: "#/puzzles" }, "All your puzzles"),
      button("retry", "Start again", restart),
    ];
    const parts = [
      h("h1", {}, title ?? "Puzzles"),
      h("p", { role: "status" }, words),
      tally(progress),
    ];
    this.stage = null;
    this.nextStage();
    this.nextScene();
    fill(
      this.root,
      h("div", { class: "card gate drill" }, parts, h("div", { class: "row" }, links)),
    );
  }
}
