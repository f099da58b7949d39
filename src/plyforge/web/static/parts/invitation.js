// A game by link: the links that a player passes on, and the form that takes the open seat.

/** @import { GameView } from "../types.js" */

import { button, field, fill, h } from "../dom.js";
import { announce, dialog } from "../notices.js";
import { call } from "../socket.js";
import { app, preferences } from "../state.js";

const IS_LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(location.hostname);
const ONLY_HERE =
  "It works only on this machine. For others, start the server with --host 0.0.0.0.";

/** @param {string} label @param {string} code */
function linkField(label, code) {
  const { outsideUrl } = app.now.catalog;
  const origin = (IS_LOOPBACK && outsideUrl) || location.origin;
  const value = `${origin}/invitation/${code}`;
  const input = h("input", { readonly: true, value });
  input.addEventListener("focus", () => input.select());
  const copier = button("copy", "Copy", () => {
    input.select();
    // Unlike `navigator.clipboard`, this also works on a page that came by plain HTTP.
    if (!document.execCommand("copy")) return;
    fill(copier.children[1], "Copied");
    announce("Copied.");
  });
  const caveat = IS_LOOPBACK && !outsideUrl && h("small", {}, ONLY_HERE);
  return h("div", { class: "link with-button" }, field(label, input), copier, caveat);
}

/** @param {GameView} view */
export function showWatchLink({ links }) {
  if (links) dialog("Let others watch", linkField("Link for spectators", links.watch));
}

/** @param {string | undefined} value */
export function nameField(value) {
  const attributes = { name: "name", value, maxlength: 40, placeholder: "Name (optional)" };
  return field("Your name", h("input", { ...attributes, autocomplete: "nickname" }));
}

/** @param {string} id @param {string | null} key */
function joinForm(id, key) {
  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    const name = `${new FormData(form).get("name")}`;
    preferences.set({ name });
    await call("game.join", { id, key, name }, { repeatable: true });
  }
  const join = h("button", { class: "primary" }, "Join the game");
  const form = h("form", { class: "with-button", submit }, nameField(preferences.now.name), join);
  return form;
}

/** What a game shows while a seat is open. It is made once, so that typing is not disturbed. */
export class Invitation {
  element = h("div", { class: "invitation" });

  /** @param {GameView} view @param {string | null} key the one that the visitor came by */
  show({ id, links, mayJoin }, key) {
    this.element.hidden = !links?.seat && !mayJoin;
    if (this.element.hidden || this.element.children.length) return;
    const seat = links?.seat;
    fill(this.element, seat ? linkField("Link for your friend", seat) : joinForm(id, key));
  }
}

/** What someone who has only an invitation sees in place of any other screen. */
export function guestNotice() {
  const token = h("input", { name: "token", type: "password", required: true });
  return h(
    "form",
    { class: "card gate", action: "/" },
    h("h1", {}, "You are a guest here"),
    h("p", {}, "Your invitation admits you to its game only. Open its link to go back there."),
    field("For everything else, enter the server's token", token),
    h("button", { class: "primary" }, "Enter"),
  );
}
