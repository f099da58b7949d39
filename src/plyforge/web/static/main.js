// The shell: the menu, the theme, and the screen that the address names.

/** @import { Mount } from "./types.js" */

import { currentPath } from "./address.js";
import { fill, h, iconButton } from "./dom.js";
import { refusalText, showNotices } from "./notices.js";
import { ask, connect } from "./socket.js";
import { app, preferences } from "./state.js";

/**
 * By the first word of the address, as in `#/play/ID`. `menu` is the entry that it comes under.
 * @type {Record<string, { menu: string, load: () => Promise<{ mount: Mount }> }>}
 */
const SCREENS = {
  "": { menu: "Play", load: () => import("./screens/home.js") },
  play: { menu: "Play", load: () => import("./screens/play.js") },
  analyse: { menu: "Analyse", load: () => import("./screens/analyse.js") },
  review: { menu: "Review", load: () => import("./screens/review.js") },
  editor: { menu: "Analyse", load: () => import("./screens/editor.js") },
  files: { menu: "Analyse", load: () => import("./screens/files.js") },
  explore: { menu: "Analyse", load: () => import("./screens/explore.js") },
  puzzles: { menu: "Puzzles", load: () => import("./screens/puzzles.js") },
  watch: { menu: "Watch", load: () => import("./screens/watch.js") },
};
const MENU = {
  Play: "#/",
  Analyse: "#/analyse",
  Review: "#/review",
  Puzzles: "#/puzzles",
  Watch: "#/watch",
};

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const nav = /** @type {HTMLElement} */ (document.querySelector("nav"));
let visit = new AbortController();

async function showScreen() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const [name = "", ...path] = currentPath();
  const screen = Object.hasOwn(SCREENS, name) ? SCREENS[name] : SCREENS[""];
  const links = Object.entries(MENU).map(([label, href]) =>
    h("a", { href, "aria-current": label === screen.menu && "page" }, label),
  );
  const { isGuest } = app.now.catalog;
  fill(nav, isGuest ? [] : links);
  document.title = `${screen.menu} · plyforge`;
  const root = h("div", { class: "screen" });
  fill(main, root).focus({ preventScroll: true });
  scrollTo(0, 0);
  if (isGuest && name !== "play") {
    fill(root, (await import("./parts/invitation.js")).guestNotice());
    return;
  }
  try {
    await (await screen.load()).mount(root, path, signal);
  } catch (error) {
    if (signal.aborted) return;
    const home = h("a", { href: "#/" }, "Back to the start");
    const words = [h("h1", {}, "This page cannot be shown"), h("p", {}, `${refusalText(error)}.`)];
    fill(root, h("div", { class: "card gate", role: "alert" }, words, home));
  }
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (preferences.now.theme ?? system) === "dark" ? "light" : "dark";
  preferences.set({ theme: theme === system ? null : theme });
}

preferences.watch(["theme"], ({ theme }) => {
  document.documentElement.style.colorScheme = theme ?? "";
});
nav.after(iconButton("theme", "Switch between light and dark", switchTheme));
showNotices();
connect();
app.set({ catalog: await ask("catalog", {}) });
addEventListener("hashchange", showScreen);
showScreen();
