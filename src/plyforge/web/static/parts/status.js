// How a game stands and what has just happened in it, in words and as sounds.

/** @import { Scene } from "../board/types.js" */
/** @import { Sound } from "../sounds.js" */
/** @import { GameView } from "../types.js" */

import { capitalised, counted } from "../dom.js";
import { sideName } from "../score.js";

const OFFERS = {
  draw: ["You have offered a draw.", "offers a draw."],
  undo: ["You have asked to take your move back.", "asks to take their move back."],
  count: ["You have accepted this score, and your friend has not yet.", "accepts this score."],
  rematch: ["You have offered a rematch.", "offers a rematch."],
};

/** The headline, and the line below it. @param {GameView} view */
export function statusOf(view) {
  const { outcome, game, scene, mine, mover } = view;
  if (view.fault) return ["The game has stopped", capitalised(view.fault)];
  if (view.phase === "waiting") {
    return [view.mayJoin ? "You are invited to play" : "Waiting for a second player", ""];
  }
  if (view.phase === "counting") {
    const advice = [
      view.countedWith && `Counted with the network ${view.countedWith}.`,
      view.question,
      mine.length > 0 && "Press a group to mark it dead or alive.",
    ];
    return [`${outcome?.text}`, advice.filter(Boolean).join(" ")];
  }
  if (outcome) return [outcome.text, capitalised(outcome.reason)];
  const seat = view.seats[scene.toMove];
  const isMine = mover !== null && mine.includes(mover);
  const turn =
    isMine && mine.length === 1 ? "Your move" : `${sideName(game, scene.toMove)} to move`;
  const headline = view.paused ? "Paused" : seat.bot ? `${seat.name} is thinking` : turn;
  return [headline, passingOf(scene, isMine)];
}

/** A move with no cells leaves no trace on the board. @param {Scene} scene @param {boolean} isMine */
function passingOf({ board, last, moves, announcement }, isMine) {
  if (board.style === "text") return "";
  const isForced = isMine && moves.length === 1 && !moves[0].cells.length;
  const news = last?.cells.length === 0 && `${announcement}.`;
  return [news, isForced && `The only move is to ${moves[0].words}.`].filter(Boolean).join(" ");
}

/** @param {GameView} view */
export function offerText({ offer, mine, seats }) {
  if (!offer) return "";
  const [own, theirs] = OFFERS[offer.kind];
  return mine.includes(offer.side) ? own : `${seats[offer.side].name} ${theirs}`;
}

/** @param {GameView} view */
export function factsOf({ game, terms, control, opening, watchers }) {
  const [seconds, bonus = "0"] = control?.split("+") ?? [];
  const clock = control && `${+(Number(seconds) / 60).toFixed(2)}+${bonus}`;
  const audience = watchers > 0 && counted(watchers, "spectator");
  const facts = [game.title, terms, clock?.replace("b", " byoyomi"), audience, opening];
  return facts.filter(Boolean).join(" · ");
}

/** @param {GameView} before @param {GameView} view */
export const isTakenBack = (before, view) =>
  before.moves.some(({ move }, ply) => move !== view.moves[ply]?.move);

/** What to tell a screen reader of a change. @param {GameView} before @param {GameView} view */
export function newsOf(before, view) {
  const isNewStatus = view.outcome?.text !== before.outcome?.text || view.phase !== before.phase;
  const isDeclined = before.offer && !view.offer && !isNewStatus && view.stamp === before.stamp;
  return [
    isTakenBack(before, view)
      ? "Taken back."
      : view.moves.length > before.moves.length && view.scene.announcement,
    (view.fault || isNewStatus) && statusOf(view).join(". "),
    offerText(view) !== offerText(before) && offerText(view),
    isDeclined && "The offer is off.",
  ].filter((news) => typeof news === "string");
}

/** @param {Scene} scene */
const prisonersOf = ({ prisoners }) => (prisoners ? prisoners.first + prisoners.second : 0);

/** @param {Scene} scene */
const piecesInHand = ({ pieces }) =>
  Object.values(pieces).reduce((sum, p) => sum + (p.count ?? 0), 0);

/** @param {GameView} before @param {GameView} view @returns {Sound | null} */
export function soundOf(before, view) {
  if (view.phase === "over" && before.phase !== "over") return "end";
  const made = view.moves.slice(before.moves.length);
  if (made.length) {
    const held = (/** @type {Scene} */ scene) => prisonersOf(scene) + piecesInHand(scene);
    const isCapture = made.some(({ takes }) => takes) || held(view.scene) > held(before.scene);
    return view.scene.check ? "check" : isCapture ? "capture" : "move";
  }
  const isAsked = view.offer && !view.mine.includes(view.offer.side);
  const isNewOffer = isAsked && offerText(view) !== offerText(before);
  return isNewOffer || (before.phase === "waiting" && view.phase !== "waiting") ? "notice" : null;
}
