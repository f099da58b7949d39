// The analysis board: a record's tree of moves, which the visitor walks and adds to.

/** @import { Mount, MoveNode, Position, Study } from "../types.js" */

import { button, fill, h, shortcuts, succession } from "../dom.js";
import { download } from "../files.js";
import { announce, confirm, dialog } from "../notices.js";
import { EnginePanel } from "../parts/engine.js";
import { childrenOf, MoveList } from "../parts/moves.js";
import { opener } from "../parts/opener.js";
import { savedList, titleOf } from "../parts/saved.js";
import { setUpGame } from "../parts/setup.js";
import { Stage } from "../parts/stage.js";
import { ask, call } from "../socket.js";
import { Store } from "../state.js";

/** @type {Mount} */
export async function mount(root, [id, node], signal) {
  if (id) {
    const screen = new AnalyseScreen(root, await ask("study.get", { id }, signal), signal);
    return screen.go(node === undefined ? screen.firstNode() : Number(node) || 0);
  }
  const lead = "Try moves on a board, with the engine's best lines as you go.";
  const head = h("header", {}, h("h1", {}, "Analyse"), h("p", {}, lead));
  const page = h("div", { class: "page" }, head, opener("analyse", signal));
  fill(root, page);
  page.append(await savedList("Your analyses", "study", (each) => `#/analyse/${each}`, signal));
}

class AnalyseScreen {
  /** @param {HTMLElement} root @param {Study} study @param {AbortSignal} signal */
  constructor(root, study, signal) {
    this.study = study;
    this.signal = signal;
    this.nextPosition = succession(signal);
    /** It trails the chosen node until the position has come. */
    this.onBoard = { node: 0, revision: study.revision };
    this.state = new Store({
      nodes: study.nodes,
      revision: study.revision,
      node: 0,
      position: /** @type {Position | null} */ (null),
    });
    const play = (/** @type {string[]} */ moves) => this.edit("play", moves);
    const actions = h("div", { class: "board-actions" });
    this.stage = new Stage(study.game, { onMove: (move) => play([move]), actions }, signal);
    this.stage.faceVisitor(study.names);
    this.engine = new EnginePanel(study, this.stage, play, signal);
    const record = [this.makeFacts(), this.makeList(), this.makeStepper()];
    fill(this.stage.panel, this.engine.element, record, actions, this.makeTools());
    fill(root, h("h1", { class: "unseen" }, `Analysis: ${titleOf(study)}`), this.stage.element);
  }

  get children() {
    return childrenOf(this.state.now.nodes);
  }

  /** A named game opens at its start, and bare moves at the position that they lead to. */
  firstNode() {
    return this.study.names.every((name) => name === "?") ? this.endOfLine(0) : 0;
  }

  /** @param {number} from */
  endOfLine(from) {
    const { children } = this;
    let node = from;
    while (children[node].length) node = children[node][0];
    return node;
  }

  /** @param {number | null | undefined} wanted @returns {Promise<void>} */
  async go(wanted) {
    if (wanted == null) return;
    const [{ id }, node] = [this.study, this.state.now.nodes[wanted] ? wanted : 0];
    this.state.set({ node });
    history.replaceState(null, "", `#/analyse/${id}/${node}`);
    const [place, signal] = [{ node, revision: this.state.now.revision }, this.nextPosition()];
    /** @type {Position | null} */
    const position = await ask("study.position", { id, ...place }, signal);
    if (!position) {
      const { nodes, revision } = await ask("study.get", { id }, signal); // another tab's edit
      this.state.set({ nodes, revision, node: 0 });
      return this.go(node);
    }
    this.onBoard = place;
    this.state.set({ position });
    this.stage.show(position.scene, position.outcome ? "view" : "play");
    announce(position.scene.announcement || "The starting position.");
    this.engine.examine(node, position);
  }

  /** @param {"play" | "delete" | "promote"} action @param {string[]} [moves] */
  async edit(action, moves) {
    const args = { id: this.study.id, ...this.onBoard, action, moves };
    try {
      /** @type {{ nodes: MoveNode[], revision: number, node: number }} */
      const edited = await call("study.edit", args, { signal: this.signal });
      this.state.set(edited);
    } finally {
      if (!this.signal.aborted) await this.go(this.state.now.node);
    }
  }

  async cut() {
    const isLast = !this.children[this.state.now.node].length;
    if (isLast || (await confirm("Delete this move and all after it?", "Delete"))) {
      await this.edit("delete");
    }
  }

  /** Go to another move from the same position. @param {number} step */
  sidestep(step) {
    const { nodes, node } = this.state.now;
    const { parent } = nodes[node];
    const others = parent === null ? [] : this.children[parent];
    return this.go(others[others.indexOf(node) + step]);
  }

  share() {
    const text = h("textarea", { readonly: true, rows: 3 }, this.state.now.position?.text);
    const save = () => download("study.record", { id: this.study.id });
    const position = h("label", { class: "field" }, h("span", {}, "This position"), text);
    const record = button("download", "Save the record, with its variations", save, "primary");
    dialog("Export", h("div", { class: "stack" }, position, record));
    text.select();
  }

  makeFacts() {
    const facts = h("p", { class: "facts" });
    const { event, terms, outcome } = this.study;
    this.state.watch(["position"], ({ position }) => {
      const known = [titleOf(this.study), event, outcome?.text, terms, position?.opening];
      const shown = [...known, ...(position?.scene.notes ?? [])].filter((t) => t && t !== "?");
      facts.title = shown.join(" · ");
      fill(facts, facts.title);
    });
    return facts;
  }

  makeList() {
    const list = new MoveList((node) => this.go(node));
    this.state.watch(["nodes"], ({ nodes }) => list.show(nodes));
    this.state.watch(["nodes", "node", "position"], ({ node }) => list.mark(node));
    return list.element;
  }

  makeStepper() {
    shortcuts({ ArrowUp: () => this.sidestep(-1), ArrowDown: () => this.sidestep(1) }, this.signal);
    const go = {
      start: () => this.go(0),
      back: () => this.go(this.state.now.nodes[this.state.now.node].parent),
      forward: () => this.go(this.children[this.state.now.node][0]),
      end: () => this.go(this.endOfLine(this.state.now.node)),
    };
    return this.stage.stepper(go, this.signal);
  }

  makeTools() {
    const { id, game, options } = this.study;
    const explore = () => location.assign(`#/explore/${id}/${this.state.now.node}`);
    const playOn = () => setUpGame(game.key, { options, position: this.state.now.position?.text });
    const tools = {
      promote: button("promote", "Promote", () => this.edit("promote"), "tool"),
      cut: button("trash", "Delete", () => this.cut(), "tool"),
      tree: button("tree", "Tree", explore, "tool"),
      play: button("play", "Play on", playOn, "tool"),
      review: button("review", "Review", () => location.assign(`#/review/${id}`), "tool"),
      share: button("download", "Export", () => this.share(), "tool"),
    };
    this.state.watch(["nodes", "node", "position"], ({ nodes, node, position }) => {
      tools.promote.disabled = node <= this.endOfLine(0);
      tools.cut.disabled = node === 0;
      tools.tree.disabled = tools.play.disabled = !position || Boolean(position.outcome);
      tools.review.disabled = nodes.length === 1;
    });
    return h("div", { class: "tools" }, Object.values(tools));
  }
}
