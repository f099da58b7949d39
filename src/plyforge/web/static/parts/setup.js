// The new-game dialog.

/** @import { Bot, Offer, Value } from "../types.js" */

import { field, fill, h, select } from "../dom.js";
import { dialog, refusalText } from "../notices.js";
import { SIDES, sideName } from "../score.js";
import { ask, call } from "../socket.js";
import { preferences } from "../state.js";
import { answersOf, optionFields, optionsIn } from "./options.js";

const USUAL = { mode: "bot", bot: "level-3", rival: "level-5", side: "first", clock: "none" };

/**
 * @typedef {object} Preset
 * @property {string} [bot] the key of the opponent to suggest
 * @property {Record<string, Value>} [options] the game's options, which are then not asked for
 * @property {string} [position] where to start
 */

/**
 * Radio buttons in a row.
 * @param {string} legend
 * @param {string} name
 * @param {string[][]} choices pairs of a value and its label
 * @param {string} chosen
 */
function segments(legend, name, choices, chosen) {
  const labels = choices.map(([value, label]) => {
    const radio = h("input", { type: "radio", name, value, checked: value === chosen });
    return h("label", {}, radio, h("span", {}, label));
  });
  const row = h("div", { class: "segments" }, labels);
  return h("fieldset", { class: "field" }, h("legend", {}, legend), row);
}

/** @param {Bot[]} bots */
function botChoices(bots) {
  /** @type {Record<string, string>} */
  const notes = { "level-1": " (weakest)", "level-10": " (strongest)" };
  return bots.map(({ key, name }) => [key, name + (notes[key] ?? "")]);
}

/** @param {Record<string, string>} given */
function clockFields(given) {
  const kinds = [
    ["none", "No clock"],
    ["increment", "Increment"],
    ["byoyomi", "Byoyomi"],
  ];
  const number = { type: "number", min: 0, step: "any", required: true };
  const minutes = h("input", { ...number, name: "minutes", max: 360, value: given.minutes ?? 10 });
  const seconds = h("input", { ...number, name: "seconds", max: 600, value: given.seconds ?? 5 });
  const amounts = [field("Minutes", minutes), field("Seconds a move", seconds)];
  return [segments("Clock", "clock", kinds, given.clock), h("div", { class: "fields" }, amounts)];
}

/** @param {Offer} game @param {Record<string, string>} given */
function nameFields(game, given) {
  const fields = SIDES.map((name) => {
    const attributes = { name, value: given[name], maxlength: 40, placeholder: "Name (optional)" };
    return field(sideName(game, name), h("input", attributes));
  });
  return h("div", { class: "fields" }, fields);
}

/** The arguments of `game.new`. @param {Record<string, string>} answers */
function request({ mode, bot, rival, side, clock, minutes, seconds, ...rest }) {
  const names = mode === "friend" ? { first: rest.first, second: rest.second } : null;
  const mine = side === "random" ? SIDES[Math.round(Math.random())] : side;
  const againstBot = mine === "first" ? [null, bot] : [bot, null];
  const [first, second] = { bot: againstBot, bots: [bot, rival] }[mode] ?? [null, null];
  const control = `${60 * Number(minutes)}+${Number(seconds)}${clock === "byoyomi" ? "b" : ""}`;
  return { first, second, names, clock: clock === "none" ? null : control };
}

/** @param {object} args those of `game.new` */
export async function startGame(args) {
  location.hash = `#/play/${await call("game.new", args)}`;
}

/** @param {string} key the game's @param {Preset} [preset] */
export async function setUpGame(key, preset = {}) {
  /** @type {Offer} */
  const game = await ask("catalog.game", { game: key, options: preset.options });
  const suggested = preset.bot ? { mode: "bot", bot: preset.bot } : {};
  const given = { ...USUAL, ...preferences.now.setups[key], ...suggested };
  const modes = [
    ["bot", "Computer"],
    ["friend", "A friend"],
    ["bots", "Two bots"],
  ];
  const sides = SIDES.map((side) => [side, sideName(game, side)]);
  const bot = field("", select({ name: "bot" }, botChoices(game.opponents), given.bot));
  const rival = select({ name: "rival" }, botChoices(game.opponents), given.rival);
  const rivalField = field(sideName(game, "second"), rival);
  const bots = h("div", { class: "fields" }, bot, rivalField);
  const side = segments("You play", "side", [...sides, ["random", "Random"]], given.side);
  const names = nameFields(game, given);
  const [clock, amounts] = clockFields(given);
  const fault = h("p", { class: "fault-text", role: "alert" });

  function showWhatApplies() {
    const { mode, clock } = answersOf(form);
    fill(bot.children[0], mode === "bots" ? sideName(game, "first") : "Strength");
    bots.hidden = mode === "friend";
    rivalField.hidden = mode !== "bots";
    side.hidden = mode !== "bot";
    names.hidden = mode !== "friend";
    amounts.hidden = clock === "none";
    // A hidden field that is invalid would stop the form with no word of why.
    for (const input of amounts.querySelectorAll("input")) input.disabled = amounts.hidden;
  }

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    const answers = answersOf(form);
    const setups = { ...preferences.now.setups, [key]: { ...given, ...answers } };
    preferences.set({ setups, lastGame: key });
    const options = preset.options ?? optionsIn(answers);
    box.close(); // so that any compile's progress can be seen
    try {
      await startGame({ game: key, options, position: preset.position, ...request(answers) });
    } catch (error) {
      fill(fault, refusalText(error));
      box = dialog(game.title, form);
    }
  }

  const hasOptions = !preset.options && game.options.length > 0;
  const form = h(
    "form",
    { class: "stack", change: showWhatApplies, submit },
    segments("Opponent", "mode", modes, given.mode),
    [bots, side, names, hasOptions && h("div", { class: "fields" }, optionFields(game, given))],
    [clock, amounts, fault],
    h("button", { class: "primary large", autofocus: true }, "Start the game"),
  );
  showWhatApplies();
  let box = dialog(game.title, form);
}
