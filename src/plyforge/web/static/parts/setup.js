// The new-game dialog.

/** @import { Side } from "../board/types.js" */
/** @import { Bot, Offer, Value } from "../types.js" */

import { field, fill, h, select, singleClicks } from "../dom.js";
import { dialog, refusalText } from "../notices.js";
import { other, SIDES, sideName } from "../score.js";
import { ask, call } from "../socket.js";
import { preferences } from "../state.js";
import { nameField } from "./invitation.js";
import { answersOf, checkOptions, optionFields, optionsIn } from "./options.js";

const USUAL = { mode: "bot", bot: "level-3", rival: "level-5", side: "first", clock: "none" };
const MODES = [
  ["bot", "Computer"],
  ["friend", "A friend"],
  ["link", "By link"],
  ["bots", "Two bots"],
];
/** The kind of clock, its minutes, and its seconds a move. */
const CLOCK_PRESETS = [
  ["increment", "1", "0"],
  ["increment", "3", "2"],
  ["increment", "5", "3"],
  ["increment", "10", "5"],
  ["increment", "15", "10"],
  ["increment", "30", "0"],
  ["byoyomi", "10", "30"],
];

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

/**
 * Fill a menu of opponents, with those of each `group` under its heading.
 * @param {HTMLSelectElement} menu @param {Bot[]} bots @param {string} chosen
 */
function offerBots(menu, bots, chosen) {
  /** @param {string | undefined} group */
  function optionsOf(group) {
    const members = bots.filter((bot) => bot.group === group);
    return [...select({}, botChoices(members), chosen).options];
  }
  const headings = new Set(bots.flatMap(({ group }) => group ?? []));
  const groups = [...headings].map((label) => h("optgroup", { label }, optionsOf(label)));
  fill(menu, optionsOf(undefined), groups);
  menu.value = bots.some(({ key }) => key === chosen) ? chosen : USUAL.bot;
}

/** The clock's part of the form. */
class ClockFields {
  /** @param {Record<string, string>} given */
  constructor(given) {
    const kinds = [
      ["none", "No clock"],
      ["increment", "Increment"],
      ["byoyomi", "Byoyomi"],
    ];
    const number = { type: "number", min: 0, step: 0.01, required: true };
    const { clock, minutes = 10, seconds = 5 } = given;
    this.minutes = h("input", { ...number, name: "minutes", max: 360, value: minutes });
    this.seconds = h("input", { ...number, name: "seconds", max: 600, value: seconds });
    this.kinds = segments("Clock", "clock", kinds, clock);
    const amounts = [field("Minutes", this.minutes), field("Seconds a move", this.seconds)];
    this.amounts = h("div", { class: "fields" }, amounts);
    this.presets = CLOCK_PRESETS.map(([kind, minutes, seconds]) => {
      const click = () => this.choose(kind, minutes, seconds);
      const label = `${minutes}+${seconds}${kind === "byoyomi" ? " byoyomi" : ""}`;
      return h("button", { type: "button", class: "chip", click }, label);
    });
    this.kinds.append(h("div", { class: "row presets" }, this.presets));
  }

  /** @param {string} kind @param {string} minutes @param {string} seconds */
  choose(kind, minutes, seconds) {
    [this.minutes.value, this.seconds.value] = [minutes, seconds];
    for (const radio of this.kinds.querySelectorAll("input")) radio.checked = radio.value === kind;
    this.show(kind);
  }

