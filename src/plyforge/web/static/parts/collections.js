// A visitor's files of games: sending one to the server, and listing them.

/** @import { Value } from "../types.js" */

import { counted, icon } from "../dom.js";
import { inBase64 } from "../files.js";
import { call } from "../socket.js";
import { withOptions } from "./rules.js";
import { ago, searchableList } from "./saved.js";

/**
 * A file, and how far it has been read. See `IndexProgress` in `web/collections/index.py`.
 * @typedef {object} Collection
 * @property {string} id
 * @property {string} name
 * @property {string | null} title
 * @property {number} opened seconds since 1970
 * @property {"reading" | "indexing" | "ready"} stage
 * @property {number} listed
 * @property {number} indexed
 * @property {number} faults
 * @property {string[]} games the keys of the games that it has
 * @property {string | null} trouble why the indexing has stopped
 */

const PART_BYTES = 1_000_000;
const NAME_LETTERS = 100;

/**
 * Returns the file's id once its first games are listed.
 * @param {File} file
 * @param {{ game: string, options: Record<string, Value> }} likely for records that do not say
 * @param {(share: number) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<string>}
 */
export function upload(file, likely, onProgress, signal) {
  const failure = new AbortController();
  const either = AbortSignal.any([signal, failure.signal]);
  /** @param {{ id: string }} update */
  async function send({ id }) {
    for (let offset = 0; offset < file.size; offset += PART_BYTES) {
      onProgress(offset / file.size);
      const part = await inBase64(file.slice(offset, offset + PART_BYTES));
      await call("files.send", { id, offset, part }, { signal: either });
    }
    onProgress(1);
  }
  const onUpdate = (/** @type {{ id: string }} */ update) =>
    send(update).catch((error) => failure.abort(error));
  const name = [...file.name].slice(-NAME_LETTERS).join("");
  return call("files.upload", { name, size: file.size, ...likely }, { signal: either, onUpdate });
}

/**
 * The address of the list of a file's games that reach a position.
 * @param {string} id
 * @param {string} game
 * @param {Record<string, Value>} options
 * @param {string} position
 */
export function searchAddress(id, game, options, position) {
  return `#/files/${id}?${withOptions({ game, position }, options)}`;
}

/** What a search of a file would miss for now, in a sentence. @param {Collection} file */
export function unfinishedWork({ stage, listed, indexed, trouble }) {
  if (stage === "ready") return null;
  const [games, positions] = [listed, indexed].map((count) => count.toLocaleString("en"));
  const done =
    stage === "reading"
      ? `${games} games are listed so far, and no positions.`
      : `The positions of ${positions} of ${games} games are indexed so far.`;
  return trouble ? `Reading has stopped: ${trouble}. ${done}` : `Still reading. ${done}`;
}

/** @param {AbortSignal} signal */
export function filesList(signal) {
  /** @param {Collection} file */
  const row = ({ id, name, title, opened, stage, listed, trouble }) => ({
    id,
    title: title ?? name,
    href: `#/files/${id}`,
    picture: icon("page"),
    details: [title && name, counted(listed, "game"), ago(opened)],
    status: stage === "ready" ? null : { text: trouble ? "Stopped" : "Indexing", isLive: !trouble },
  });
  return searchableList("Your files", "files", {}, row, signal);
}
