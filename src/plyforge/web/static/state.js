// The app's state. A screen keeps its own in another store, and draws itself from that.

/** @import { Catalog } from "./types.js" */

/** @template {object} T */
export class Store {
  /** @type {Set<(now: T, before: Partial<T>) => void>} */
  #watchers = new Set();

  /** @param {T} first */
  constructor(first) {
    /** @type {Readonly<T>} */
    this.now = first;
  }

  /** @param {Partial<T>} change */
  set(change) {
    const before = this.now;
    this.now = { ...before, ...change };
    for (const watcher of this.#watchers) watcher(this.now, before);
  }

  /**
   * Call `draw` now, and whenever one of `keys` has changed.
   * @param {(keyof T)[]} keys
   * @param {(now: T) => void} draw
   * @param {AbortSignal} [signal]
   */
  watch(keys, draw, signal) {
    /** @type {(now: T, before: Partial<T>) => void} */
    const watcher = (now, before) => {
      if (keys.some((key) => now[key] !== before[key])) draw(now);
    };
    if (signal?.aborted) return;
    this.#watchers.add(watcher);
    signal?.addEventListener("abort", () => this.#watchers.delete(watcher));
    draw(this.now);
  }
}

export const app = new Store({
  catalog: /** @type {Catalog} */ ({ games: [], defaultGame: "", uploadBytes: 0 }),
  /** Why the server cannot be reached, while it cannot. */
  outage: /** @type {string | null} */ (null),
  /** What the server is being slow about. */
  delay: /** @type {{ compiling: string | null, since: number } | null} */ (null),
});

const USUAL = {
  theme: /** @type {"light" | "dark" | null} */ (null),
  pieceSet: /** @type {"kanji" | "latin"} */ ("kanji"),
  hasSound: true,
  /** The visitor's, in games by link. */
  name: "",
  engineOn: true,
  lines: 3,
  layers: ["candidates", "ownership"],
  /** A first review's work, as about so many seconds for each move. */
  effort: "0.25",
  lastGame: /** @type {string | null} */ (null),
  /** The file of games that was last looked at, for the opening explorer. */
  lastFile: /** @type {string | null} */ (null),
  explorerOpen: true,
  /** The new-game form of each game, as it was last sent. */
  setups: /** @type {Record<string, Record<string, string>>} */ ({}),
};

/** @returns {Partial<typeof USUAL>} */
function remembered() {
  try {
    return JSON.parse(localStorage.getItem("plyforge/1") ?? "{}");
  } catch {
    return {};
  }
}

/** What this browser remembers between visits. */
export const preferences = new Store({ ...USUAL, ...remembered() });

preferences.watch(/** @type {(keyof typeof USUAL)[]} */ (Object.keys(USUAL)), (now) => {
  try {
    localStorage.setItem("plyforge/1", JSON.stringify(now));
  } catch {
    // Storage is switched off or full, so the choice lasts only for this visit.
  }
});
