// Calls to the server, over one WebSocket that reconnects. `web/connection.py` is the other end.

import { app } from "./state.js";

/** The closing codes that come with a reason for the visitor. */
const REFUSED = [1008, 1013];
const SLOW_MS = 1500;
const HEARTBEAT_MS = 5000;
/** After so many heartbeats with no word from the server, the line is taken for dead. */
const SILENT_BEATS = 5;
/** With more than this still to go out, silence only means that an upload is slow. */
const MAX_UNSENT_BYTES = 10_000;
const LOST = "The connection to the server is lost. Trying again…";

/**
 * @typedef {object} CallOptions
 * @property {AbortSignal} [signal] withdraws the call, which stops any search for it
 * @property {(update: any) => void} [onUpdate]
 * @property {boolean} [repeatable] is made again after a reconnection; else it fails
 */

/**
 * @typedef {CallOptions & {
 *   text: string, resolve: (result: any) => void, reject: (error: unknown) => void,
 *   delay: { compiling: string | null, since: number } | null, timer: number, last?: any,
 * }} Pending
 */

/** The server's refusal, in words that are fit to show. */
export class Refusal extends Error {}

/** @type {Map<number, Pending>} */
const pending = new Map();
/** @type {WebSocket | null} */
let socket = null;
let lastId = 0;
let failures = 0;
let silence = 0;

/**
 * @param {string} op
 * @param {object} [args]
 * @param {CallOptions} [options]
 * @returns {Promise<any>}
 */
export function call(op, args = {}, options = {}) {
  const { signal } = options;
  const id = ++lastId;
  const withdraw = () => {
    if (pending.has(id)) send(JSON.stringify({ cancel: id }));
    finish(id)?.reject(signal?.reason);
  };
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    if (app.now.outage && !options.repeatable) throw new Refusal("The server cannot be reached.");
    const text = JSON.stringify({ id, op, args });
    const timer = window.setTimeout(() => setDelay(id, { compiling: null }), SLOW_MS);
    pending.set(id, { ...options, text, resolve, reject, timer, delay: null });
    signal?.addEventListener("abort", withdraw);
    send(text);
  }).finally(() => signal?.removeEventListener("abort", withdraw));
}

/**
 * A call that changes nothing, and so can wait out a lost connection.
 * @param {string} op
 * @param {object} args
 * @param {AbortSignal} [signal]
 */
export function ask(op, args, signal) {
  return call(op, args, { signal, repeatable: true });
}

/** @param {string} text */
function send(text) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(text);
}

/** @param {number} id @param {{ compiling: string | null } | null} cause */
function setDelay(id, cause) {
  const waiting = pending.get(id);
  if (!waiting) return;
  clearTimeout(waiting.timer);
  waiting.delay = cause && { ...cause, since: waiting.delay?.since ?? performance.now() };
  const delays = [...pending.values()].flatMap((each) => each.delay ?? []);
  app.set({ delay: delays.find((delay) => delay.compiling) ?? delays[0] ?? null });
}

/** @param {number} id */
function finish(id) {
  const waiting = pending.get(id);
  setDelay(id, null);
  pending.delete(id);
  return waiting;
}

/** @param {MessageEvent<string>} event */
function receive(event) {
  const message = JSON.parse(event.data);
  if ("result" in message) finish(message.id)?.resolve(message.result);
  else if ("error" in message) finish(message.id)?.reject(new Refusal(message.error));
  else if ("compiling" in message) setDelay(message.id, { compiling: message.compiling });
  else {
    setDelay(message.id, null);
    const waiting = pending.get(message.id);
    if (!waiting) return;
    waiting.last = "patch" in message ? patched(waiting.last, message.patch) : message.update;
    waiting.onUpdate?.(structuredClone(waiting.last));
  }
}

/** `web/patches.py` describes a patch. @param {any} old @param {any} patch @returns {any} */
function patched(old, patch) {
  if ("set" in patch) return patch.set;
  if ("splice" in patch) {
    const [start, end, items] = patch.splice;
    return [...old.slice(0, start), ...items, ...old.slice(end)];
  }
  const changed = Object.entries(patch.keys).map(([key, part]) => [key, patched(old[key], part)]);
  return { ...old, ...Object.fromEntries(changed) };
}

/** @param {string} reason */
function lose(reason) {
  socket = null;
  app.set({ outage: reason });
  for (const [id, waiting] of pending) {
    if (!waiting.repeatable) finish(id)?.reject(new Refusal("The connection was lost."));
  }
  if (failures > 0) checkToken();
  setTimeout(connect, Math.min(250 * 2 ** failures++, 4000));
}

/** A restarted server may want a new token, and only its page can ask for that. */
async function checkToken() {
  const response = await fetch("/", { method: "HEAD" }).catch(() => null);
  if (response?.status === 401) location.reload();
}

/** A browser takes minutes to notice that a network has gone without a word. */
function beat() {
  if (!socket || socket.bufferedAmount > MAX_UNSENT_BYTES) return;
  if (++silence < SILENT_BEATS) return silence > 1 ? send('{"ping":true}') : undefined;
  socket.close();
  lose(LOST);
}
setInterval(beat, HEARTBEAT_MS);

export function connect() {
  const opened = new WebSocket(`${location.origin.replace(/^http/, "ws")}/socket`);
  [socket, silence] = [opened, 0];
  opened.addEventListener("open", () => {
    app.set({ outage: null });
    for (const waiting of pending.values()) send(waiting.text);
  });
  opened.addEventListener("message", (event) => {
    failures = silence = 0;
    receive(event);
  });
  opened.addEventListener("close", ({ code, reason }) => {
    if (socket === opened) lose(REFUSED.includes(code) ? reason : LOST);
  });
}
