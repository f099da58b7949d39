// The first screen: the games on offer, and those that the visitor has saved.

/** @import { Mount, Offer } from "../types.js" */

import { fill, h } from "../dom.js";
import { filesList } from "../parts/collections.js";
import { cover } from "../parts/cover.js";
import { savedList } from "../parts/saved.js";
import { setUpGame } from "../parts/setup.js";
import { app } from "../state.js";

/** @param {Offer} game */
function tile(game) {
  const attributes = { type: "button", class: "tile card", title: game.about };
  const click = () => setUpGame(game.key);
  return h("button", { ...attributes, click }, cover(game), h("strong", {}, game.title));
}

/** @type {Mount} */
export async function mount(root, _path, signal) {
  const lead = "Take on ten levels of computer or a friend beside you, then see what you missed.";
  const page = h(
    "div",
    { class: "page wide" },
    h("header", {}, h("h1", {}, "What shall we play?"), h("p", {}, lead)),
    h("div", { class: "tiles" }, app.now.catalog.games.map(tile)),
  );
  fill(root, page);
  const lists = await Promise.all([
    savedList("Your games", "game", (id) => `#/play/${id}`, signal),
    savedList("Your analyses", "study", (id) => `#/analyse/${id}`, signal),
    filesList(signal),
  ]);
  page.append(h("div", { class: "columns" }, lists));
}
