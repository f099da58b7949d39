// A game in progress. The server sends the whole of it after each change.

/** @import { Scene } from "../board/types.js" */
/** @import { GameView, Line, Mount } from "../types.js" */

import { button, capitalised, fill, h, shortcuts, succession } from "../dom.js";
import { download } from "../files.js";
import { announce, confirm } from "../notices.js";
import { MoveList } from "../parts/moves.js";
import { PlayerBar } from "../parts/playerbar.js";
import { setUpGame } from "../parts/setup.js";
import { Stage } from "../parts/stage.js";
import { other, SIDES, sideName } from "../score.js";
import { ask, call } from "../socket.js";
import { Store } from "../state.js";

/**
 * @typedef {object} Playing
 * @property {GameView} view
 * @property {number} arrived when the view did
 * @property {{ ply: number, scene: Scene } | null} past an earlier position that is being looked at
 * @property {Line | null} hint
 */

/** @type {Mount} */
export async function mount(root, [id], signal) {
  /** @type {PlayScreen | undefined} */
  let screen;
  /** @param {GameView} view */
  const onUpdate = (view) => {
    if (screen) screen.update(view);
    else screen = new PlayScreen(root, view, signal);
  };
  await call("game.follow", { id }, { signal, onUpdate, repeatable: true });
}

/** @param {GameView} view */
const peopleOf = (view) => SIDES.filter((side) => !view.seats[side].bot);

/** The headline, and the line below it. @param {GameView} view */
function statusOf(view) {
  const { outcome, game, scene } = view;
  if (view.fault) return ["The game has stopped", capitalised(view.fault)];
  if (view.phase === "counting") {
    const advice = [view.question, "Click a group to mark it dead or alive."];
    return [`${outcome?.text}`, advice.join(" ").trim()];
  }
  if (outcome) return [outcome.text, capitalised(outcome.reason)];
  const mover = view.seats[scene.toMove];
  const turn =
    peopleOf(view).length === 1 ? "Your move" : `${sideName(game, scene.toMove)} to move`;
  const headline = view.paused ? "Paused" : mover.bot ? `${mover.name} is thinking` : turn;
  return [headline, scene.last?.move === "pass" ? `${scene.announcement}.` : ""];
}

/** @param {GameView} view */
function factsOf({ game, terms, control, opening }) {
  const clock = control?.replace(/^[\d.]+/, (seconds) => `${+(Number(seconds) / 60).toFixed(2)}`);
  return [game.title, terms, clock?.replace("b", " byoyomi"), opening].filter(Boolean).join(" · ");
}

class PlayScreen {
  /** @param {HTMLElement} root @param {GameView} view @param {AbortSignal} signal */
  constructor(root, view, signal) {
    this.id = view.id;
    this.signal = signal;
    this.nextPosition = succession(signal);
    this.nextHint = succession(signal);
    /** The ply on its way to the board, so that quick steps add up. @type {number | null} */
    this.pendingPly = null;
    /** @type {Playing} */
    const first = { view, arrived: performance.now(), past: null, hint: null };
    this.state = new Store(first);
    const actions = h("div", { class: "board-actions" });
    const onMove = (/** @type {string} */ move) => this.send("game.move", { ply: this.ply, move });
    const onToggle = (/** @type {string} */ cell) => this.send("game.toggle", { cell });
    this.stage = new Stage(view.game, { onMove, onToggle, actions }, signal);
    this.stage.element.classList.add("with-players");
    if (peopleOf(view).length === 1) this.stage.face(peopleOf(view)[0]);
    const [facts, list, stepper] = this.makeRecord();
    fill(this.stage.panel, facts, list, stepper, this.makeStatus(), actions, this.makeTools());
    this.stage.element.append(...this.makePlayerBars());
    fill(root, h("h1", { class: "unseen" }, view.game.title), this.stage.element);
    this.state.watch(["view", "past"], () => this.showBoard());
    this.state.watch(["view", "past", "hint"], ({ hint, past }) => {
      this.stage.board.overlays = hint && !past ? { hint: hint.move } : {};
    });
    announce(statusOf(view)[0]);
  }

  /** The number of moves played in the position on the board. */
  get ply() {
    return this.state.now.past?.ply ?? this.state.now.view.moves.length;
  }

  /** @param {GameView} view */
  update(view) {
    const { view: before, past, hint } = this.state.now;
    const isBack = before.moves.some(({ move }, ply) => move !== view.moves[ply]?.move);
    const hasMoved = isBack || view.moves.length > before.moves.length;
    if (hasMoved) this.nextHint();
    if (hasMoved) announce(isBack ? "Taken back." : view.scene.announcement);
    if (view.fault || view.outcome?.text !== before.outcome?.text || view.phase !== before.phase) {
      announce(statusOf(view).join(". "));
    }
    const arrived = performance.now();
    this.state.set({ view, arrived, past: isBack ? null : past, hint: hasMoved ? null : hint });
  }

  showBoard() {
    const { view, past } = this.state.now;
    const mayMove = view.phase === "playing" && !view.seats[view.scene.toMove].bot;
    const mode = view.phase === "counting" ? "mark" : mayMove ? "play" : "view";
    this.stage.show(past?.scene ?? view.scene, past ? "view" : mode);
  }

  /** @param {string} op @param {object} args */
  async send(op, args) {
    try {
      await call(op, { id: this.id, ...args });
    } catch (error) {
      this.showBoard();
      throw error;
    }
  }

