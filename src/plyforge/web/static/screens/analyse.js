// The analysis board: a study's tree of moves, which the visitor walks, adds to and annotates.

/** @import { Markup } from "../board/markup.js" */
/** @import { Mount, Position } from "../types.js" */

import { moveTo, remember, viewed } from "../address.js";
import { button, fill, h, shortcuts, singleClicks, succession } from "../dom.js";
import { announce } from "../notices.js";
import { Annotator } from "../parts/annotator.js";
import { filesList } from "../parts/collections.js";
import { EnginePanel } from "../parts/engine.js";
import { OpeningExplorer } from "../parts/explorer.js";
import { LifePanel } from "../parts/life.js";
import { MoveList } from "../parts/moves.js";
import { opener } from "../parts/opener.js";
import { offerExport, recordNotices } from "../parts/record.js";
import { editorAddress } from "../parts/rules.js";
import { savedList, titleOf } from "../parts/saved.js";
import { setUpGame } from "../parts/setup.js";
import { pensOf, Sketch } from "../parts/sketch.js";
import { Stage } from "../parts/stage.js";
import { ask } from "../socket.js";
import { app, Store } from "../state.js";
import { FollowedStudy } from "../study.js";

/** @type {Mount} */
export async function mount(root, [id, node], signal) {
  if (id) {
    const followed = await FollowedStudy.open(id, signal);
    const [{ study, tree }, ply] = [followed.now, viewed("ply")];
    const usual = ply === null ? study.firstNode : tree.atPly(Number(ply));
    remember({ ply: null });
    return new AnalyseScreen(root, followed, signal).go(node ? Number(node) : usual);
  }
  const lead = "Try moves on a board, with the engine's best lines as you go.";
  const head = h("header", {}, h("h1", {}, "Analyse"), h("p", {}, lead));
  const page = h("div", { class: "page" }, head, opener("analyse", signal));
  fill(root, page);
  const analyses = savedList("Your analyses", "study", (each) => `#/analyse/${each}`, signal);
  page.append(...(await Promise.all([filesList(signal), analyses])));
}

class AnalyseScreen {
  state = new Store({
    /** The chosen node. `shown` trails it until its `position` has come. */
    node: 0,
    shown: 0,
    position: /** @type {Position | null} */ (null),
    isAnnotating: Boolean(viewed("annotate")),
  });

  /** @param {HTMLElement} root @param {FollowedStudy} followed @param {AbortSignal} signal */
  constructor(root, followed, signal) {
    const { study } = followed.now;
    this.followed = followed;
    this.signal = signal;
    this.nextPosition = succession(signal);
    const actions = h("div", { class: "board-actions" });
    const onMove = (/** @type {string} */ move) => this.play([move]);
    const onToggle = (/** @type {string} */ cell) => this.life.choose(cell);
    this.stage = new Stage(study.game, { onMove, onToggle, actions }, signal);
    this.stage.faceVisitor(study.names);
    this.engine = new EnginePanel(study, this.stage, (moves) => this.play(moves), signal);
    this.explorer = new OpeningExplorer(study.game, study.options, (m) => this.play([m]), signal);
    /** @type {LifePanel} */
    this.life = new LifePanel(study, this.stage, (moves) => this.play(moves), signal);
    const record = [
      this.life.element,
      this.explorer.element,
      this.makeFacts(),
      this.makeList(),
      this.makeAnnotator(),
      this.makeStepper(),
    ];
    actions.append(this.makeRollButton());
    const tools = [actions, this.makeEditTools(), this.makeTools()];
    fill(this.stage.panel, recordNotices(followed, signal), this.engine.element, record, tools);
    fill(root, h("h1", { class: "unseen" }, `Analysis: ${titleOf(study)}`), this.stage.element);
    this.stayInTree();
  }

  get study() {
    return this.followed.now.study;
  }

  get tree() {
    return this.followed.now.tree;
  }

  /** Call `draw` now, and after any change to the study or to the view of it. @param {() => void} draw */
  watch(draw) {
    this.followed.watch(["study"], draw);
    this.state.watch(["node", "position", "isAnnotating"], draw);
  }

