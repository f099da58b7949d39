/** The board's SVG shapes, and bringing the pieces' drawings into the page. */

/** @import { Point, Shape } from "./types.js" */

import { svg } from "../dom.js";

/** @param {Shape} shape */
export function fromShape({ tag, attributes, text }) {
  return svg(/** @type {keyof SVGElementTagNameMap} */ (tag), attributes, text ?? "");
}

/**
 * A group whose origin is at a point.
 * @param {Point} point
 * @param {string} className
 * @param {...Node} children
 */
export function at([x, y], className, ...children) {
  return svg("g", { transform: `translate(${x} ${y})`, class: className }, ...children);
}

/**
 * A rectangle around the origin.
 * @param {Point} size
 * @param {Record<string, string | number>} [attributes]
 */
export function box([width, height], attributes = {}) {
  return svg("rect", { x: -width / 2, y: -height / 2, width, height, ...attributes });
}

/**
 * Text centred on the origin, or `y` below it.
 * @param {string} words
 * @param {number} size
 */
export function label(words, size, y = 0) {
  return svg("text", { y: y + 0.35 * size, "font-size": size }, words);
}

/** @type {Promise<void> | undefined} */
let loading;

/** The drawings are copied in because browsers lose the gradients of another file's. */
export function loadArt() {
  loading ??= fetch(new URL("art.svg", import.meta.url)).then(async (response) => {
    if (!response.ok) throw new Error(`the pieces could not be loaded (${response.status})`);
    const sheet = new DOMParser().parseFromString(await response.text(), "image/svg+xml");
    sheet.documentElement.classList.add("pf-art");
    document.body.append(sheet.documentElement);
  });
  return loading;
}