  /** @param {string} kind */
  show(kind) {
    const { minutes, seconds } = this;
    // A hidden field that is invalid would stop the form with no word of why.
    this.amounts.hidden = minutes.disabled = seconds.disabled = kind === "none";
    const hasTime = Number(minutes.value) + Number(seconds.value) > 0;
    minutes.setCustomValidity(hasTime ? "" : "A clock needs some minutes or some seconds.");
    const chosen = [kind, minutes.value, seconds.value].join();
    for (const [index, preset] of CLOCK_PRESETS.entries()) {
      this.presets[index].ariaPressed = `${preset.join() === chosen}`;
    }
  }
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
  const mine = side === "random" ? SIDES[Math.round(Math.random())] : /** @type {Side} */ (side);
  const againstBot = mine === "first" ? [null, bot] : [bot, null];
  const [first, second] = { bot: againstBot, bots: [bot, rival] }[mode] ?? [null, null];
  const named = { friend: { first: rest.first, second: rest.second }, link: { [mine]: rest.name } };
  const base = (60 * Number(minutes)).toFixed(1);
  const control = `${base}+${Number(seconds)}${clock === "byoyomi" ? "b" : ""}`;
  return {
    first,
    second,
    names: mode === "friend" || mode === "link" ? named[mode] : null,
    invite: mode === "link" ? other(mine) : null,
    clock: clock === "none" ? null : control,
  };
}

/** @param {object} args those of `game.new` */
export async function startGame(args) {
  location.hash = `#/play/${await call("game.new", args)}`;
}

/** @param {string} key the game's @param {Preset} [preset] */
export async function setUpGame(key, preset = {}) {
  /** @type {Offer} */
  const game = await ask("catalog.game", { game: key, options: preset.options });
  if (document.querySelector("dialog[open] form.setup")) return; // it was asked for twice
  const suggested = preset.bot ? { mode: "bot", bot: preset.bot } : {};
  const given = { ...USUAL, ...preferences.now.setups[key], ...suggested };
  const sides = SIDES.map((side) => [side, sideName(game, side)]);
  let { opponents } = game;
  const menus = /** @type {const} */ (["bot", "rival"]).map((name) => {
    const menu = h("select", { name });
    offerBots(menu, opponents, given[name]);
    return menu;
  });
  const [bot, rival] = [field("", menus[0]), field(sideName(game, "second"), menus[1])];
  const bots = h("div", { class: "fields" }, bot, rival);
  const about = h("small", { role: "status" });
  const side = segments("You play", "side", [...sides, ["random", "Random"]], given.side);
  const [names, ownName] = [nameFields(game, given), nameField(preferences.now.name)];
  const clock = new ClockFields(given);
  const fault = h("p", { class: "fault-text", role: "alert" });

  function showWhatApplies() {
    const { mode, clock: kind } = answersOf(form);
    fill(bot.children[0], mode === "bots" ? sideName(game, "first") : "Strength");
    bots.hidden = mode === "friend" || mode === "link";
    rival.hidden = mode !== "bots";
    const keys = menus.filter((menu) => !menu.closest("[hidden]")).map((menu) => menu.value);
    const sentences = opponents.flatMap((each) => (keys.includes(each.key) && each.about) || []);
    fill(about, sentences.join(" ")).hidden = sentences.length === 0;
    side.hidden = mode !== "bot" && mode !== "link";
    names.hidden = mode !== "friend";
    ownName.hidden = mode !== "link";
    clock.show(kind);
  }

  /** A network may play on only one size of board. @param {Offer} offer */
  function offerOpponents(offer) {
    opponents = offer.opponents;
    for (const menu of menus) offerBots(menu, opponents, menu.value);
    showWhatApplies();
  }

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    const answers = answersOf(form);
    const setups = { ...preferences.now.setups, [key]: { ...given, ...answers } };
    preferences.set({ setups, lastGame: key, name: answers.name });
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
  const options = hasOptions && h("div", { class: "fields" }, optionFields(game, given));
  const form = h(
    "form",
    { class: "stack setup", input: showWhatApplies, submit },
    segments("Opponent", "mode", MODES, given.mode),
    [bots, about, side, names, ownName, options, fault, clock.kinds, clock.amounts],
    h("button", { class: "primary large", autofocus: true }, "Start the game"),
  );
  showWhatApplies();
  if (options) checkOptions(game, options, fault, offerOpponents);
  let box = dialog(game.title, singleClicks(form));
}
