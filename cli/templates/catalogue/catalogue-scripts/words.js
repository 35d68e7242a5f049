// Splitting text into words, and telling which are forms of one word. This file, `term.js`,
// `index.js` and `rank.js` have the rules of `skillpkg search`, whose source gives the reasons.

const FILLERS = new Set(
  `a about an and any are as at be by can could do does for from get have help how i if in into is
  it its make me my need not of on or our please s should some something t that the there this to
  use using want we what when which with you your`.split(/\s+/),
);

const VERBS = new Set(`add build create edit find fix generate work write`.split(/\s+/));

/**
 * Each ending, and how many letters must be left without it.
 * @type {[string, number][]}
 */
const ENDINGS = [
  ["ment", 4],
  ["ing", 3],
  ["ion", 4],
  ["at", 5],
  ["ed", 3],
  ["er", 4],
  ["ly", 4],
  ["or", 4],
  ["it", 5],
  ["e", 3],
  ["i", 3],
  ["s", 3],
  ["y", 3],
  ["z", 4],
];

const LETTER = String.raw`[\p{Alphabetic}\p{N}]`;
/** The scripts that are written without spaces. */
const UNSPACED = String.raw`[\u{e00}-\u{e7f}\u{2e80}-\u{9fff}\u{ac00}-\u{d7af}\u{20000}-\u{3ffff}]`;
const WORD = `(?:(?!${UNSPACED})${LETTER})+`;
/** A run of such a script, or words that are joined. */
const RUN = new RegExp(`((?:(?=${UNSPACED})${LETTER})+)|${WORD}(?:[-_.]${WORD})*`, "gu");
const STARTS_UNSPACED = new RegExp(`^${UNSPACED}`, "u");

/**
 * @param {string} word
 * @returns {boolean}
 */
export function isFiller(word) {
  return FILLERS.has(word);
}

/**
 * @param {string} word
 * @returns {boolean} whether a query that has it is more than keywords
 */
export function makesASentence(word) {
  return FILLERS.has(word) || VERBS.has(word);
}

/**
 * @param {string} word
 * @returns {boolean}
 */
export function isUnspaced(word) {
  return STARTS_UNSPACED.test(word);
}

/**
 * @param {string} text
 * @returns {string} in lower case, without accents, and with only plain letters
 */
function fold(text) {
  const plain = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return plain.normalize("NFC").toLowerCase();
}

/**
 * @param {string} text
 * @returns {{single: string[], joined: string[]}} its words, and as one word those that are joined
 */
export function split(text) {
  const folded = fold(text);
  const single = [];
  const joined = [];
  for (const { 0: run, 1: unspaced, index } of folded.matchAll(RUN)) {
    if (unspaced) {
      single.push(...pairs(run));
      continue;
    }
    const words = run.split(/[-_.]/);
    if (words.at(-1) === "c") {
      const end = index + run.length;
      if (folded.startsWith("++", end)) words[words.length - 1] = "cpp";
      if (folded.startsWith("#", end)) words[words.length - 1] = "csharp";
    }
    single.push(...words);
    if (words.length > 1) joined.push(words.join(""));
  }
  return { single, joined };
}

/**
 * @param {string} run
 * @returns {string[]}
 */
function pairs(run) {
  const characters = [...run];
  if (characters.length === 1) return characters;
  return characters.slice(1).map((second, at) => characters[at] + second);
}

/**
 * @param {string} word
 * @returns {string} the start that its forms share
 */
export function stem(word) {
  if (!/^[a-z]+$/.test(word)) return word;
  let stem = word;
  for (let shorter = withoutEnding(stem); shorter; shorter = withoutEnding(stem)) stem = shorter;
  return stem;
}

/**
 * @param {string} word
 * @returns {string | undefined}
 */
function withoutEnding(word) {
  for (const [ending, shortest] of ENDINGS) {
    if (word.length >= shortest + ending.length && word.endsWith(ending)) {
      return word.slice(0, -ending.length);
    }
  }
  if (word.length >= 4 && word.at(-1) === word.at(-2)) return word.slice(0, -1);
}
