// A finished review on the board. It shows the position before a move, and says what that move
// was worth; or lets the visitor look for a better one.

/** @import { FollowedStudy } from "../study.js" */
/** @import { MoveReview, Position, Review } from "../types.js" */

import { currentPath, moveTo, remember, viewed } from "../address.js";
import { button, capitalised, fill, h, succession } from "../dom.js";
import { download } from "../files.js";
import { announce } from "../notices.js";
import { firstsChance, scoreChip, sideName, VISITOR } from "../score.js";
import { ask } from "../socket.js";
import { Store } from "../state.js";
import { EvalBar } from "./evalbar.js";
import { accuracies, GLYPHS, mistakeList } from "./findings.js";
import { Graph } from "./graph.js";
import { MoveList, numbered } from "./moves.js";
import { recordNotices } from "./record.js";
import { Stage } from "./stage.js";

const UNTOUCHED = {
  /** Moves that are shown on top of the game's position: a line of the review's, or an attempt. */
  variation: /** @type {string[]} */ ([]),
  isRetrying: false,
  result: /** @type {MoveReview | null} */ (null),
};

/** The move that was played, and the reply that punishes it. @param {MoveReview} move */
const punishment = ({ move, refutation }) => [move, ...(refutation?.pv ?? [])];

export class Walkthrough {
  /** `played` counts the game's moves that are on the board. */
  state = new Store({ played: 0, listsMoves: Boolean(viewed("moves")), ...UNTOUCHED });

  /** @param {FollowedStudy} followed @param {Review} review @param {() => unknown} onRedo @param {AbortSignal} signal */
  constructor(followed, review, onRedo, signal) {
    const { study } = followed.now;
    this.followed = followed;
    this.review = review;
    this.signal = signal;
    this.nextPosition = succession(signal);
    this.nextAttempt = succession(signal);
    const actions = h("div", { class: "board-actions" });
    this.stage = new Stage(study.game, { onMove: (move) => this.attempt(move), actions }, signal);
    this.bar = new EvalBar(this.stage);
    this.stage.faceVisitor(study.names);
    const figures = [recordNotices(followed, signal), accuracies(review, study), this.makeGraph()];
    const parts = [this.makeCard(), actions, ...this.makeLists(), this.makeStepper()];
    fill(this.stage.panel, figures, parts, this.makeTools(onRedo));
    this.stage.panel.classList.add("reviewing");
    this.state.watch(["played", "isRetrying"], ({ isRetrying }) => {
      actions.hidden = !isRetrying;
    });
    this.goToAddress();
    this.state.watch(["played", "variation", "isRetrying", "listsMoves"], () => this.setAddress());
    this.watch(["played", "variation", "isRetrying"], () => this.showBoard());
  }

  get study() {
    return this.followed.now.study;
  }

  get tree() {
    return this.followed.now.tree;
  }

  /** The move that the game went on with. @returns {MoveReview | undefined} */
  get next() {
    return this.review.moves[this.state.now.played];
  }

  get node() {
    return this.tree.atPly(this.state.now.played);
  }

  /**
   * Call `draw` now, and when the study or some of the state has changed.
   * @param {(keyof Walkthrough["state"]["now"])[]} keys
   * @param {() => unknown} draw
   */
  watch(keys, draw) {
    this.followed.watch(["study"], draw, this.signal);
    this.state.watch(keys, draw);
  }

  /** With no move in the address, it is the costliest mistake. */
  goToAddress() {
    const [, , node] = currentPath();
    const line = viewed("line")?.split(" ") ?? [];
    const played = node ? this.tree.plyAt(Number(node)) : (this.review.mistakes[0] ?? 1) - 1;
    this.go(played, Boolean(viewed("retry")));
    const { next } = this;
    if (!next || !line.length) return;
    const begins = (/** @type {string[]} */ moves) => line.every((move, n) => move === moves[n]);
    if (this.state.now.isRetrying) this.attempt(line[0]);
    else if ([next.best.pv, punishment(next)].some(begins)) this.state.set({ variation: line });
  }

