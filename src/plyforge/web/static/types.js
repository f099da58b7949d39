// What the server sends. `web/views.py` and `web/operations/` make these.

/** @import { Piece, Scene, Side } from "./board/types.js" */
/** @import { Notes } from "./study.js" */

/** @typedef {string | number | boolean} Value */
/** @typedef {{ key: string, name: string, group?: string, about?: string }} Bot */
/** @typedef {{ winner: Side | null, text: string, reason: string }} Outcome */
/** @typedef {{ name: string, base64: string }} Download */

/**
 * All that the page knows of a game.
 * @typedef {object} Description
 * @property {string} key
 * @property {string} title
 * @property {string[]} sides
 * @property {string[]} colours those of the sides
 * @property {"material" | "points"} scoreUnit what a score's `points` measure
 * @property {Record<string, number>} pieceValues by a piece's kind
 * @property {boolean} hasChance whether it has dice
 * @property {boolean} hasLifeAndDeath whether the server can prove a piece alive or dead
 */

/**
 * A game's picture and an option that may be left empty, as `core/appearance.py` describes them.
 * @typedef {{ rows: string[], pieces: Record<string, string>, ground: string, pattern: string, ink: string }} Cover
 * @typedef {{ placeholder: string, is_derived: boolean, step: number | null, low: number | null, requires: string | null }} OptionalField
 */

/**
 * @typedef {object} GameOption
 * @property {string} name
 * @property {string} about
 * @property {Value} value
 * @property {boolean} whole
 * @property {OptionalField | null} optional
 * @property {number | null} low
 * @property {number | null} high
 * @property {string[]} choices
 */

/** @typedef {Description & { about: string, cover: Cover | null, canSetUp: boolean, options: GameOption[], opponents: Bot[] }} Offer */
/** @typedef {{ games: Offer[], defaultGame: string, isGuest?: boolean, isOwner?: boolean, outsideUrl?: string | null, uploadBytes: number }} Catalog */

/**
 * A saved game or analysis.
 * @typedef {object} Summary
 * @property {string} id
 * @property {Pick<Description, "key" | "title">} game
 * @property {string | null} title the visitor's own name for it
 * @property {string[]} names
 * @property {number} plies
 * @property {number} moves as the game counts them
 * @property {string} [event]
 * @property {string} [preview] its first moves and its last, or else its position
 * @property {Outcome | null} outcome
 * @property {number} changed seconds since 1970
 */

/** @typedef {Move & Notes} MoveNode */

/**
 * A node of a tree of moves. The root is node 0, and a node's first child continues its line.
 * @typedef {object} Move
 * @property {number} [id]
 * @property {number | null} parent
 * @property {string} [move]
 * @property {string} [label]
 * @property {Side | null} [side] null for a roll of dice, which has no number either
 * @property {Side | null} [roller] whom a roll is for, unless it only sets the game up
 * @property {number} [number]
 * @property {boolean} [isReply] whether it shares its number with the move before
 */

/**
 * @typedef {object} Clocks
 * @property {Record<Side, number>} remaining before this move
 * @property {number} byoyomi
 * @property {number} thought seconds used on this move
 * @property {boolean} running
 */

/**
 * @typedef {object} GameView
 * @property {string} id
 * @property {Description} game
 * @property {string | null} terms what the score depends on, such as a komi
 * @property {Record<Side, number> | null} points each side's total, in a game that ended in a count
 * @property {string | null} question what keeps the proposed count from being sure
 * @property {string | null} countedWith the installed network that proposed the dead stones
 * @property {number} earlier the moves that led to the position where the game began
 * @property {Record<Side, { name: string, bot: string | null }>} seats
 * @property {(Omit<Move, "parent"> & { takes?: Piece[] })[]} moves
 * @property {Scene} scene
 * @property {string | null} opening
 * @property {"waiting" | "playing" | "counting" | "over"} phase
 * @property {Side | null} mover the side that the game waits for
 * @property {Side[]} mine the sides that the visitor plays
 * @property {string} stamp differs whenever the moves or the dead stones do
 * @property {boolean} canRedo
 * @property {boolean} linked whether it is a game by link, as all from here to `rematch` suppose
 * @property {Side | null} open the seat that nobody has taken yet
 * @property {boolean} mayJoin
 * @property {{ seat: string | null, watch: string } | null} links the codes that a player may pass on
 * @property {Side[]} present those whose players have it open
 * @property {number} watchers
 * @property {{ kind: "draw" | "undo" | "count" | "rematch", side: Side } | null} offer
 * @property {string | null} rematch the id of the game that followed
 * @property {Outcome | null} outcome
 * @property {string | null} control
 * @property {Clocks | null} clocks
 * @property {boolean} paused
 * @property {boolean} thinking
 * @property {string | null} fault
 */

/** @typedef {{ scene: Scene, text: string, opening: string | null, outcome: Outcome | null }} Position */

/**
 * For the side to move.
 * @typedef {object} Score
 * @property {number} value from -1 to 1
 * @property {boolean} proven
 * @property {boolean} [within] whether `plies` is only a bound
 * @property {number} [points]
 * @property {"win" | "draw" | "loss"} [result]
 * @property {number} [plies]
 */

/** @typedef {{ move: string, score: Score, pv: string[], labels: string[], visits: number | null }} Line */

/**
 * @typedef {object} Analysis
 * @property {Line[]} lines
 * @property {number} depth
 * @property {number} nodes
 * @property {Record<string, number>} [policy]
 * @property {Record<string, number>} [ownership]
 * @property {string[]} [dead]
 * @property {string[]} [ladders]
 * @property {string} [network] the installed one that searched
 */

/**
 * @typedef {object} MoveReview
 * @property {number} ply from 1
 * @property {Side | null} side null for a roll, whose scores are the first side's
 * @property {number} [luck] the winning chances that a roll gave to the first side
 * @property {string} move
 * @property {string} label with its number
 * @property {Score} score for its mover
 * @property {Line} best
 * @property {number} cost
 * @property {boolean} exact whether the cost is proven
 * @property {boolean} [given] whether it is a book move or a null move, and so not judged
 * @property {"inaccuracy" | "mistake" | "blunder" | null} verdict
 * @property {number} standing the first side's chances after it
 * @property {number | null} lead the first side's, in points
 * @property {string} why its cost in words
 * @property {{ text: string, cells: string[] } | null} [loss] what it loses
 * @property {{ pv: string[], labels: string[] }} [refutation] the reply that shows the loss
 */

/**
 * @typedef {object} Review
 * @property {string} analyst
 * @property {number} seconds
 * @property {"chances" | "points"} unit
 * @property {string} [sight] what the engine can and cannot see
 * @property {boolean} [wantsNetwork] whether one would have judged far better
 * @property {(number | null)[]} accuracy
 * @property {MoveReview[]} moves
 * @property {number[]} mistakes their plies, the costliest first
 * @property {number[]} [luck] the winning chances that the dice gave to each side
 * @property {number[]} [swings] the plies of the rolls that mattered most, the largest first
 */

/**
 * What each module in `screens/` exports as `mount`. `path` is what follows the screen's name in
 * the address, and `signal` aborts when the visitor leaves the screen.
 * @typedef {(root: HTMLElement, path: string[], signal: AbortSignal) => Promise<void>} Mount
 */

export {};
