// Setting up a position by hand. The server says what may be placed, and whether it is possible.

/** @import { Gesture, Piece, Scene, Side } from "../board/types.js" */
/** @import { Description, Mount, Outcome, Value } from "../types.js" */

import { viewed } from "../address.js";
import { View } from "../board/view.js";
import { button, capitalised, field, fill, h, select, shortcuts, succession, svg } from "../dom.js";
import { announce } from "../notices.js";
import { searchAddress } from "../parts/collections.js";
import { optionsInAddress } from "../parts/rules.js";
import { setUpGame } from "../parts/setup.js";
import { Stage } from "../parts/stage.js";
import { SIDES, sideName } from "../score.js";
import { ask, call } from "../socket.js";
import { preferences, Store } from "../state.js";

/**
 * What has been set up. A piece is known by its `words`.
 * @typedef {{ pieces: Record<string, string>, hands: Record<string, number>, side: Side, rights: string[] }} Placement
 */

/**
 * @typedef {object} Editor
 * @property {Description} game
 * @property {Scene} scene
 * @property {Piece[]} palette
 * @property {boolean} choosesSide false if the number of stones says whose move it is
 * @property {Placement} placement that of the position that is edited
 * @property {Placement | null} start that of the game's start, if it is on the same board
 */

/**
 * `rights` are those that the pieces allow, each with its label. It has a `fault`, or else the rest.
 * @typedef {{ rights: string[][], fault?: string, text?: string, side?: Side, outcome?: Outcome | null }} Reading
 */

const [MOVE, ERASE] = ["Move", "Erase"];

/** @type {Mount} */
export async function mount(root, [game], signal) {
  const base = {
    game: decodeURIComponent(game),
    options: optionsInAddress(),
    position: viewed("position"),
  };
  new EditorScreen(root, await ask("editor.open", base, signal), base, signal);
}

class EditorScreen {
  /** @type {Placement[]} */
  undone = [];
  /** @type {Placement[]} */
  earlier = [];

  /**
   * @param {HTMLElement} root
   * @param {Editor} editor
   * @param {{ game: string, options: Record<string, Value>, position: string | null }} base
   * @param {AbortSignal} signal
   */
  constructor(root, editor, base, signal) {
    this.editor = editor;
    this.base = base;
    this.signal = signal;
    this.nextReading = succession(signal);
    this.cells = Object.keys(editor.scene.board.cells).filter(
      (c) => !(c in editor.placement.hands),
    );
    this.state = new Store({
      /** The history's entry keeps it, so that a reload or Back loses nothing. */
      placement: /** @type {Placement} */ (history.state?.placement ?? editor.placement),
      tool: editor.scene.board.hasEnds ? MOVE : editor.palette[0].words,
      reading: /** @type {Reading | null} */ (null),
      isRead: false,
    });
    this.stage = new Stage(editor.game, { onMove: (cells) => this.use(cells.split(" ")) }, signal);
    this.stage.element.classList.add("editor");
    const title = h("h1", {}, "Set up a position");
    const settings = [this.makeSide(), this.makeRights(), ...this.makeHands()];
    const parts = [title, this.makePalette(), this.makeVerdict(), this.makeUses(), ...settings];
    fill(this.stage.panel, h("div", { class: "stack" }, parts), this.makeTools());
    fill(root, this.stage.element);
    this.state.watch(["placement", "tool"], () => this.stage.show(this.scene(), "play"));
    this.state.watch(["placement"], () => this.read());
  }

  /** The board knows only moves, so each use of the tool is given to it as one. @returns {Scene} */
  scene() {
    const [{ scene, palette }, { placement, tool }] = [this.editor, this.state.now];
    const named = Object.fromEntries(palette.map((piece) => [piece.words, piece]));
    const placed = Object.entries(placement.pieces).map(([cell, words]) => [cell, named[words]]);
    const held = Object.entries(placement.hands).map(([cell, count]) => [
      cell,
      { ...scene.pieces[cell], count },
    ]);
    const routes =
      tool === MOVE
        ? placed.flatMap(([from]) => this.cells.flatMap((to) => (to === from ? [] : [[from, to]])))
        : this.cells.map((cell) => [cell]);
    return {
      ...scene,
      // A disc may be put anywhere in a rack, and need not fall.
      board: { ...scene.board, style: scene.board.style === "rack" ? "grid" : scene.board.style },
      pieces: Object.fromEntries([...placed, ...held]),
      moves: routes.map(
        (cells) => /** @type {Gesture} */ ({ move: cells.join(" "), cells, words: "" }),
      ),
      key: JSON.stringify([placement, tool]),
      toMove: placement.side,
      placing: named[tool] ?? null,
      ...{ last: null, check: null, winning: [], dead: [], territory: {}, refusals: {} },
    };
  }