  /** If the chosen move is deleted, here or in another tab, go back to one that is left. */
  stayInTree() {
    let before = this.tree;
    this.followed.watch(["tree"], ({ tree }) => {
      let { node } = this.state.now;
      while (!tree.has(node)) node = before.get(node).parent ?? 0;
      before = tree;
      if (node !== this.state.now.node) this.go(node);
    });
  }

  /** @param {number | null | undefined} wanted */
  async go(wanted) {
    if (wanted == null || this.signal.aborted) return;
    const [{ id }, node] = [this.study, this.tree.has(wanted) ? wanted : 0];
    this.state.set({ node });
    moveTo("analyse", id, node);
    /** @type {Position} */
    const position = await ask("study.position", { id, node }, this.nextPosition());
    this.stage.show(position.scene, position.outcome ? "view" : "play");
    this.state.set({ shown: node, position });
    announce(position.scene.announcement || "The starting position.");
    this.engine.examine(node, position);
    this.life.examine(node, position, this.tree.get(node).markup ?? []);
    this.explorer.examine(position.text);
  }

  /** Make an edit, and go where it leads. @param {string} op @param {object} [args] */
  async edit(op, args) {
    let node;
    try {
      node = await this.followed.edit(op, args);
    } finally {
      await this.go(node ?? this.state.now.node);
    }
  }

  /** Play some moves from the position on the board. @param {string[]} moves */
  play(moves) {
    return this.edit("study.play", { node: this.state.now.shown, moves });
  }

  /** Go to another move from the same position. @param {number} step */
  sidestep(step) {
    const { node } = this.state.now;
    const { parent } = this.tree.get(node);
    const others = parent === null ? [] : this.tree.get(parent).children;
    return this.go(others[others.indexOf(node) + step]);
  }

  makeFacts() {
    const facts = h("p", { class: "facts" });
    this.watch(() => {
      const [{ event, terms, outcome }, { position }] = [this.study, this.state.now];
      const known = [titleOf(this.study), event, outcome?.text, terms, position?.opening];
      const shown = [...known, ...(position?.scene.notes ?? [])].filter((t) => t && t !== "?");
      facts.title = shown.join(" · ");
      fill(facts, facts.title);
    });
    return facts;
  }

  makeList() {
    const list = new MoveList((node) => this.go(node));
    this.followed.watch(["study"], ({ study }) => list.show(study.nodes, study));
    this.watch(() => list.mark(this.state.now.node));
    return list.element;
  }

  makeSketch() {
    const drawn = () => this.tree.get(this.state.now.shown).markup ?? [];
    const onDraw = (/** @type {Markup} */ markup) =>
      this.followed.edit("study.draw", { node: this.state.now.shown, ...markup });
    const sketch = new Sketch(this.stage, pensOf(this.study.palette), { drawn, onDraw });
    const show = () => {
      const [{ position }, { draft }] = [this.state.now, sketch.state.now];
      const shown = [...drawn(), ...this.life.markup(), ...(draft ? [draft] : [])];
      if (position) this.stage.board.drawOn(position.scene, shown);
    };
    this.watch(show);
    sketch.state.watch(["draft"], show);
    this.life.state.watch(["target", "answer"], show);
    return sketch;
  }

  makeAnnotator() {
    const sketch = this.makeSketch();
    const annotator = new Annotator(this.followed, sketch, this.signal);
    this.state.watch(["isAnnotating"], ({ isAnnotating }) => {
      annotator.element.hidden = !isAnnotating;
      remember({ annotate: isAnnotating });
      sketch.state.set({ pen: null });
    });
    this.watch(() => annotator.show(this.state.now.node));
    const write = () => {
      this.state.set({ isAnnotating: true });
      annotator.comment.element.focus();
    };
    shortcuts({ c: write }, this.signal);
    return annotator.element;
  }

