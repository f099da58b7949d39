// A finished review on the board. It shows the position before a move, and says what that move
// was worth; or lets the visitor look for a better one.

/** @import { MoveReview, Position, Review, Study } from "../types.js" */

import { button, capitalised, fill, h, succession } from "../dom.js";
import { download } from "../files.js";
import { announce } from "../notices.js";
import { firstsChance, scoreChip, sideName, VISITOR } from "../score.js";
import { ask, call } from "../socket.js";
import { Store } from "../state.js";
import { EvalBar } from "./evalbar.js";
import { accuracies, GLYPHS, mistakeList } from "./findings.js";
import { Graph } from "./graph.js";
import { Stage } from "./stage.js";

const UNTOUCHED = {
  /** Moves that are shown on top of the game's position: the better line, or an attempt. */
  variation: /** @type {string[]} */ ([]),
  isRetrying: false,
  result: /** @type {MoveReview | null} */ (null),
};

export class Walkthrough {
  /** `played` counts the game's moves that are on the board. */
  state = new Store({ played: 0, ...UNTOUCHED });

  /** @param {Study} study @param {Review} review @param {() => unknown} onRedo @param {AbortSignal} signal */
  constructor(study, review, onRedo, signal) {
    this.study = study;
    this.review = review;
    this.signal = signal;
    this.nextPosition = succession(signal);
    this.nextAttempt = succession(signal);
    /** The node of each of the game's moves; the main line's come first. */
    this.nodes = study.nodes.flatMap(({ move }, node) => (move ? node : []));
    const actions = h("div", { class: "board-actions" });
    this.stage = new Stage(study.game, { onMove: (move) => this.attempt(move), actions }, signal);
    this.bar = new EvalBar(this.stage);
    this.stage.faceVisitor(study.names);
    const parts = [this.makeGraph(), this.makeCard(), actions, this.makeList(), this.makeStepper()];
    fill(this.stage.panel, accuracies(review, study), parts, this.makeTools(onRedo));
    this.stage.panel.classList.add("reviewing");
    this.state.watch(["played", "isRetrying"], ({ isRetrying }) => {
      actions.hidden = !isRetrying;
    });
    this.go((review.mistakes[0] ?? 1) - 1);
    this.state.watch(["played", "variation", "isRetrying"], () => this.showBoard());
  }

  /** The move that the game went on with. @returns {MoveReview | undefined} */
  get next() {
    return this.review.moves[this.state.now.played];
  }

  get node() {
    const node = this.nodes[this.state.now.played];
    return this.next ? (this.study.nodes[node].parent ?? 0) : this.nodes[this.state.now.played - 1];
  }

  /** @param {number} played @param {boolean} [isRetrying] */
  go(played, isRetrying = false) {
    this.nextAttempt();
    const within = Math.max(0, Math.min(played, this.review.moves.length));
    this.state.set({ ...UNTOUCHED, played: within, isRetrying });
    if (isRetrying && this.next) this.stage.face(this.next.side);
  }

  async showBoard() {
    const [{ played, variation, isRetrying }, { next }] = [this.state.now, this];
    const args = { id: this.study.id, node: this.node, moves: variation };
    /** @type {Position} */
    const { scene } = await ask("study.position", args, this.nextPosition());
    this.stage.show(scene, isRetrying && !variation.length ? "play" : "view");
    const better = next?.verdict && !isRetrying ? next.best.move : null;
    const marks = next?.verdict ? { played: next.move, better } : {};
    this.stage.board.overlays = variation.length ? {} : marks;
    const last = this.review.moves[played - 1];
    const [score, side] = next ? [next.best.score, next.side] : [last.score, last.side];
    this.bar.show(firstsChance(score, side), score.proven);
    announce(scene.announcement);
  }

  /** @param {string} move */
  async attempt(move) {
    this.state.set({ variation: [move] });
    const args = { id: this.study.id, ply: this.state.now.played + 1, move };
    this.state.set({ result: await call("review.retry", args, { signal: this.nextAttempt() }) });
  }

  /** Try the next of the ranked mistakes, keeping to the visitor's own if there are any. */
  retryNext() {
    const { moves, mistakes } = this.review;
    const isOwn = (/** @type {number} */ ply) =>
      this.study.names[Number(moves[ply - 1].side === "second")] === VISITOR;
    const plies = mistakes.some(isOwn) ? mistakes.filter(isOwn) : mistakes;
    const place = plies.indexOf(this.state.now.played + 1) + Number(this.state.now.isRetrying);
    this.go(plies[Math.max(place, 0) % plies.length] - 1, true);
  }

