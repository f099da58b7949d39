// The document of a game, as every screen that shows it has it. `web/study.py` is the other end.

/** @import { Markup } from "./board/markup.js" */
/** @import { Bot, Description, MoveNode, Outcome, Value } from "./types.js" */

import { ask, call } from "./socket.js";
import { Store } from "./state.js";

/**
 * What is written at a node. `ownComment` is given where a review has added to the comment.
 * @typedef {object} Notes
 * @property {string} [preface] a comment that comes before the move
 * @property {string} [comment]
 * @property {string} [ownComment]
 * @property {string} [evaluation] as in `[%eval 0.31]`
 * @property {number[]} [glyphs] PGN's numbers for them
 * @property {Markup[]} [markup]
 * @property {string} [ending] for a node that only says how its line ended
 */

/**
 * @typedef {object} Study
 * @property {string} id
 * @property {Description} game
 * @property {Record<string, Value>} options
 * @property {string | null} title
 * @property {string[]} names
 * @property {string | null} event
 * @property {string | null} terms
 * @property {Outcome | null} outcome
 * @property {boolean} isPlayed whether its main line is a game of Play's, and so cannot be edited
 * @property {MoveNode[]} nodes
 * @property {number} end the main line's last node
 * @property {number} firstNode where it opens
 * @property {string | null} undo what an undo would take back
 * @property {string | null} redo
 * @property {string[]} notices what was wrong with the record
 * @property {string[]} glyphSides the sides that PGN's glyphs call White and Black
 * @property {{ shapes: string[], colours: string[] }} palette what can be drawn
 * @property {{ name: string, holdsVariations: boolean }[]} formats
 * @property {Bot[]} analysts
 */

/** A tree of moves. Its root is node 0, and a node without an `id` is known by its place. */
export class MoveTree {
  /** @type {Map<number, MoveNode & { children: number[] }>} */
  #nodes = new Map();

  /** @param {MoveNode[]} nodes each after its parent @param {number} [end] of the main line */
  constructor(nodes, end) {
    for (const [place, node] of nodes.entries()) {
      this.#nodes.set(node.id ?? place, { ...node, children: [] });
      if (node.parent !== null) this.get(node.parent).children.push(node.id ?? place);
    }
    this.end = end;
    this.mainLine = this.line(0);
    /** The main line's nodes that are moves. */
    this.played = this.mainLine.filter((id) => this.get(id).move);
  }

  /** @param {number} id */
  has(id) {
    return this.#nodes.has(id);
  }

  /** @param {number} id */
  get(id) {
    return this.#nodes.get(id) ?? { parent: null, children: [] };
  }

  /** A node and those that go on from it, to the end of its line. @param {number} from */
  line(from) {
    const line = [from];
    for (let at = from; at !== this.end && this.get(at).children.length; line.push(at)) {
      [at] = this.get(at).children;
    }
    return line;
  }

  /** The position after so many moves of the main line, as the next move found it. @param {number} ply */
  atPly(ply) {
    const next = this.played[ply];
    return (next === undefined ? this.mainLine.at(-1) : this.get(next).parent) ?? 0;
  }

  /** How many of the main line's moves come before a node's position. @param {number} id */
  plyAt(id) {
    const before = this.mainLine.slice(0, this.mainLine.indexOf(id) + 1);
    return before.filter((each) => this.get(each).move).length;
  }
}

/** @param {Study} study */
const withTree = (study) => ({ study, tree: new MoveTree(study.nodes, study.end) });

/** @type {typeof Store<{ study: Study, tree: MoveTree }>} */
const StudyStore = Store;

export class FollowedStudy extends StudyStore {
  /**
   * Follow a study as it is changed, in this tab or any other.
   * @param {string} id
   * @param {AbortSignal} signal
   * @returns {Promise<FollowedStudy>}
   */
  static open(id, signal) {
    return new Promise((resolve, reject) => {
      /** @type {FollowedStudy | undefined} */
      let followed;
      const onUpdate = (/** @type {Study} */ study) => {
        followed?.set(withTree(study));
        followed ??= new FollowedStudy(withTree(study));
        resolve(followed);
      };
      call("study.follow", { id }, { signal, onUpdate, repeatable: true }).catch((error) => {
        if (followed) throw error;
        reject(error);
      });
    });
  }

  get id() {
    return this.now.study.id;
  }

  /**
   * Make an edit, and return the node to show.
   * @param {string} op
   * @param {object} [args]
   * @param {boolean} [repeatable] whether it may be made twice, and so can wait out a lost connection
   */
  async edit(op, args, repeatable) {
    const { id } = this;
    /** @type {number} */
    const node = await call(op, { id, ...args }, { repeatable });
    if (!this.now.tree.has(node)) this.set(withTree(await ask("study.get", { id })));
    return node;
  }
}
