// A game in progress. The server sends the whole of it after each change.

/** @import { Gesture, Scene } from "../board/types.js" */
/** @import { GameView, Line, Mount } from "../types.js" */

import { moveTo, viewed } from "../address.js";
import { fill, h, icon, iconButton, succession } from "../dom.js";
import { announce } from "../notices.js";
import { GameMoves } from "../parts/gamemoves.js";
import { Invitation } from "../parts/invitation.js";
import { PlayerBar } from "../parts/playerbar.js";
import { playTools } from "../parts/playtools.js";
import { Premoves } from "../parts/premoves.js";
import { Stage } from "../parts/stage.js";
import { factsOf, isTakenBack, newsOf, offerText, soundOf, statusOf } from "../parts/status.js";
import { other } from "../score.js";
import { ask, call } from "../socket.js";
import { sound } from "../sounds.js";
import { preferences, Store } from "../state.js";

/**
 * @typedef {object} Playing
 * @property {GameView} view
 * @property {number} arrived when the view did
 * @property {{ ply: number, scene: Scene } | null} past an earlier position that is being looked at
 * @property {Line | null} hint
 */

/** @type {Mount} */
export async function mount(root, [id, ply], signal) {
  const key = viewed("key");
  /** @type {PlayScreen | undefined} */
  let screen;
  /** @param {GameView} view */
  const onUpdate = (view) => {
    if (screen) return screen.update(view);
    screen = new PlayScreen(root, view, key, signal);
    if (/^\d+$/.test(ply ?? "")) screen.lookAt(Number(ply));
  };
  await call("game.follow", { id, key }, { signal, onUpdate, repeatable: true });
}

/** @param {AbortSignal} signal */
function soundSwitch(signal) {
  const flip = () => preferences.set({ hasSound: !preferences.now.hasSound });
  const toggle = iconButton("sound", "Sounds", flip);
  const show = () => {
    toggle.ariaPressed = `${preferences.now.hasSound}`;
    fill(toggle, icon(preferences.now.hasSound ? "sound" : "mute"));
  };
  preferences.watch(["hasSound"], show, signal);
  return toggle;
}

export class PlayScreen {
  /**
   * @param {HTMLElement} root
   * @param {GameView} view
   * @param {string | null} key that of the link by which the visitor came
   * @param {AbortSignal} signal
   */
  constructor(root, view, key, signal) {
    this.id = view.id;
    this.key = key;
    this.signal = signal;
    this.nextPosition = succession(signal);
    this.nextHint = succession(signal);
    /** The ply on its way to the board, so that quick steps add up. @type {number | null} */
    this.pendingPly = null;
    /** @type {Playing} */
    const first = { view, arrived: performance.now(), past: null, hint: null };
    this.state = new Store(first);
    this.premoves = new Premoves(signal);
    this.premoves.update(view);
    const actions = h("div", { class: "board-actions" });
    const handlers = {
      onMove: (/** @type {string} */ move) => this.move(move),
      onPremove: (/** @type {Gesture | null} */ chosen) => this.premove(chosen),
      onToggle: (/** @type {string} */ cell) => this.send("game.toggle", { cell }),
    };
    this.stage = new Stage(view.game, { ...handlers, actions }, signal);
    this.stage.element.classList.add("with-players");
    if (view.mine.length === 1) this.stage.face(view.mine[0]);
    fill(this.stage.panel, this.makeRecord(), this.makeStatus(), actions, playTools(this));
    this.stage.element.append(...this.makePlayerBars());
    fill(root, h("h1", { class: "unseen" }, view.game.title), this.stage.element);
    this.state.watch(["view", "past"], () => this.showBoard());
    this.premoves.state.watch(["possible", "chosen"], () => this.showBoard());
    this.state.watch(["view", "past", "hint"], ({ hint, past }) => {
      this.stage.board.overlays = hint && !past ? { hint: hint.move } : {};
    });
    this.state.watch(["past"], ({ past }) => moveTo("play", this.id, past?.ply));
    announce(statusOf(view)[0]);
  }

  get view() {
    return this.state.now.view;
  }

  /** The number of moves played in the position on the board. */
  get ply() {
    return this.state.now.past?.ply ?? this.view.moves.length;
  }

  /** @param {GameView} view */
  update(view) {
    const { view: before, past, hint } = this.state.now;
    const isSame = view.stamp === before.stamp && view.phase === before.phase;
    if (!isSame) this.nextHint();
    for (const news of newsOf(before, view)) announce(news);
    const heard = soundOf(before, view);
    if (heard) sound(heard);
    if (view.mine.length > before.mine.length) this.stage.face(view.mine[0]);
    this.state.set({
      view,
      arrived: performance.now(),
      past: isTakenBack(before, view) ? null : past,
      hint: isSame ? hint : null,
    });
    const due = this.premoves.update(view);
    if (due) this.move(due);
    if (view.linked && view.rematch && !before.rematch) location.hash = `#/play/${view.rematch}`;
  }

