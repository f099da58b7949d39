// The buttons that turn the pages of a long list.

import { fill, h, iconButton } from "../dom.js";

/** Its buttons are made once, so that they keep the focus. @param {(page: number) => unknown} turn */
export function pager(turn) {
  let now = { page: 1, pages: 1 };
  const first = iconButton("start", "First page", () => turn(1));
  const back = iconButton("back", "Previous page", () => turn(now.page - 1));
  const forward = iconButton("forward", "Next page", () => turn(now.page + 1));
  const last = iconButton("end", "Last page", () => turn(now.pages));
  const place = h("span");
  const attributes = { class: "pager", role: "group", "aria-label": "Pages", hidden: true };
  const element = h("div", attributes, first, back, place, forward, last);

  /** @param {number} page from 1 @param {number} pages */
  function show(page, pages) {
    now = { page, pages };
    first.disabled = back.disabled = page <= 1;
    forward.disabled = last.disabled = page >= pages;
    fill(place, `Page ${page.toLocaleString("en")} of ${pages.toLocaleString("en")}`);
    element.hidden = pages <= 1 && page === 1;
  }

  return { element, show };
}