  /** Putting a piece on its like takes that away. @param {string[]} cells */
  use([cell, target]) {
    const { placement, tool } = this.state.now;
    const { [cell]: standing, ...pieces } = placement.pieces;
    if (target) pieces[target] = standing;
    else if (tool !== ERASE && tool !== standing) pieces[cell] = tool;
    announce(`${target ?? cell}: ${pieces[target ?? cell] ?? "empty"}`);
    this.change({ pieces });
  }

  /** @param {Partial<Placement>} changes */
  change(changes) {
    const { placement } = this.state.now;
    this.earlier.push(placement);
    this.undone = [];
    this.state.set({ placement: { ...placement, ...changes } });
  }

  /** Undo or redo. @param {Placement[]} from @param {Placement[]} to */
  step(from, to) {
    const placement = from.pop();
    if (!placement) return;
    to.push(this.state.now.placement);
    this.state.set({ placement });
  }

  async read() {
    const { placement } = this.state.now;
    history.replaceState({ placement }, "");
    this.state.set({ isRead: false });
    const reading = await ask("editor.read", { ...this.base, ...placement }, this.nextReading());
    this.state.set({ reading, isRead: true });
  }

  makePalette() {
    /** @param {string} tool @param {Node} face */
    const choice = (tool, face) => {
      const name = capitalised(tool);
      const change = () => this.state.set({ tool });
      const checked = tool === this.state.now.tool;
      const radio = h("input", {
        type: "radio",
        name: "tool",
        "aria-label": name,
        checked,
        change,
      });
      return h("label", { title: name }, radio, face);
    };
    const pieces = h("div", { class: "pieces" });
    const draw = () => {
      const isLatin = preferences.now.pieceSet === "latin";
      const view = new View(this.editor.scene, this.stage.facing.now.bottom, isLatin);
      const frame = { viewBox: "-50 -50 100 100", "aria-hidden": "true" };
      fill(
        pieces,
        this.editor.palette.map((p) => choice(p.words, svg("svg", frame, view.draw(p)))),
      );
    };
    preferences.watch(["pieceSet"], draw, this.signal);
    this.stage.facing.watch(["bottom"], draw);
    const tools = this.editor.scene.board.hasEnds ? [MOVE, ERASE] : [ERASE];
    const others = h(
      "div",
      { class: "segments" },
      tools.map((t) => choice(t, h("span", {}, t))),
    );
    // Rows of six or seven, so that a large set has its sides on rows of their own.
    pieces.style.setProperty("--count", `${this.editor.palette.length % 7 ? 6 : 7}`);
    const legend = h("legend", {}, "Choose, then press the board");
    return h("fieldset", { class: "field palette" }, legend, pieces, others);
  }

  makeSide() {
    const sides = SIDES.map((side) => [side, sideName(this.editor.game, side)]);
    const change = () => this.change({ side: /** @type {Side} */ (choice.value) });
    const choice = select({ change }, sides);
    this.state.watch(["placement"], ({ placement }) => {
      choice.value = placement.side;
    });
    return this.editor.choosesSide && field("Side to move", choice);
  }

  /** The boxes are made again only when other rights are on offer, so that they keep the focus. */
  makeRights() {
    const element = h("div", { class: "rights" });
    /** @param {string[]} offer */
    const box = ([right, label]) => {
      const change = () => {
        const others = this.state.now.placement.rights.filter((held) => held !== right);
        this.change({ rights: input.checked ? [...others, right] : others });
      };
      const input = h("input", { type: "checkbox", value: right, change });
      return h("label", {}, input, label);
    };
    this.state.watch(["reading", "placement"], ({ reading, placement }) => {
      const offered = reading?.rights ?? [];
      const labels = offered.map(([, label]) => label).join("");
      if (labels !== element.textContent) fill(element, offered.map(box));
      for (const input of element.querySelectorAll("input")) {
        input.checked = placement.rights.includes(input.value);
      }
    });
    return element;
  }

