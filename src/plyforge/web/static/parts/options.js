// A game's options as the fields of a form. Their names start with "option.".

/** @import { GameOption, Offer, Value } from "../types.js" */

import { capitalised, field, fill, h, select } from "../dom.js";
import { refusalText } from "../notices.js";
import { ask } from "../socket.js";

const TYPING_MS = 400;

/** @type {Record<string, string>} */
const LABELS = {
  k: "In a row",
  size: "Board size",
  aga: "AGA",
  "tromp-taylor": "Tromp-Taylor",
  start: "Start number",
  usi: "USI",
};

/** @param {string} word */
const labelOf = (word) => LABELS[word] ?? capitalised(word.replaceAll("_", " "));

/** @param {GameOption} option @param {string | undefined} given */
function control(option, given) {
  const name = `option.${option.name}`;
  const attributes = { name, title: capitalised(option.about) };
  const isSwitch = typeof option.value === "boolean";
  if (isSwitch || option.choices.length) {
    const words = isSwitch ? ["on", "off"] : option.choices;
    const usual = isSwitch ? words[option.value ? 0 : 1] : `${option.value}`;
    const choices = words.map((word) => [word, labelOf(word)]);
    return select(attributes, choices, given ?? usual);
  }
  const { optional, whole, value } = option;
  const min = optional?.low ?? option.low;
  const isEmpty = optional?.is_derived || (min !== null && Number(value) < min);
  return h("input", {
    ...attributes,
    type: "number",
    min,
    max: option.high,
    step: optional?.step ?? (whole ? 1 : "any"),
    value: given ?? (isEmpty ? "" : `${value}`),
    placeholder: optional?.placeholder,
    required: !optional,
  });
}

/** @param {Offer} game @param {Record<string, string>} [given] */
export function optionFields(game, given = {}) {
  const controls = Object.fromEntries(
    game.options.map((option) => [option.name, control(option, given[`option.${option.name}`])]),
  );
  for (const { name, optional } of game.options) {
    if (!optional?.requires) continue;
    const toggle = controls[optional.requires];
    const follow = () => controls[name].toggleAttribute("disabled", toggle.value === "off");
    toggle.addEventListener("change", follow);
    follow();
  }
  // A switch comes before the fields that it enables.
  const names = game.options.flatMap(({ name, optional }) => [optional?.requires ?? name, name]);
  return [...new Set(names)].map((name) => field(labelOf(name), controls[name]));
}

/**
 * Ask the server about the options whenever they change, since only the game knows which go
 * together. Its refusal is shown, and stops the form. The fields that may be empty check themselves.
 * @param {Offer} game
 * @param {HTMLElement} fields those of `optionFields`
 * @param {HTMLElement} fault
 * @param {(offer: Offer) => void} [onOffer] gets what is on offer with the new options
 */
export function checkOptions(game, fields, fault, onOffer) {
  const all = /** @type {HTMLInputElement[]} */ ([...fields.querySelectorAll("input, select")]);
  const required = game.options.filter(({ optional }) => !optional);
  const controls = all.filter((each) =>
    required.some(({ name }) => each.name === `option.${name}`),
  );
  let [timer, latest] = [0, 0];

  /** @param {string} refusal */
  function refuse(refusal) {
    fill(fault, refusal);
    controls[0]?.setCustomValidity(refusal);
  }

  async function check() {
    if (!controls.every((control) => control.validity.valid)) return;
    const [asked, answers] = [latest, controls.map(({ name, value }) => [name, value])];
    const options = optionsIn(Object.fromEntries(answers));
    try {
      const offer = await ask("catalog.game", { game: game.key, options });
      if (asked === latest) onOffer?.(offer);
    } catch (error) {
      if (asked === latest) refuse(refusalText(error));
    }
  }

  fields.addEventListener("input", () => {
    refuse("");
    latest++;
    clearTimeout(timer);
    timer = window.setTimeout(check, TYPING_MS);
  });
  check();
}

/** @param {HTMLFormElement} form */
export function answersOf(form) {
  return /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
}

/** @param {Record<string, string>} answers @returns {Record<string, Value>} */
export function optionsIn(answers) {
  const given = Object.entries(answers).filter(([key, text]) => key.startsWith("option.") && text);
  return Object.fromEntries(given.map(([key, text]) => [key.slice("option.".length), text]));
}
