// A move that is made during the opponent's turn, and played at once if it is then legal.

/** @import { Gesture } from "../board/types.js" */
/** @import { GameView } from "../types.js" */

import { succession } from "../dom.js";
import { ask } from "../socket.js";
import { Store } from "../state.js";
import { isTakenBack } from "./status.js";

/** Where pieces are only put down, a stray click would too easily be one. @param {GameView} view */
function takesPremoves({ mine, mover, scene, paused }) {
  const isWaiting = mine.length === 1 && mover !== null && mover !== mine[0] && !paused;
  return isWaiting && scene.moves.some(({ cells }) => cells.length > 1);
}

export class Premoves {
  /** `possible` has the moves that may be legal after the opponent's. */
  state = new Store({
    possible: /** @type {Gesture[]} */ ([]),
    chosen: /** @type {Gesture | null} */ (null),
  });
  /** @type {GameView | null} */
  #view = null;
  #nextRequest;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#nextRequest = succession(signal);
  }

  /** Follow the game. Returns the move to play, if its turn has come. @param {GameView} view */
  update(view) {
    const [before, { chosen }] = [this.#view, this.state.now];
    this.#view = view;
    if (view.stamp === before?.stamp && takesPremoves(view) === takesPremoves(before)) return null;
    const signal = this.#nextRequest();
    this.state.set({ possible: [], chosen: null });
    if (takesPremoves(view)) this.#fetch(view, signal);
    const isDue = before && !isTakenBack(before, view) && view.mover === view.mine[0];
    return (isDue && view.scene.moves.find(({ move }) => move === chosen?.move)?.move) || null;
  }

  /** @param {GameView} view @param {AbortSignal} signal */
  async #fetch({ id, moves }, signal) {
    this.state.set({ possible: await ask("game.premoves", { id, ply: moves.length }, signal) });
  }
}