  setAddress() {
    const { variation, isRetrying, listsMoves } = this.state.now;
    moveTo("review", this.study.id, this.node);
    remember({ retry: isRetrying, line: variation.join(" "), moves: listsMoves });
  }

  /** @param {number} played @param {boolean} [isRetrying] */
  go(played, isRetrying = false) {
    this.nextAttempt();
    const within = Math.max(0, Math.min(played, this.review.moves.length));
    const side = isRetrying && this.review.moves[within]?.side;
    this.state.set({ ...UNTOUCHED, played: within, isRetrying: Boolean(side) });
    if (side) this.stage.face(side);
  }

  async showBoard() {
    const [{ played, variation, isRetrying }, { next, node }] = [this.state.now, this];
    const args = { id: this.study.id, node, moves: variation };
    /** @type {Position} */
    const { scene } = await ask("study.position", args, this.nextPosition());
    this.stage.show(scene, isRetrying && !variation.length ? "play" : "view");
    const better = next?.verdict && !isRetrying ? next.best.move : null;
    const marks = next?.verdict ? { played: next.move, better } : {};
    this.stage.board.overlays = variation.length ? {} : marks;
    this.stage.board.drawOn(scene, this.markup());
    const last = this.review.moves[played - 1];
    const [score, side] = next ? [next.best.score, next.side] : [last.score, last.side];
    this.bar.show(firstsChance(score, side ?? "first"), score.proven);
    announce(scene.announcement);
  }

  /** The record's own marks, or just after a mistake, rings on what it loses. */
  markup() {
    const [{ variation, isRetrying }, { next }] = [this.state.now, this];
    if (isRetrying) return [];
    if (!variation.length) return this.tree.get(this.node).markup ?? [];
    const lost = variation.length === 1 && variation[0] === next?.move ? next.loss?.cells : null;
    return (lost ?? []).map((cell) => ({
      shape: "circle",
      cells: [cell],
      colour: "red",
      text: "",
    }));
  }

  /** @param {string} move */
  async attempt(move) {
    this.state.set({ variation: [move] });
    const args = { id: this.study.id, ply: this.state.now.played + 1, move };
    this.state.set({ result: await ask("review.retry", args, this.nextAttempt()) });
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
    const card = h("div", { class: "finding", "aria-live": "polite", tabindex: 0 });
    this.state.watch(["played", "isRetrying", "result"], () => card.scrollTo(0, 0));
    this.watch(["played", "isRetrying", "result", "variation"], () => {
      const { next } = this;
      const hadFocus = card.contains(document.activeElement);
      const end = h("strong", {}, this.study.outcome?.text ?? "The end of the record");
      if (next && this.state.now.isRetrying) fill(card, this.challenge(next));
      else fill(card, next ? this.finding(next) : end, this.comments());
      const place = card.querySelector("[aria-current]") ?? card.querySelector("button");
      if (hadFocus && place instanceof HTMLElement) place.focus();
    });
    return card;
  }

  /** What the record itself says of the position on the board, and of the move from it. */
  comments() {
    const ids = [this.node, ...this.tree.played.slice(this.state.now.played).slice(0, 1)];
    return ids.map((id) => {
      const node = this.tree.get(id);
      const words = [node.preface, node.ownComment ?? node.comment].filter(Boolean).join("\n");
      const subject = id ? h("b", {}, `${numbered(node)} `) : null;
      return words ? h("p", { class: "comment" }, subject, words) : null;
    });
  }

