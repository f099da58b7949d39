// The tools for writing at a move: its comments, its glyphs, and pens for the board.

/** @import { FollowedStudy } from "../study.js" */
/** @import { Pen, Sketch } from "./sketch.js" */

import { OUTLINES } from "../board/markup.js";
import { capitalised, h, iconButton, svg } from "../dom.js";
import { glyphMeaning, glyphSign, OFFERED_GLYPHS } from "./glyphs.js";
import { numbered } from "./moves.js";

const SAVE_MS = 500;

/** A comment that is saved as it is typed. Words that could not be saved stay, and are sent again. */
class CommentBox {
  #node = 0;
  /** The words that the typing started from. */
  #was = "";
  #timer = 0;
  #saving = 0;

  /** @param {FollowedStudy} followed @param {"comment" | "preface"} place @param {AbortSignal} signal */
  constructor(followed, place, signal) {
    this.followed = followed;
    this.place = place;
    const save = () => this.save();
    const input = () => {
      clearTimeout(this.#timer);
      this.#timer = window.setTimeout(save, SAVE_MS);
    };
    const keydown = (/** @type {KeyboardEvent} */ { key }) =>
      key === "Escape" && this.element.blur();
    /** @type {HTMLTextAreaElement} */
    this.element = h("textarea", { rows: place === "comment" ? 2 : 1, input, blur: save, keydown });
    addEventListener("beforeunload", save, { signal });
    addEventListener("pagehide", save, { signal });
    signal.addEventListener("abort", save);
  }

  async save() {
    const [node, was, text] = [this.#node, this.#was, this.element.value];
    clearTimeout(this.#timer);
    if (text === was) return;
    this.#was = text;
    this.#saving++;
    try {
      await this.followed.edit("study.comment", { node, place: this.place, text, was }, true);
    } catch (error) {
      if (node === this.#node) this.#was = was;
      throw error;
    } finally {
      this.#saving--;
    }
    this.show(this.#node);
  }

  /** Show a node's words, unless they are being typed. @param {number} node */
  show(node) {
    const isTyping = this.element.value !== this.#was;
    if (node === this.#node && (isTyping || this.#saving)) return;
    if (isTyping) this.save();
    const words = this.followed.now.tree.get(node)[this.place] ?? "";
    // A command such as `[%cal]` is kept apart from the words, but must not go from under the cursor.
    const holdsCommand = this.element === document.activeElement && this.#was.includes("[%");
    const isCurrent = node === this.#node && (holdsCommand || words === this.#was.trim());
    if (!isCurrent) this.element.value = words;
    [this.#node, this.#was] = [node, this.element.value];
  }
}

/** @param {Pen} pen */
function penPicture({ shape, colour }) {
  if (shape === "label") return "A";
  const attributes = { class: `pen pf-${colour}`, viewBox: "-40 -40 80 80", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: OUTLINES[shape] }));
}

export class Annotator {
  #node = 0;
  /** @type {Map<number, HTMLButtonElement>} */
  #glyphs = new Map();

  /** @param {FollowedStudy} followed @param {Sketch} sketch @param {AbortSignal} signal */
  constructor(followed, sketch, signal) {
    this.followed = followed;
    this.preface = new CommentBox(followed, "preface", signal);
    this.comment = new CommentBox(followed, "comment", signal);
    const boxes = [this.preface.element, this.comment.element];
    const attributes = { class: "annotator", "aria-label": "Annotate" };
    this.element = h("section", attributes, boxes, this.#makeGlyphs(), this.#makePens(sketch));
  }

  /** @param {number} id */
  show(id) {
    const { tree } = this.followed.now;
    const node = tree.get(id);
    const startsVariation = tree.get(node.parent ?? 0).children[0] !== id;
    this.#node = id;
    this.preface.element.hidden = !(node.move && (node.preface || startsVariation));
    const after = id ? `Comment on ${numbered(node)}` : "Comment on the start";
    for (const [box, name] of /** @type {const} */ ([
      [this.preface, `Comment before ${numbered(node)}`],
      [this.comment, after],
    ])) {
      Object.assign(box.element, { ariaLabel: name, placeholder: name });
      box.show(id);
    }
    for (const [glyph, button] of this.#glyphs) {
      button.disabled = !node.move;
      button.setAttribute("aria-pressed", `${Boolean(node.glyphs?.includes(glyph))}`);
    }
  }

  #makeGlyphs() {
    /** @param {number} glyph */
    const toggle = (glyph) => {
      const title = glyphMeaning(glyph, this.followed.now.study.glyphSides);
      const click = () => this.followed.edit("study.glyph", { node: this.#node, glyph });
      const attributes = { type: "button", class: "quiet", title, "aria-label": title, click };
      const button = h("button", attributes, glyphSign(glyph));
      this.#glyphs.set(glyph, button);
      return button;
    };
    const groups = OFFERED_GLYPHS.map((group) => h("div", {}, group.map(toggle)));
    return h("div", { class: "toggles", role: "group", "aria-label": "Glyphs" }, groups);
  }

  /** The cells can be typed too, for those who use no pointer. @param {Sketch} sketch */
  #makePens(sketch) {
    const pens = sketch.pens.map((pen) => {
      const title = `${capitalised(pen.colour || pen.shape)} pen`;
      const click = () => sketch.state.set({ pen: sketch.state.now.pen === pen ? null : pen });
      const attributes = { type: "button", class: "quiet", title, "aria-label": title, click };
      const button = h("button", attributes, penPicture(pen));
      sketch.state.watch(["pen"], (now) =>
        button.setAttribute("aria-pressed", `${now.pen === pen}`),
      );
      return button;
    });
    const clear = () => this.followed.edit("study.edit", { node: this.#node, action: "clear" });
    const name = "A cell to mark, or two for an arrow";
    const cells = h("input", { "aria-label": name, title: name, placeholder: "Cells to mark" });
    /** @param {SubmitEvent} event */
    const submit = async (event) => {
      event.preventDefault();
      await sketch.position.onDraw(sketch.markupOn(cells.value.trim().split(/\s+/).slice(0, 2)));
      cells.value = "";
    };
    const tools = h("div", {}, pens, iconButton("trash", "Rub out all marks", clear));
    return h("form", { class: "toggles", "aria-label": "Marks", submit }, tools, cells);
  }
}
