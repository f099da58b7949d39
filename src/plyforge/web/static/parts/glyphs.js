// PGN's numeric annotation glyphs: the sign and the meaning of each, and a comment's evaluation.

/** In a meaning, W and B stand for the sides. @type {Record<number, [string, string]>} */
const GLYPHS = {
  1: ["!", "Good move"],
  2: ["?", "Mistake"],
  3: ["!!", "Brilliant move"],
  4: ["??", "Blunder"],
  5: ["!?", "Interesting move"],
  6: ["?!", "Dubious move"],
  7: ["□", "Only move"],
  8: ["□", "Only move"],
  10: ["=", "Equal position"],
  11: ["=", "Equal and quiet position"],
  12: ["=", "Equal and active position"],
  13: ["∞", "Unclear position"],
  14: ["+=", "W is slightly better"],
  15: ["=+", "B is slightly better"],
  16: ["±", "W is better"],
  17: ["∓", "B is better"],
  18: ["+−", "W is winning"],
  19: ["−+", "B is winning"],
  20: ["+−−", "W has a crushing advantage"],
  21: ["−−+", "B has a crushing advantage"],
  22: ["⊙", "W is in zugzwang"],
  23: ["⊙", "B is in zugzwang"],
  32: ["↻", "W leads in development"],
  33: ["↻", "B leads in development"],
  36: ["↑", "W has the initiative"],
  37: ["↑", "B has the initiative"],
  40: ["→", "W has the attack"],
  41: ["→", "B has the attack"],
  44: ["=∞", "W has compensation"],
  45: ["=∞", "B has compensation"],
  132: ["⇆", "W has counterplay"],
  133: ["⇆", "B has counterplay"],
  138: ["⊕", "W is short of time"],
  139: ["⊕", "B is short of time"],
  140: ["∆", "With the idea"],
  142: ["⌓", "Better is"],
  146: ["N", "Novelty"],
};

/** Those that can be written: first for the move, and then for the position. */
export const OFFERED_GLYPHS = [
  [1, 2, 3, 4, 5, 6, 7],
  [18, 16, 14, 10, 13, 15, 17, 19],
];

/** @type {Record<number, string>} */
export const GLYPH_STYLES = { 6: "inaccuracy", 2: "mistake", 4: "blunder" };

/** @param {number} glyph */
export const glyphSign = (glyph) => GLYPHS[glyph]?.[0] ?? `$${glyph}`;

/** @param {number} glyph @param {string[]} sides those that PGN calls White and Black */
export function glyphMeaning(glyph, sides) {
  const meaning = GLYPHS[glyph]?.[1] ?? `Glyph ${glyph}`;
  return meaning.replace(/^[WB]\b/, (letter) => sides["WB".indexOf(letter)]);
}

/** `0.31,20` is "+0.31", without its depth, and `#-2` is "#−2". @param {string} evaluation */
export function evaluationText(evaluation) {
  const [score] = evaluation.split(",");
  return (Number(score) > 0 ? `+${score.replace("+", "")}` : score).replace("-", "−");
}