  /** @param {number} wanted */
  async lookAt(wanted) {
    const [ply, signal] = [Math.max(wanted, 0), this.nextPosition()];
    const isPast = ply < this.state.now.view.moves.length;
    this.pendingPly = isPast ? ply : null;
    try {
      const scene = isPast && (await ask("game.scene", { id: this.id, ply }, signal));
      this.state.set({ past: scene ? { ply, scene } : null });
      announce((scene || this.state.now.view.scene).announcement || "The starting position.");
    } finally {
      if (!signal.aborted) this.pendingPly = null;
    }
  }

  async hint() {
    /** @type {Line} */
    const hint = await call("game.hint", { id: this.id }, { signal: this.nextHint() });
    this.state.set({ hint, past: null });
    announce(`Hint: ${hint.labels[0]}`);
  }

  async resign() {
    const { view } = this.state.now;
    const whose = peopleOf(view).length > 1 ? `for ${sideName(view.game, view.scene.toMove)}` : "";
    const isSure = await confirm(`Resign ${whose || "this game"}?`, "Resign");
    if (isSure) await this.send("game.act", { action: "resign" });
  }

  /** @param {"analyse" | "review"} screen */
  study(screen) {
    const view = screen === "analyse" ? `?ply=${this.state.now.view.earlier + this.ply}` : "";
    location.hash = `#/${screen}/${this.id}${view}`;
  }

  makePlayerBars() {
    const [top, bottom] = [new PlayerBar("top", this.signal), new PlayerBar("bottom", this.signal)];
    const show = () => {
      const { view, arrived } = this.state.now;
      top.show(view, other(this.stage.facing.now.bottom), arrived);
      bottom.show(view, this.stage.facing.now.bottom, arrived);
    };
    this.state.watch(["view"], show);
    this.stage.facing.watch(["bottom"], show);
    return [top.element, bottom.element];
  }

  makeRecord() {
    const facts = h("p", { class: "facts" });
    const list = new MoveList((ply) => this.lookAt(ply));
    this.state.watch(["view"], ({ view }) => {
      fill(facts, factsOf(view));
      list.show([{ parent: null }, ...view.moves.map((move, parent) => ({ ...move, parent }))]);
    });
    const mark = () => requestAnimationFrame(() => list.mark(this.ply));
    this.state.watch(["view", "past"], mark);
    const go = {
      start: () => this.lookAt(0),
      back: () => this.lookAt((this.pendingPly ?? this.ply) - 1),
      forward: () => this.lookAt((this.pendingPly ?? this.ply) + 1),
      end: () => this.lookAt(Infinity),
    };
    return [facts, list.element, this.stage.stepper(go, this.signal)];
  }

  makeStatus() {
    const status = h("div", { class: "status" });
    this.state.watch(["view", "hint"], ({ view, hint }) => {
      const [headline, detail] = statusOf(view);
      const lines = [hint ? `Hint: ${hint.labels[0]}` : detail, ...view.scene.notes];
      status.dataset.phase = view.phase;
      fill(status, h("strong", {}, headline), h("small", {}, lines.filter(Boolean).join(" · ")));
    });
    return status;
  }

  /** The buttons are made once and hidden when they do not apply, so that they keep the focus. */
  makeTools() {
    const act = (/** @type {string} */ action) => () => this.send("game.act", { action });
    const pause = (/** @type {boolean} */ paused) => () => this.send("game.pause", { paused });
    const calls = {
      present: button("end", "Back to the game", () => this.lookAt(Infinity), "primary"),
      accept: button("check", "Accept the score", act("accept"), "primary"),
      resume: button("play", "Play on", act("resume")),
      review: button("review", "Review", () => this.study("review"), "primary"),
      again: button("plus", "New game", () => setUpGame(this.stage.game.key)),
    };
    const tools = {
      undo: button("undo", "Undo", act("undo"), "tool"),
      hint: button("hint", "Hint", () => this.hint(), "tool"),
      resign: button("flag", "Resign", () => this.resign(), "tool"),
      pause: button("pause", "Pause", pause(true), "tool"),
      go: button("play", "Continue", pause(false), "tool"),
      analyse: button("analyse", "Analyse", () => this.study("analyse"), "tool"),
      save: button("download", "Save", () => download("study.record", { id: this.id }), "tool"),
    };
    this.state.watch(["view", "past"], ({ view, past }) => {
      const [people, isOn] = [peopleOf(view), view.phase === "playing"];
      calls.present.hidden = !past || view.phase === "over";
      calls.accept.hidden = calls.resume.hidden = Boolean(past) || view.phase !== "counting";
      calls.review.hidden = calls.again.hidden = view.phase !== "over";
      tools.undo.hidden = !people.length;
      tools.hint.hidden = tools.resign.hidden = !people.length || !isOn;
      tools.go.hidden = !isOn || !(view.paused || view.fault);
      tools.pause.hidden = !isOn || !tools.go.hidden || (people.length > 0 && !view.clocks);
      tools.undo.disabled = !view.moves.some(({ side }) => people.includes(side));
      tools.hint.disabled = !people.includes(view.scene.toMove);
      calls.review.disabled = !view.moves.length;
    });
    const press = (/** @type {HTMLElement} */ tool) => () => tool.hidden || tool.click();
    shortcuts({ u: press(tools.undo), h: press(tools.hint) }, this.signal);
    return [
      h("div", { class: "calls" }, Object.values(calls)),
      h("div", { class: "tools" }, Object.values(tools)),
    ];
  }
}
