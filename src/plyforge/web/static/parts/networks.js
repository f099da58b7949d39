// The dialog in which the server's owner downloads networks. Nobody else has the button.

import { button, fill, h } from "../dom.js";
import { announce, dialog, refusalText } from "../notices.js";
import { ask, call } from "../socket.js";
import { app } from "../state.js";

/** @typedef {{ name: string, game: string, about: string, licence: string, size: number, installed: boolean }} Published */

/** @param {string} label */
export function networksButton(label) {
  return app.now.catalog.isOwner && button("download", label, showNetworks);
}

async function showNetworks() {
  /** @type {Published[]} */
  const networks = await ask("networks.list", {});
  const closing = new AbortController();
  const rows = networks.map((network) => row(network, closing.signal));
  const lead = "Each is downloaded from its publisher, and then serves everyone on this server.";
  const box = dialog("Networks", h("p", {}, lead), h("ul", { class: "networks" }, rows));
  box.addEventListener("close", () => closing.abort());
}

/** @param {Published} network @param {AbortSignal} signal stops a download */
function row({ name, game, about, licence, size, installed }, signal) {
  const title = app.now.catalog.games.find(({ key }) => key === game)?.title ?? game;
  const facts = [title, `${(size / 1e6).toFixed(1)} MB`, `Licence: ${licence}`].join(" · ");
  const bar = h("progress", { "aria-label": `Downloading ${name}`, max: size, hidden: true });
  const fault = h("p", { class: "fault-text", role: "alert" });
  const attributes = { type: "button", "aria-label": `Download ${name}`, click: get };
  const start = h("button", attributes, "Download");
  const status = h("div", {}, installed ? "Installed" : start);

  async function get() {
    if (!bar.hidden) return;
    Object.assign(bar, { hidden: false, value: 0 });
    fill(fault);
    const onUpdate = (/** @type {number} */ done) => Object.assign(bar, { value: done });
    try {
      await call("networks.get", { name }, { signal, onUpdate });
      fill(status, "Installed");
      announce(`${name} is installed.`);
      app.set({ catalog: await ask("catalog", {}) });
    } catch (error) {
      fill(fault, refusalText(error));
    }
    bar.hidden = true;
  }

  const words = h("div", {}, h("strong", {}, name), h("span", {}, about), h("small", {}, facts));
  return h("li", {}, words, status, bar, fault);
}