  showBoard() {
    const { view, past } = this.state.now;
    const { possible, chosen } = this.premoves.state.now;
    const { scene, mover, mine } = view;
    this.stage.board.premove = past ? null : chosen;
    if (past) this.stage.show(past.scene, "view");
    else if (view.phase === "counting" && mine.length) this.stage.show(scene, "mark");
    else if (mover && mine.includes(mover)) this.stage.show(scene, "play");
    else if (mover && possible.length) this.stage.show({ ...scene, moves: possible }, "premove");
    else this.stage.show(scene, "view");
  }

  /** @param {string} op @param {object} args @param {boolean} [repeatable] */
  async send(op, args, repeatable) {
    try {
      return await call(op, { id: this.id, ...args }, { repeatable });
    } catch (error) {
      this.showBoard();
      throw error;
    }
  }

  /** It waits out a lost connection, since the server makes it only once. @param {string} move */
  move(move) {
    return this.send("game.move", { ply: this.view.moves.length, move }, true);
  }

  /** @param {Gesture | null} chosen */
  premove(chosen) {
    this.premoves.state.set({ chosen });
    announce(chosen ? `Premove: ${chosen.cells.join(" to ")}` : "Premove withdrawn.");
  }

  /** @param {string} action */
  act(action) {
    return this.send("game.act", { action });
  }

  /** It is refused if the game is no longer as the player sees it. @param {string} action */
  agree(action) {
    return this.send("game.act", { action, stamp: this.view.stamp });
  }

  async rematch() {
    const id = await this.send("game.rematch", {});
    if (id && !this.signal.aborted) location.hash = `#/play/${id}`;
  }

  /** @param {number} wanted */
  async lookAt(wanted) {
    const [ply, signal] = [Math.max(wanted, 0), this.nextPosition()];
    const isPast = ply < this.view.moves.length;
    this.pendingPly = isPast ? ply : null;
    try {
      const scene =
        isPast && (await ask("game.scene", { id: this.id, ply, key: this.key }, signal));
      this.state.set({ past: scene ? { ply, scene } : null });
      announce((scene || this.view.scene).announcement || "The starting position.");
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

  /** @param {"analyse" | "review"} screen */
  study(screen) {
    const view = screen === "analyse" ? `?ply=${this.view.earlier + this.ply}` : "";
    location.hash = `#/${screen}/${this.id}${view}`;
  }

  makePlayerBars() {
    const [top, bottom] = [new PlayerBar("top", this.signal), new PlayerBar("bottom", this.signal)];
    const show = () => {
      const { view, arrived, past } = this.state.now;
      const shown = past ?? { ply: view.moves.length, scene: view.scene };
      top.show(view, other(this.stage.facing.now.bottom), arrived, shown);
      bottom.show(view, this.stage.facing.now.bottom, arrived, shown);
    };
    this.state.watch(["view", "past"], show);
    this.stage.facing.watch(["bottom"], show);
    return [top.element, bottom.element];
  }

  makeRecord() {
    const facts = h("p", { class: "facts" });
    const moves = new GameMoves(this.id, (ply) => this.lookAt(ply), this.signal);
    const mark = () => {
      const { view, past } = this.state.now;
      this.stage.board.drawOn(past?.scene ?? view.scene, moves.markupAt(this.ply));
      requestAnimationFrame(() => moves.mark(this.ply));
    };
    const show = () => {
      fill(facts, factsOf(this.view));
      moves.show(this.view);
      mark();
    };
    this.state.watch(["view"], show);
    this.state.watch(["past"], mark);
    moves.state.watch(["study"], show);
    const go = {
      start: () => this.lookAt(0),
      back: () => this.lookAt((this.pendingPly ?? this.ply) - 1),
      forward: () => this.lookAt((this.pendingPly ?? this.ply) + 1),
      end: () => this.lookAt(Infinity),
    };
    const stepper = this.stage.stepper(go, this.signal);
    stepper.append(soundSwitch(this.signal));
    return [facts, moves.list.element, stepper];
  }

  makeStatus() {
    const [status, invitation] = [h("div", { class: "status" }), new Invitation()];
    this.state.watch(["view", "hint"], ({ view, hint }) => {
      const [headline, detail] = statusOf(view);
      const lines = [hint ? `Hint: ${hint.labels[0]}` : detail, ...view.scene.notes];
      const small = h("small", {}, lines.filter(Boolean).join(" · "));
      const offer = view.offer && h("p", { class: "offer" }, offerText(view));
      status.dataset.phase = view.phase;
      fill(status, h("strong", {}, headline), small, offer);
      invitation.show(view, this.key);
    });
    return [status, invitation.element];
  }
}
