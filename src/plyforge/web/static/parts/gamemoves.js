// Play's list of moves. Once the game has notes or variations, it is the list of its study.

/** @import { Study } from "../study.js" */
/** @import { GameView } from "../types.js" */

import { call } from "../socket.js";
import { Store } from "../state.js";
import { MoveTree } from "../study.js";
import { MoveList } from "./moves.js";
import { mayStudy } from "./playtools.js";

export class GameMoves {
  state = new Store({ study: /** @type {Study | null} */ (null) });
  #tree = new MoveTree([]);
  /** The moves that the tree has before the game's first. */
  #earlier = 0;
  #isFollowing = false;

  /** @param {string} id @param {(ply: number) => unknown} onChoose @param {AbortSignal} signal */
  constructor(id, onChoose, signal) {
    this.id = id;
    this.signal = signal;
    this.list = new MoveList((node) => {
      if (this.#tree.mainLine.includes(node)) onChoose(this.#tree.plyAt(node) - this.#earlier);
      else location.assign(`#/analyse/${id}/${node}`);
    });
  }

  async #followNotes() {
    const { id, signal } = this;
    const onUpdate = (/** @type {Study} */ study) => this.state.set({ study });
    this.#isFollowing = true;
    try {
      await call("study.notes", { id }, { signal, onUpdate, repeatable: true });
    } finally {
      if (!signal.aborted) this.state.set({ study: null });
    }
  }

  /** @param {GameView} view */
  show(view) {
    const { moves, earlier } = view;
    if (!this.#isFollowing && mayStudy(view)) this.#followNotes();
    const { study } = this.state.now;
    const bare = [{ parent: null }, ...moves.map((move, parent) => ({ ...move, parent }))];
    this.#tree = new MoveTree(study?.nodes ?? bare, study?.end);
    this.#earlier = study ? earlier : 0;
    this.list.show(study?.nodes ?? bare, study ?? {});
  }

  /** @param {number} ply */
  mark(ply) {
    this.list.mark(this.#tree.atPly(this.#earlier + ply));
  }

  /** What is drawn on the position after so many moves. @param {number} ply */
  markupAt(ply) {
    const node = this.#tree.atPly(this.#earlier + ply);
    const isKnown = this.#earlier + ply <= this.#tree.played.length;
    return (isKnown && this.#tree.get(node).markup) || [];
  }
}
