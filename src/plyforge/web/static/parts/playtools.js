// The buttons of a game in progress. Each is made once, and hidden while it does not apply, so
// that it keeps the focus.

/** @import { ICONS } from "../icons.js" */
/** @import { PlayScreen } from "../screens/play.js" */
/** @import { GameView } from "../types.js" */

import { button, h, shortcuts, singleClicks } from "../dom.js";
import { download } from "../files.js";
import { confirm } from "../notices.js";
import { sideName } from "../score.js";
import { app } from "../state.js";
import { showWatchLink } from "./invitation.js";
import { setUpGame } from "./setup.js";

/**
 * @typedef {object} Control
 * @property {keyof typeof ICONS} icon
 * @property {string} label
 * @property {() => unknown} press
 * @property {(view: GameView, isPast: boolean) => unknown} when whether it is shown
 * @property {(view: GameView) => unknown} [able] whether it can be pressed
 * @property {string} [style]
 * @property {string} [key]
 */

/** @param {GameView} view */
const isPlayer = ({ mine }) => mine.length > 0;
/** @param {GameView} view */
const isOn = (view) => isPlayer(view) && view.phase === "playing";
/** @param {GameView} view */
const isStopped = ({ phase, paused, fault }) => phase === "playing" && Boolean(paused || fault);
/** Whether the other side awaits an answer. @param {GameView} view */
const isAsked = (view) => isPlayer(view) && view.offer && !view.mine.includes(view.offer.side);
/** @param {GameView} view */
const hasAsked = ({ offer, mine }) => offer && mine.includes(offer.side);

/** A spectator has no copy, and a guest no analysis board. @param {GameView} view */
export function mayStudy(view) {
  return !view.linked || (isPlayer(view) && view.phase === "over" && !app.now.catalog.isGuest);
}

/** What the game asks of the player now. @param {PlayScreen} screen @returns {Control[]} */
function calls(screen) {
  const agree = () => {
    const { kind } = screen.view.offer ?? {};
    return kind === "rematch" ? screen.rematch() : screen.agree(`${kind}`);
  };
  /** @type {Control["when"]} */
  const isCounting = (view, isPast) => isPlayer(view) && view.phase === "counting" && !isPast;
  /** @type {Control["when"]} */
  const mustAnswer = (view) => isAsked(view) && view.offer?.kind !== "count";
  return [
    {
      icon: "end",
      label: "Back to the game",
      style: "primary",
      press: () => screen.lookAt(Infinity),
      when: ({ phase }, isPast) => isPast && phase !== "over",
    },
    { icon: "check", label: "Accept", style: "primary", press: agree, when: mustAnswer },
    { icon: "close", label: "Decline", press: () => screen.act("decline"), when: mustAnswer },
    {
      icon: "check",
      label: "Accept the score",
      style: "primary",
      press: () => screen.agree("accept"),
      when: (view, isPast) => isCounting(view, isPast) && !hasAsked(view),
    },
    { icon: "close", label: "Withdraw", press: () => screen.act("decline"), when: hasAsked },
    { icon: "play", label: "Play on", press: () => screen.act("resume"), when: isCounting },
    {
      icon: "review",
      label: "Review",
      style: "primary",
      press: () => screen.study("review"),
      when: (view) => view.phase === "over" && mayStudy(view) && !isAsked(view),
      able: ({ moves }) => moves.length,
    },
    {
      icon: "retry",
      label: "Rematch",
      press: () => screen.rematch(),
      when: (view) => view.phase === "over" && !view.offer && (isPlayer(view) || !view.linked),
    },
    {
      icon: "plus",
      label: "New game",
      press: () => setUpGame(screen.view.game.key),
      when: ({ phase, offer }) => phase === "over" && !offer && !app.now.catalog.isGuest,
    },
  ];
}

/** What the player may ask of the game. @param {PlayScreen} screen @returns {Control[]} */
function tools(screen) {
  const resign = async () => {
    const { game, mine, scene } = screen.view;
    const whose = mine.length > 1 ? `for ${sideName(game, scene.toMove)}` : "this game";
    if (await confirm(`Resign ${whose}?`, "Resign")) await screen.act("resign");
  };
  const draw = async () => {
    const isAtOnce = screen.view.mine.length > 1;
    const [question, yes] = isAtOnce ? ["Agree to a draw?", "Agree"] : ["Offer a draw?", "Offer"];
    if (await confirm(question, yes)) await screen.act("draw");
  };
  const save = () => {
    const { id, key, view } = screen;
    return mayStudy(view) ? download("study.record", { id }) : download("game.record", { id, key });
  };
  /** @param {boolean} paused */
  const pause = (paused) => () => screen.send("game.pause", { paused });
  return [
    {
      icon: "undo",
      label: "Undo",
      key: "u",
      press: () => screen.act("undo"),
      when: (view) => (view.linked ? isOn(view) : isPlayer(view)),
      able: ({ moves, mine, offer }) =>
        !offer && moves.some(({ side }) => side && mine.includes(side)),
    },
    {
      icon: "redo",
      label: "Redo",
      key: "r",
      press: () => screen.act("redo"),
      when: (v) => v.canRedo,
    },
    {
      icon: "hint",
      label: "Hint",
      key: "h",
      press: () => screen.hint(),
      when: (view) => isOn(view) && !view.linked,
      able: ({ mine, mover }) => mover && mine.includes(mover),
    },
    { icon: "draw", label: "Draw", press: draw, when: isOn, able: ({ offer }) => !offer },
    {
      icon: "flag",
      label: "Resign",
      press: resign,
      when: (view) => isOn(view) || (isPlayer(view) && view.linked && view.phase === "counting"),
    },
    {
      icon: "pause",
      label: "Pause",
      press: pause(true),
      when: (v) =>
        v.phase === "playing" && !v.linked && !isStopped(v) && (v.clocks || !isPlayer(v)),
    },
    {
      icon: "play",
      label: "Continue",
      press: pause(false),
      when: (v) => isStopped(v) && !v.linked,
    },
    { icon: "link", label: "Share", press: () => showWatchLink(screen.view), when: (v) => v.links },
    { icon: "analyse", label: "Analyse", press: () => screen.study("analyse"), when: mayStudy },
    { icon: "download", label: "Save", press: save, when: () => true },
  ];
}

/** @param {PlayScreen} screen @param {Control[]} controls @param {string} name @param {string} [usualStyle] */
function row(screen, controls, name, usualStyle) {
  const buttons = controls.map(({ icon, label, press, when, able, style, key }) => {
    const element = button(icon, label, press, style ?? usualStyle);
    screen.state.watch(["view", "past"], ({ view, past }) => {
      element.hidden = !when(view, Boolean(past));
      element.disabled = able ? !able(view) : false;
    });
    if (key) shortcuts({ [key]: () => element.hidden || element.click() }, screen.signal);
    return element;
  });
  return singleClicks(h("div", { class: name }, buttons));
}

/** @param {PlayScreen} screen */
export function playTools(screen) {
  return [row(screen, calls(screen), "calls"), row(screen, tools(screen), "tools", "tool")];
}
