// Files to and from the server, which travel on the socket in base 64.

/** @import { Download } from "./types.js" */

import { h } from "./dom.js";
import { call, Refusal } from "./socket.js";

/**
 * Save the file that an operation returns.
 * @param {string} op
 * @param {object} args
 */
export async function download(op, args) {
  /** @type {Download} */
  const { name, base64 } = await call(op, args);
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {Blob} file @returns {Promise<string>} */
export function inBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(`${reader.result}`.split(";base64,")[1] ?? "");
    reader.onerror = () => reject(new Refusal("the browser could not read that file"));
    reader.readAsDataURL(file);
  });
}
