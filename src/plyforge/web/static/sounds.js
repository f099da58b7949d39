// The sounds of a game. There are no recordings: each is made from a few damped oscillators.

import { preferences } from "./state.js";

/**
 * A partial of a sound: when it starts and how long it rings, in seconds, its pitch in hertz, and
 * its loudness. Wood rings briefly at pitches that are no multiples of each other; a chime, long.
 * @typedef {[start: number, length: number, pitch: number, loudness: number]} Tone
 */

/** @param {number} start @param {number} pitch @returns {Tone[]} */
const knock = (start, pitch) => [
  [start, 0.09, pitch, 0.4],
  [start, 0.05, 2.31 * pitch, 0.2],
  [start, 0.02, 5.87 * pitch, 0.12],
];

/** @param {number[]} pitches played one after another @returns {Tone[]} */
const chime = (...pitches) => pitches.map((pitch, step) => [0.12 * step, 0.5, pitch, 0.14]);

const SOUNDS = {
  move: knock(0, 310),
  capture: [...knock(0, 460), ...knock(0.06, 260)],
  check: [...knock(0, 310), ...chime(988)],
  notice: chime(659, 880),
  lowTime: chime(1175, 1175, 1175),
  end: chime(784, 659, 523),
};

/** @typedef {keyof typeof SOUNDS} Sound */

const SILENT = 0.0001;
const ATTACK_SECONDS = 0.002;

/** @type {AudioContext | undefined} */
let audio;

/** A browser allows sound only once the visitor has pressed something. @param {Sound} name */
export function sound(name) {
  if (!preferences.now.hasSound || !navigator.userActivation.hasBeenActive) return;
  audio ??= new AudioContext();
  audio.resume();
  for (const [start, length, frequency, loudness] of SOUNDS[name]) {
    const from = audio.currentTime + start;
    const oscillator = new OscillatorNode(audio, { frequency });
    const envelope = new GainNode(audio, { gain: SILENT });
    envelope.gain.setValueAtTime(SILENT, from);
    envelope.gain.exponentialRampToValueAtTime(loudness, from + ATTACK_SECONDS);
    envelope.gain.exponentialRampToValueAtTime(SILENT, from + length);
    oscillator.connect(envelope).connect(audio.destination);
    oscillator.start(from);
    oscillator.stop(from + length);
  }
}
