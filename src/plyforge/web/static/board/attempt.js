/** A move in the making: the cells touched so far, and the legal moves that they could become. */

/** @import { Gesture, Piece } from "./types.js" */

export class Attempt {
  /**
   * @param {Gesture[]} moves
   * @param {string[]} [path]
   */
  constructor(moves, path = []) {
    this.moves = moves;
    this.path = path;
    this.fitting = moves.filter(({ cells }) => path.every((cell, step) => cells[step] === cell));
    /** The moves that need no more cells. */
    this.complete = this.fitting.filter(({ cells }) => path.length && cells.length === path.length);
    /** The cells that can be touched next. */
    this.next = new Set(this.fitting.flatMap(({ cells }) => cells[path.length] ?? []));
  }

  /** The move, once only one is possible. */
  get finished() {
    return this.fitting.length === 1 ? this.complete[0] : undefined;
  }

  /** The cell of the piece in hand. */
  get held() {
    return this.next.size ? this.path.at(-1) : undefined;
  }

  /**
   * Whether touching a cell carries this attempt further.
   * @param {string} cell
   */
  leadsTo(cell) {
    return this.next.has(cell) || this.#onlyMoveTo(cell) !== undefined;
  }

  /**
   * A cell that leads nowhere starts afresh, from that cell if a piece can leave it.
   * @param {string | null} cell
   */
  touch(cell) {
    if (cell === null) return new Attempt(this.moves);
    if (this.next.has(cell)) return new Attempt(this.moves, [...this.path, cell]);
    const whole = this.#onlyMoveTo(cell);
    if (whole) return new Attempt(this.moves, whole.cells);
    const starts = this.moves.some(({ cells }) => cells.length > 1 && cells[0] === cell);
    return new Attempt(this.moves, starts && cell !== this.path[0] ? [cell] : []);
  }

  /**
   * A chain of jumps may be given by its last cell, and castling by its rook.
   * @param {string} cell
   */
  #onlyMoveTo(cell) {
    if (!this.held || cell === this.path[0]) return undefined;
    const ending = this.fitting.filter(({ cells, also }) => cells.at(-1) === cell || also === cell);
    return ending.length === 1 ? ending[0] : undefined;
  }

  /** The pieces jumped so far. */
  get jumped() {
    return this.path.length ? (this.fitting[0]?.jumped?.slice(0, this.path.length - 1) ?? []) : [];
  }

  /**
   * The pieces as they stand with this much of the move made.
   * @param {Record<string, Piece>} pieces
   * @param {Piece | null} placing
   */
  preview(pieces, placing) {
    const [origin, target] = [this.path[0], this.path.at(-1)];
    if (origin === undefined || target === undefined) return pieces;
    if (this.path.length === 1) return placing ? { ...pieces, [target]: placing } : pieces;
    const { [origin]: moving, ...shown } = pieces;
    if (!moving) return pieces;
    const { count, ...piece } = moving;
    if (count !== undefined) shown[origin] = { ...piece, count: count - 1 };
    return { ...shown, [target]: this.finished?.choice ?? piece };
  }
}