  makeStepper() {
    shortcuts({ ArrowUp: () => this.sidestep(-1), ArrowDown: () => this.sidestep(1) }, this.signal);
    const go = {
      start: () => this.go(0),
      back: () => this.go(this.tree.get(this.state.now.node).parent),
      forward: () => this.go(this.tree.get(this.state.now.node).children[0]),
      end: () => this.go(this.tree.line(this.state.now.node).at(-1)),
    };
    return this.stage.stepper(go, this.signal);
  }

  /** The board's own buttons pick an outcome, and this one leaves it to chance. */
  makeRollButton() {
    if (!this.study.game.hasChance) return "";
    const click = () => this.edit("study.roll", { node: this.state.now.shown });
    const roll = singleClicks(button("die", "Roll the dice", click, "primary"));
    this.state.watch(["position"], ({ position }) => {
      roll.hidden = !position?.scene.dice?.isDue;
    });
    shortcuts({ d: () => roll.hidden || roll.click() }, this.signal);
    return roll;
  }

  makeEditTools() {
    const act = (/** @type {string} */ action) => () =>
      this.edit("study.edit", { node: this.state.now.shown, action });
    const annotate = () => {
      this.state.set({ isAnnotating: !this.state.now.isAnnotating });
      // In a small panel, show as much of what it opens as leaves the button in view.
      for (const part of [this.stage.panel.querySelector(".annotator"), tools.annotate]) {
        part?.scrollIntoView({ block: "nearest" });
      }
    };
    const tools = {
      undo: button("undo", "Undo", () => this.edit("study.undo"), "tool"),
      redo: button("redo", "Redo", () => this.edit("study.redo"), "tool"),
      promote: button("promote", "Promote", act("promote"), "tool"),
      cut: singleClicks(button("trash", "Delete", act("delete"), "tool")),
      annotate: button("rename", "Annotate", annotate, "tool"),
    };
    this.watch(() => {
      const [{ undo, redo, isPlayed }, { node, isAnnotating }] = [this.study, this.state.now];
      const isMain = this.tree.mainLine.includes(node);
      Object.assign(tools.undo, { disabled: !undo, title: undo ? `Undo ${undo}` : "" });
      Object.assign(tools.redo, { disabled: !redo, title: redo ? `Redo ${redo}` : "" });
      tools.promote.disabled = isMain || isPlayed;
      tools.cut.disabled = node === 0 || (isMain && isPlayed);
      tools.annotate.setAttribute("aria-pressed", `${isAnnotating}`);
    });
    const [undo, redo] = [() => tools.undo.click(), () => tools.redo.click()];
    const keys = { u: undo, r: redo, "Ctrl+z": undo, "Ctrl+Z": redo, "Ctrl+y": redo };
    shortcuts(keys, this.signal);
    return h("div", { class: "tools" }, Object.values(tools));
  }

  makeTools() {
    const { id, game, options, isPlayed } = this.study;
    const text = () => this.state.now.position?.text ?? "";
    const explore = () => location.assign(`#/explore/${id}/${this.state.now.node}`);
    const setUp = () => location.assign(editorAddress(game.key, options, { position: text() }));
    const tools = {
      game: button("back", "Game", () => location.assign(`#/play/${id}`), "tool"),
      tree: button("tree", "Tree", explore, "tool"),
      life: this.life.tool,
      play: button(
        "play",
        "Play on",
        () => setUpGame(game.key, { options, position: text() }),
        "tool",
      ),
      setUp: button("place", "Set up", setUp, "tool"),
      review: button("review", "Review", () => location.assign(`#/review/${id}`), "tool"),
      share: button("download", "Export", () => offerExport(this.study, text()), "tool"),
    };
    tools.game.hidden = !isPlayed;
    tools.tree.hidden = game.hasChance;
    tools.setUp.hidden = !app.now.catalog.games.find(({ key }) => key === game.key)?.canSetUp;
    this.watch(() => {
      const { position } = this.state.now;
      tools.tree.disabled = tools.play.disabled = !position || Boolean(position.outcome);
      tools.review.disabled = !this.tree.played.length;
    });
    return h("div", { class: "tools" }, Object.values(tools));
  }
}