  makeHands() {
    const { scene, game, placement } = this.editor;
    /** @param {string} cell */
    const counter = (cell) => {
      const { words } = scene.pieces[cell];
      const input = () => {
        const hands = { ...this.state.now.placement.hands, [cell]: count.valueAsNumber || 0 };
        if (count.reportValidity()) this.change({ hands });
      };
      const count = h("input", {
        type: "number",
        min: 0,
        max: 99,
        "aria-label": `${words}s in hand`,
        input,
      });
      this.state.watch(["placement"], (now) => {
        const held = now.placement.hands[cell];
        if (held !== (count.valueAsNumber || 0) || count !== document.activeElement)
          count.value = `${held}`;
      });
      return field(capitalised(words.split(" ").slice(1).join(" ")), count);
    };
    const hands = Map.groupBy(
      Object.keys(placement.hands),
      (cell) => scene.pieces[cell].side ?? "first",
    );
    return [...hands].map(([side, cells]) => {
      const legend = h("legend", {}, `In ${sideName(game, side)}'s hand`);
      return h(
        "fieldset",
        { class: "field" },
        legend,
        h("div", { class: "hand" }, cells.map(counter)),
      );
    });
  }

  makeVerdict() {
    const verdict = h("p", { class: "verdict-line", role: "status" });
    this.state.watch(["reading"], ({ reading }) => {
      if (!reading) return;
      const { fault, outcome, side = "first" } = reading;
      const turn = `${sideName(this.editor.game, side)} to move`;
      verdict.classList.toggle("fault-text", Boolean(fault));
      fill(
        verdict,
        `${capitalised(fault ?? (outcome ? `the game is over: ${outcome.text}` : turn))}.`,
      );
    });
    return verdict;
  }

  makeUses() {
    const [{ game, options }, file] = [this.base, viewed("file")];
    const position = () => this.state.now.reading?.text ?? "";
    const analyse = async () => {
      const { id } = await call("study.open", { game, options, text: position() });
      location.assign(`#/analyse/${id}`);
    };
    const search = () => location.assign(searchAddress(file ?? "", game, options, position()));
    const uses = {
      search: button("analyse", "Search the file", search, "primary"),
      analyse: button("analyse", "Analyse", analyse, file ? undefined : "primary"),
      play: button("play", "Play", () => setUpGame(game, { options, position: position() })),
    };
    uses.search.hidden = !file;
    this.state.watch(["isRead", "reading"], ({ isRead, reading }) => {
      uses.search.disabled = uses.analyse.disabled = !isRead || reading?.text === undefined;
      uses.play.disabled = uses.analyse.disabled || Boolean(reading?.outcome);
    });
    return h("div", { class: "row" }, Object.values(uses));
  }

  makeTools() {
    const { start, placement, scene } = this.editor;
    const hands = Object.fromEntries(Object.keys(placement.hands).map((cell) => [cell, 0]));
    const undo = () => this.step(this.earlier, this.undone);
    const redo = () => this.step(this.undone, this.earlier);
    const switchLetters = () =>
      preferences.set({ pieceSet: preferences.now.pieceSet === "kanji" ? "latin" : "kanji" });
    const tools = {
      undo: button("undo", "Undo", undo, "tool"),
      redo: button("redo", "Redo", redo, "tool"),
      clear: button("trash", "Clear", () => this.change({ pieces: {}, hands, rights: [] }), "tool"),
      start: button("start", "Start", () => start && this.change(start), "tool"),
      flip: button("flip", "Flip", () => this.stage.flip(), "tool"),
      letters: button("letters", "Letters", switchLetters, "tool"),
    };
    tools.letters.hidden = !scene.board.hasWedges;
    tools.start.hidden = !start || !Object.keys(start.pieces).length;
    tools.flip.hidden = !scene.board.flips;
    this.state.watch(["placement"], () => {
      tools.undo.disabled = !this.earlier.length;
      tools.redo.disabled = !this.undone.length;
    });
    shortcuts({ u: undo, r: redo, "Ctrl+z": undo, "Ctrl+Z": redo, "Ctrl+y": redo }, this.signal);
    return h("div", { class: "tools" }, Object.values(tools));
  }
}
