// Life and death of one chain: its status, the vital move, and the answer to every other try.
// It stays with the chain as moves are played, so any line can be tested to its end.

/** @import { Markup } from "../board/markup.js" */
/** @import { Study } from "../study.js" */
/** @import { Position } from "../types.js" */
/** @import { Stage } from "./stage.js" */

import { remember, viewed } from "../address.js";
import { button, capitalised, fill, h, icon, iconButton, succession } from "../dom.js";
import { SIDES } from "../score.js";
import { call } from "../socket.js";
import { Store } from "../state.js";

/**
 * As `LifeTry` and `LifeAndDeath` are in Python.
 * @typedef {{ move: string, status: string | null, works: boolean | null, line: string[] }} Try
 * @typedef {{ status: string | null, move: string | null, line: string[], tries: Try[], why: string | null }} Answer
 */

/** @param {string} shape @param {string} cell @returns {Markup} */
const mark = (shape, cell) => ({ shape, cells: [cell], colour: "", text: "" });

export class LifePanel {
  state = new Store({
    at: /** @type {{ node: number, position: Position, drawn: Markup[] } | null} */ (null),
    isOpen: Boolean(viewed("life")),
    /** The cell of one of the chain's stones, or null while one is being chosen. */
    target: viewed("target"),
    answer: /** @type {Answer | null} */ (null),
    isReading: false,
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
    this.nextReading = succession(signal);
    this.tool = button("proof", "Life", () => this.toggle(), "tool");
    Object.assign(this.tool, { title: "Life and death", hidden: !study.game.hasLifeAndDeath });
    const attributes = { class: "life", "aria-label": "Life and death" };
    this.element = h("section", attributes, this.makeHead(), this.makeLines());
    this.state.watch(["isOpen", "target"], ({ isOpen, target }) => {
      this.element.hidden = !(isOpen && study.game.hasLifeAndDeath);
      this.tool.setAttribute("aria-pressed", `${isOpen}`);
      remember({ life: isOpen, target });
    });
  }

  /** @param {number} node @param {Position} position @param {Markup[]} drawn */
  examine(node, position, drawn) {
    this.state.set({ at: { node, position, drawn } });
    if (!this.element.hidden) this.read();
  }

  /** A problem marks its target with a cross. */
  toggle() {
    const { at, isOpen } = this.state.now;
    const crosses = at?.drawn.filter(({ shape }) => shape === "cross") ?? [];
    const marked = crosses.map(({ cells }) => cells[0]).find((cell) => this.hasStone(cell));
    this.state.set({ isOpen: !isOpen });
    this.element.scrollIntoView({ block: "nearest" });
    return this.choose(isOpen ? null : (marked ?? null));
  }

  /** @param {string | null} target */
  choose(target) {
    this.state.set({ target });
    return this.read();
  }

  /** @param {string | null} cell */
  hasStone(cell) {
    return Object.hasOwn(this.state.now.at?.position.scene.pieces ?? {}, cell ?? "");
  }

  async read() {
    const [{ at, isOpen, target }, signal] = [this.state.now, this.nextReading()];
    const isReading = isOpen && this.hasStone(target);
    this.state.set({ answer: null, isReading });
    if (!at) return;
    const usual = at.position.outcome ? "view" : "play";
    this.stage.show(at.position.scene, isOpen && !target ? "mark" : usual);
    if (!isReading) return;
    const args = { id: this.study.id, node: at.node, target };
    const onUpdate = (/** @type {Answer} */ answer) => this.state.set({ answer });
    try {
      onUpdate(await call("study.life", args, { signal, onUpdate, repeatable: true }));
    } finally {
      if (!signal.aborted) this.state.set({ isReading: false });
    }
  }

  /** A triangle on the target, a circle on each move that works, and a cross on each that fails. */
  markup() {
    const { target, answer, at } = this.state.now;
    if (!target || !this.hasStone(target)) return [];
    const isMarked = at?.drawn.some(({ cells }) => cells[0] === target);
    const tries = answer?.tries.filter(({ works }) => works !== null) ?? [];
    return [
      ...(isMarked ? [] : [mark("triangle", target)]),
      ...(answer?.move ? [mark("circle", answer.move)] : []),
      ...tries.map(({ move, works }) => mark(works ? "circle" : "cross", move)),
    ];
  }

  /** A headline, and the words under it. @returns {[Node | string, string]} */
  verdict() {
    const { at, target, answer, isReading } = this.state.now;
    if (!target) return ["Life and death", "Choose a stone on the board"];
    if (!at || !this.hasStone(target))
      return [`No stone on ${target}`, "Go back, or choose another"];
    if (!answer?.status) {
      return isReading ? [target, "Reading…"] : [`${target}: not proven`, answer?.why ?? ""];
    }
    const proven = h("span", { class: "unseen" }, "Proven: ");
    const words = `${target}: ${answer.status}`;
    const mover = at.position.scene.sides[SIDES.indexOf(at.position.scene.toMove)];
    let advice = answer.status === "ko" ? "needs a ko threat first" : "cannot change it";
    if (answer.move) advice = answer.move === "pass" ? "needs no move" : `plays ${answer.move}`;
    return [
      h("span", { class: "score proof" }, icon("proof"), proven, words),
      `${mover} ${advice}`,
    ];
  }

  makeHead() {
    const verdict = h("div", { class: "life-verdict", role: "status" });
    const another = iconButton("retry", "Choose another stone", () => this.choose(null));
    this.state.watch(["at", "target", "answer", "isReading"], ({ target }) => {
      const [headline, detail] = this.verdict();
      const parts = [h("strong", {}, headline), h("small", {}, capitalised(detail))];
      // A screen reader says it again whenever it is replaced.
      if (parts.map((part) => part.textContent).join("") !== verdict.textContent) {
        fill(verdict, parts);
      }
      another.hidden = !target;
    });
    return h("header", {}, verdict, another);
  }

  /** The vital move and then each try. A click plays the move and its answer. */
  makeLines() {
    const list = h("div", { class: "lines" });
    this.state.watch(["answer", "isReading"], () => {
      const rows = this.rows();
      // The buttons stay, because a click is lost if its target goes between press and release.
      while (list.children.length > rows.length) list.lastElementChild?.remove();
      for (const [place, { moves, words }] of rows.entries()) {
        const click = () => this.onPlay(this.rows()[place].moves.slice(0, 2));
        const attributes = { type: "button", class: "line", click };
        const row = list.children[place] ?? list.appendChild(h("button", attributes));
        fill(
          row,
          h("strong", {}, moves[0]),
          ` ${words} `,
          h("small", {}, moves.slice(1).join(" ")),
        );
      }
    });
    return list;
  }

  rows() {
    const { answer, isReading } = this.state.now;
    if (!answer?.status) return [];
    /** @param {Try} each */
    const wordsFor = ({ status, works }) => {
      if (!status) return isReading ? "reading…" : "not proven";
      if (works) return `${status}, as good`;
      return status === "ko" && answer.status === "ko" ? "a worse ko" : status;
    };
    return [
      ...(answer.move ? [{ moves: answer.line, words: answer.status }] : []),
      ...answer.tries.map((each) => ({ moves: [each.move, ...each.line], words: wordsFor(each) })),
    ];
  }
}