  makeGraph() {
    /** A click on a mistake's dot shows that mistake. @param {number} ply */
    const choose = (ply) => this.go(this.review.moves[ply - 1]?.verdict ? ply - 1 : ply);
    const graph = new Graph(this.review, this.study.game, choose);
    this.state.watch(["played"], ({ played }) => graph.mark(played));
    return graph.element;
  }

  makeCard() {
    const card = h("div", { class: "finding", "aria-live": "polite" });
    this.state.watch(["played", "isRetrying", "result", "variation"], ({ isRetrying }) => {
      const { next } = this;
      const hadFocus = card.contains(document.activeElement);
      if (next) fill(card, isRetrying ? this.challenge(next) : this.finding(next));
      else fill(card, h("strong", {}, this.study.outcome?.text ?? "The end of the record"));
      const place = card.querySelector("[aria-current]") ?? card.querySelector("button");
      if (hadFocus && place instanceof HTMLElement) place.focus();
    });
    return card;
  }

  /** @param {MoveReview} move */
  finding({ label, verdict, why, best, move, score, side, given }) {
    const chip = scoreChip(score, side, this.study.game);
    if (!verdict) {
      const opinion =
        move === best.move
          ? "It is the engine's choice."
          : `The engine prefers ${best.labels[0]}, but sees no clear mistake.`;
      const remark = given ? "It is a book move or a null move, so it is not judged." : opinion;
      return [h("header", {}, h("strong", {}, `Next: ${label}`), chip), h("p", {}, remark)];
    }
    const steps = best.labels.map((text, index) => {
      const click = () => this.state.set({ variation: best.pv.slice(0, index + 1) });
      const isShown = this.state.now.variation.length === index + 1;
      const attributes = { type: "button", class: "move", "aria-current": isShown && "true" };
      return h("button", { ...attributes, click }, text);
    });
    const headline = `${label}${GLYPHS[verdict]} ${capitalised(verdict)}`;
    return [
      h("header", {}, h("strong", { class: verdict }, headline), chip),
      h("p", {}, `It ${why}.`),
      h("div", { class: "variation better" }, h("span", {}, "Better:"), steps),
    ];
  }

  /** @param {MoveReview} original */
  challenge({ side, label, best }) {
    const { played, result, variation } = this.state.now;
    const again = button("retry", "Try again", () => this.go(played, true));
    const answer = button("hint", "Show the answer", () => this.go(played));
    const onward = button("forward", "Next mistake", () => this.retryNext(), "primary");
    /** @param {string} headline @param {string} style @param {string} text @param {Node[]} buttons */
    const say = (headline, style, text, ...buttons) => [
      h("strong", { class: style }, headline),
      h("p", {}, text),
      h("div", { class: "row" }, buttons),
    ];
    if (result?.verdict)
      return say("Not that one", result.verdict, `It ${result.why}.`, again, answer);
    if (result?.move === best.move) return say("That is the best move", "good", "", onward, answer);
    if (result)
      return say("That seems fine", "good", `The engine chose ${best.labels[0]}.`, onward, answer);
    if (variation.length) return say("Checking your move…", "", "", again);
    const task = `Find a better move for ${sideName(this.study.game, side)}`;
    return say(task, "", `The game had ${label}.`, answer);
  }

  makeList() {
    const list = mistakeList(
      this.review,
      (ply) => this.go(ply - 1),
      (ply) => this.go(ply - 1, true),
    );
    this.state.watch(["played"], ({ played }) => {
      for (const row of list.querySelectorAll("li")) {
        row.ariaCurrent = Number(row.dataset.ply) === played + 1 ? "true" : null;
      }
    });
    return list;
  }

  makeStepper() {
    const step = (/** @type {number} */ by) => () => this.go(this.state.now.played + by);
    const go = { start: step(-Infinity), back: step(-1), forward: step(1), end: step(Infinity) };
    return this.stage.stepper(go, this.signal);
  }

  /** @param {() => unknown} onRedo */
  makeTools(onRedo) {
    const { id } = this.study;
    const save = (/** @type {string} */ kind) => () => download("review.export", { id, kind });
    const retry = button("retry", "Try again", () => this.retryNext(), "tool");
    retry.disabled = !this.review.mistakes.length;
    return h(
      "div",
      { class: "tools" },
      retry,
      button("analyse", "Analyse", () => location.assign(`#/analyse/${id}/${this.node}`), "tool"),
      button("review", "Redo", onRedo, "tool"),
      button("download", "Record", save("record"), "tool"),
      button("page", "Report", save("report"), "tool"),
    );
  }
}
