// Making elements. Strings only ever become text nodes, so names and comments stay text.

import { ICONS } from "./icons.js";

/** @typedef {Node | string | number | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

export const SWITCH = { type: "checkbox", role: "switch" };

/**
 * A function among the attributes listens for that event: `{ click() {} }`.
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  return fill(element, ...children);
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} [attributes]
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} [attributes]
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replace an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  const shown = children.flat().filter((child) => child !== false && child != null);
  element.replaceChildren(...shown.map((child) => (child instanceof Node ? child : `${child}`)));
  return element;
}

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}

/**
 * A button with an icon and a label.
 * @param {keyof typeof ICONS} name
 * @param {string} label
 * @param {() => unknown} click
 * @param {string} [style] "primary", "quiet" or "tool"
 */
export function button(name, label, click, style) {
  return h("button", { type: "button", class: style, click }, icon(name), h("span", {}, label));
}

/**
 * A button with only an icon to see.
 * @param {keyof typeof ICONS} name
 * @param {string} label
 * @param {() => unknown} click
 */
export function iconButton(name, label, click) {
  const attributes = { type: "button", class: "quiet bare", title: label, "aria-label": label };
  return h("button", { ...attributes, click }, icon(name));
}

/**
 * @param {Attributes} attributes
 * @param {string[][]} choices pairs of a value and its label
 * @param {string} [value]
 */
export function select(attributes, choices, value) {
  const options = choices.map(([key, label]) =>
    h("option", { value: key, selected: key === value }, label),
  );
  return h("select", attributes, options);
}

/** @param {string} label @param {Child} control */
export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/** A list's row: a title over its details. @param {string} title @param {Child[]} details */
export function caption(title, details) {
  return h("div", {}, h("strong", {}, title), h("small", {}, details.filter(Boolean).join(" · ")));
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Whether the focus was last moved by a pointer, and not by Tab. */
let isPointing = false;
/** @param {Event & { key?: string }} event */
const noteInput = ({ type, key }) => {
  isPointing = type === "pointerdown" || (isPointing && key !== "Tab");
};
for (const type of ["pointerdown", "keydown"]) addEventListener(type, noteInput, { capture: true });

/** A menu that was clicked has no more use for keys, and a switch never has. @param {Element} focused */
function wantsKeys(focused) {
  if (focused.closest("dialog")) return true;
  if (focused.matches("select, [type=radio], [type=range]")) return !isPointing;
  return focused.matches("textarea, input:not([type=checkbox])");
}

/**
 * Bind keys, except where a field, a dialog or the board wants them.
 * @param {Record<string, () => unknown>} actions by `KeyboardEvent.key`, or as in "Ctrl+z"
 * @param {AbortSignal} signal
 */
export function shortcuts(actions, signal) {
  /** @param {KeyboardEvent} event */
  const press = (event) => {
    const action = actions[event.ctrlKey || event.metaKey ? `Ctrl+${event.key}` : event.key];
    if (!action || event.defaultPrevented || event.altKey) return;
    if (wantsKeys(/** @type {Element} */ (event.target))) return;
    event.preventDefault();
    action();
  };
  document.addEventListener("keydown", press, { signal });
}

/**
 * Make a double click on any button inside an element one action. Its second click would otherwise
 * repeat the first, or land on whatever the first has put in that place.
 * @template {HTMLElement} E
 * @param {E} element
 */
export function singleClicks(element) {
  /** @param {MouseEvent} event */
  const drop = (event) => {
    if (event.detail < 2) return;
    event.stopPropagation();
    event.preventDefault();
  };
  element.addEventListener("click", drop, { capture: true });
  return element;
}

/**
 * Each call of the returned function aborts the signal that the last one gave.
 * @param {AbortSignal} signal aborts them all
 */
export function succession(signal) {
  let latest = new AbortController();
  return () => {
    latest.abort();
    latest = new AbortController();
    return AbortSignal.any([signal, latest.signal]);
  };
}
