// A game's options in an address, for the screens that are about no saved item.

/** @import { Value } from "../types.js" */

import { viewed } from "../address.js";

/** A query string. @param {Record<string, string>} view @param {Record<string, Value>} options */
export function withOptions(view, options) {
  const pairs = Object.entries(options).map(([name, value]) => [name, `${value}`]);
  return new URLSearchParams({ ...view, options: `${new URLSearchParams(pairs)}` });
}

export function optionsInAddress() {
  return Object.fromEntries(new URLSearchParams(viewed("options") ?? ""));
}

/**
 * The address of the screen that sets up a position.
 * @param {string} game
 * @param {Record<string, Value>} options
 * @param {{ position?: string, file?: string }} [view] where to start, and a file to search
 */
export function editorAddress(game, options, view = {}) {
  return `#/editor/${encodeURIComponent(game)}?${withOptions(view, options)}`;
}