  /** @param {MoveReview} reviewed */
  finding(reviewed) {
    const { label, verdict, why, best, move, score, side, given, loss, refutation } = reviewed;
    const chip = scoreChip(score, side ?? "first", this.study.game);
    if (!side) {
      const remark = `It ${why}. That is luck, and counts in nobody's accuracy.`;
      return [h("header", {}, h("strong", {}, `Next: ${label}`), chip), h("p", {}, remark)];
    }
    if (!verdict) {
      const opinion =
        move === best.move
          ? "It is the engine's choice."
          : `The engine prefers ${best.labels[0]}, but sees no clear mistake.`;
      const remark = given ? "It is a book move or a null move, so it is not judged." : opinion;
      return [h("header", {}, h("strong", {}, `Next: ${label}`), chip), h("p", {}, remark)];
    }
    const headline = `${label}${GLYPHS[verdict]} ${capitalised(verdict)}`;
    const played = this.tree.get(this.tree.played[this.state.now.played]).label ?? move;
    const replies = refutation?.labels ?? [];
    return [
      h("header", {}, h("strong", { class: verdict }, headline), chip),
      h("p", {}, `It ${why}. ${loss?.text ?? ""}`.trim()),
      replies.length > 0 && this.line("reply", punishment(reviewed), [played, ...replies]),
      this.line("better", best.pv, best.labels),
    ];
  }

  /**
   * Moves from the position, each of which shows the line as far as itself.
   * @param {"better" | "reply"} kind
   * @param {string[]} moves
   * @param {string[]} labels
   */
  line(kind, moves, labels) {
    const steps = labels.map((text, index) => {
      const variation = moves.slice(0, index + 1);
      const click = () => this.state.set({ variation });
      const isShown = `${variation}` === `${this.state.now.variation}`;
      const attributes = { type: "button", class: "move", "aria-current": isShown && "true" };
      return h("button", { ...attributes, click }, text);
    });
    return h("div", { class: `variation ${kind}` }, h("span", {}, `${capitalised(kind)}:`), steps);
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
    const task = `Find a better move for ${sideName(this.study.game, side ?? "first")}`;
    return say(task, "", `The game had ${label}.`, answer);
  }

  /** The moves give answers away, so the mistakes take their place while one is tried again. */
  makeLists() {
    const [mistakes, moves] = [this.makeMistakes(), this.makeMoves()];
    const tabs = ["Mistakes", "Moves"].map((name, place) => {
      const click = () => this.state.set({ listsMoves: place === 1 });
      return h("button", { type: "button", class: "chip", click }, name);
    });
    this.state.watch(["listsMoves", "isRetrying", "played"], ({ listsMoves, isRetrying }) => {
      mistakes.hidden = listsMoves && !isRetrying;
      moves.element.hidden = !mistakes.hidden;
      tabs[0].setAttribute("aria-pressed", `${moves.element.hidden}`);
      tabs[1].setAttribute("aria-pressed", `${mistakes.hidden}`);
      tabs[1].disabled = isRetrying;
    });
    this.watch(["listsMoves", "isRetrying", "played"], () => moves.mark(this.node));
    return [h("div", { class: "list-choice" }, tabs), mistakes, moves.element];
  }

  /** A variation is followed on the analysis board. */
  makeMoves() {
    const list = new MoveList((node) => {
      if (this.tree.mainLine.includes(node)) this.go(this.tree.plyAt(node));
      else location.assign(`#/analyse/${this.study.id}/${node}`);
    });
    this.followed.watch(["study"], ({ study }) => list.show(study.nodes, study), this.signal);
    return list;
  }

  makeMistakes() {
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
    const save = (/** @type {string} */ op) => () => download(op, { id });
    const retry = button("retry", "Try again", () => this.retryNext(), "tool");
    retry.disabled = !this.review.mistakes.length;
    return h(
      "div",
      { class: "tools" },
      retry,
      button("analyse", "Analyse", () => location.assign(`#/analyse/${id}/${this.node}`), "tool"),
      button("review", "Redo", onRedo, "tool"),
      button("download", "Record", save("study.record"), "tool"),
      button("page", "Report", save("review.report"), "tool"),
    );
  }
}
