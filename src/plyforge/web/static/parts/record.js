// What Analyse and Review both have for a study as a whole: its notices, and its downloads.

/** @import { FollowedStudy, Study } from "../study.js" */

import { button, capitalised, field, fill, h, iconButton, select } from "../dom.js";
import { download } from "../files.js";
import { dialog } from "../notices.js";
import { call } from "../socket.js";

/** What was wrong with the record. It stays until it is dismissed. @param {FollowedStudy} followed @param {AbortSignal} signal */
export function recordNotices(followed, signal) {
  const list = h("ul");
  const dismiss = () => call("study.dismiss", { id: followed.id });
  const attributes = { class: "record-notices", role: "status" };
  const box = h("div", attributes, list, iconButton("close", "Dismiss this notice", dismiss));
  const show = () => {
    const { notices } = followed.now.study;
    box.hidden = !notices.length;
    if (notices.length === list.children.length) return;
    const items = notices.map((text) => h("li", {}, `${capitalised(text)}.`));
    fill(list, items);
  };
  followed.watch(["study"], show, signal);
  return box;
}

/** @param {Study} study @param {string} position the text of the one on the board */
export function offerExport({ id, formats }, position) {
  const text = h("textarea", { readonly: true, rows: 3 }, position);
  const choices = formats.map(({ name, holdsVariations }) => [
    name,
    `${name.toUpperCase()}${holdsVariations ? "" : ", which has no variations"}`,
  ]);
  const format = select({}, choices);
  const save = () => download("study.record", { id, format: format.value });
  const parts = [
    field("This position", text),
    formats.length > 1 && field("Format", format),
    button("download", "Save the record", save, "primary"),
  ];
  dialog("Export", h("div", { class: "stack" }, parts));
  text.select();
}
