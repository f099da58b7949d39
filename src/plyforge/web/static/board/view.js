/** A scene as seen from one side: where its cells lie, and how its pieces face. */

import { svg } from "../dom.js";
import { label } from "./svg.js";

/** @import { Piece, Point, Scene, Side } from "./types.js" */

export class View {
  /**
   * @param {Scene} scene
   * @param {Side | null} bottom
   * @param {boolean} latin Whether wedges bear Latin letters in place of kanji.
   */
  constructor(scene, bottom, latin) {
    this.scene = scene;
    this.board = scene.board;
    this.bottom = (this.board.flips && bottom) || this.board.home;
    this.flipped = this.bottom !== this.board.home;
    this.latin = latin;
    this.cells = Object.keys(this.board.cells);
    /** Whether pieces travel on this board, as opposed to being put down. */
    this.travels = [scene.last, ...scene.moves].some((move) => move && move.cells.length > 1);
    /** Equal in two views whose empty boards are drawn alike. */
    this.layout = [this.board.style, this.board.size, this.cells, this.flipped, latin].join();
  }

  /**
   * @param {string} cell
   * @returns {Point}
   */
  point(cell) {
    const [x, y] = this.board.cells[cell] ?? [0, 0];
    const [width, height] = this.board.size;
    return this.flipped ? [width - x, height - y] : [x, y];
  }

  /**
   * The cell that a point is in or very near.
   * @param {Point} point
   */
  cellAt([x, y]) {
    return this.#cheapest(([cellX, cellY]) => {
      const distance = Math.hypot(cellX - x, cellY - y);
      return distance < 76 ? distance : Infinity;
    });
  }

  /**
   * The next cell in a direction, preferring those straight ahead.
   * @param {string} cell
   * @param {Point} direction
   */
  neighbour(cell, [across, down]) {
    const [x, y] = this.point(cell);
    return this.#cheapest(([otherX, otherY]) => {
      const ahead = (otherX - x) * across + (otherY - y) * down;
      const aside = (otherX - x) * down - (otherY - y) * across;
      // Sideways a row is never left. Upwards and downwards lean opposite ways, to undo each other.
      if (ahead < 1 || (across !== 0 && Math.abs(aside) > 1)) return Infinity;
      return 4 * ahead + Math.abs(aside - 1);
    });
  }

  /** @param {(point: Point) => number} costOf */
  #cheapest(costOf) {
    let found = null;
    let least = Infinity;
    for (const cell of this.cells) {
      const cost = costOf(this.point(cell));
      if (cost < least) [found, least] = [cell, cost];
    }
    return found;
  }

  /**
   * A piece, drawn around the origin.
   * @param {Piece} piece
   */
  draw({ art, side, letter, count = 1 }) {
    const isWedge = this.board.hasWedges;
    const drawing = svg("use", { href: `#pf-${art}${isWedge && this.latin ? "-latin" : ""}` });
    if (isWedge && side !== this.bottom) drawing.setAttribute("transform", "rotate(180)");
    const group = svg("g", { class: "pf-piece", "data-art": art }, drawing);
    group.classList.toggle("pf-none-held", count === 0);
    if (letter) group.append(label(letter, 40));
    if (count > 1) {
      const badge = { class: "pf-count", transform: "translate(38 30)" };
      group.append(svg("g", badge, svg("circle", { r: 19 }), label(`${count}`, 25)));
    }
    return group;
  }
}
