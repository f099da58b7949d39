/**
 * What the board is given. A `Scene` comes from `plyforge.diagrams.scene`. Its lengths are in
 * units of which a cell is 100 wide.
 *
 * @typedef {"first" | "second"} Side
 * @typedef {"play" | "premove" | "mark" | "view"} Mode
 * @typedef {[x: number, y: number]} Point
 * @typedef {{tag: string, attributes: Record<string, string>, text?: string}} Shape
 */

/**
 * @typedef {object} Piece
 * @property {string} art The name of its drawing in `art.svg`.
 * @property {string} words
 * @property {Side} [side]
 * @property {string} [letter] Written on top of the drawing.
 * @property {number} [count] How many there are, if it is in a hand.
 */

/**
 * @typedef {object} Gesture
 * @property {string} move
 * @property {string[]} cells Touched in order. A move with none gets a button.
 * @property {string} words
 * @property {Piece} [choice] Tells apart moves that have the same cells.
 * @property {string[]} [jumped] The cell of the piece that each step captures.
 * @property {string} [also] May be touched in place of the last cell.
 * @property {number} [probability] That of an outcome of a roll.
 */

/**
 * @typedef {object} Throw
 * @property {string[]} faces What has come up since a side last moved.
 * @property {string} words Such as "White rolled 4".
 * @property {boolean} isDue Whether the position waits for a roll, and its moves are the outcomes.
 */

/**
 * @typedef {object} Surface
 * @property {string} style "text" has no cells, and shows the scene's `text`.
 * @property {Side} home The side at the bottom unless the board is flipped.
 * @property {boolean} flips
 * @property {boolean} hasEnds Whether each side has an end of the board, which faces its player.
 * @property {boolean} hasWedges Whether pieces bear writing, and point away from their owner.
 * @property {"square" | "round"} marks How a cell is highlighted.
 * @property {Point} size
 * @property {Point} cellSize
 * @property {Record<string, Point>} cells The centre of each cell, those of the hands included.
 * @property {Shape[]} under Painted below the pieces.
 * @property {Shape[]} over Painted above them.
 * @property {Shape[]} labels
 * @property {Shape[]} flippedLabels
 */

/**
 * @typedef {object} Scene
 * @property {Surface} board
 * @property {Record<string, Piece>} pieces By cell.
 * @property {Gesture[]} moves
 * @property {Record<string, string>} [refusals] Why no piece may be put on these empty cells.
 * @property {[string, string]} sides
 * @property {Side} toMove
 * @property {string} key Differs between positions.
 * @property {Gesture | null} last
 * @property {string} announcement The last move in words.
 * @property {Throw | null} dice Null in a game without them.
 * @property {string | null} check The cell of a king in check.
 * @property {Piece | null} placing What the side to move would put down.
 * @property {string[]} winning A winning line's cells, in order.
 * @property {string[]} dead
 * @property {Record<string, Side>} territory
 * @property {Record<Side, number> | null} prisoners How many each side has taken.
 * @property {string[]} notes
 * @property {string} text
 */

/**
 * @typedef {{move: string, label?: string, note?: string, proven?: boolean}} Candidate
 *
 * @typedef {object} Overlays
 * @property {Candidate[]} [candidates] The best first.
 * @property {string | null} [hint]
 * @property {string | null} [played]
 * @property {string | null} [better]
 * @property {Record<string, number> | null} [policy] Each move's probability.
 * @property {Record<string, number> | null} [ownership] By cell, up to 1 for the side to move.
 * @property {string[] | null} [dead]
 * @property {string[] | null} [ladders]
 */

export {};
