// How close a word of a skill is to a word of the query.

import { isFiller, isUnspaced, stem } from "./words.js";

/** What a match of each kind is worth. */
export const Closeness = {
  NONE: 0,
  INSIDE: 1,
  START: 2,
  UNLIKELY_TYPO: 5,
  TYPO: 14,
  FORM: 18,
  SAME: 20,
};

/**
 * @param {number} closeness
 * @returns {boolean}
 */
export function isWholeWord(closeness) {
  return closeness >= Closeness.TYPO;
}

/**
 * @param {number} closeness
 * @returns {boolean} whether it shows that the term is spelled as it was meant
 */
export function rulesOutTypos(closeness) {
  return [Closeness.START, Closeness.FORM, Closeness.SAME].includes(closeness);
}

/** One word of a query. */
export class Term {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
    this.stem = stem(text);
    const letters = [...text];
    this.letters = letters;
    this.stemLetters = [...this.stem];
    this.mayBeInside = letters.length >= 3 || isUnspaced(text);
    this.mayBeTypo = letters.length >= 3 && !/\p{N}/u.test(text);
  }

  /**
   * @param {string} word
   * @returns {number}
   */
  closeness(word) {
    if (!word.includes(this.stem)) return Closeness.NONE;
    if (word === this.text) return Closeness.SAME;
    const isForm = word.startsWith(this.stem) && stem(word) === this.stem && !isFiller(word);
    if (isForm) return Closeness.FORM;
    if (word.startsWith(this.text)) return Closeness.START;
    if (this.mayBeInside && word.includes(this.text)) return Closeness.INSIDE;
    return Closeness.NONE;
  }

  /**
   * @param {string} word
   * @returns {number} how likely the term is to be a mistake for it, or for a form of it
   */
  asTypoOf(word) {
    const hasSameStart = word.startsWith(this.letters[0]);
    const hasSameEnd = word.endsWith(this.letters[this.letters.length - 1]);
    if ((!hasSameStart && !hasSameEnd) || isFiller(word)) return Closeness.NONE;
    const ofWord = typo(this.letters, word);
    if (!hasSameStart || this.stemLetters.length < 5) return ofWord;
    return Math.max(ofWord, typo(this.stemLetters, stem(word)));
  }
}

/**
 * @param {string[]} typed
 * @param {string} word
 * @returns {number}
 */
function typo(typed, word) {
  const allowed = typed.length > 8 ? 2 : 1;
  if (word.length < typed.length - allowed) return Closeness.NONE;
  const letters = [...word];
  if (Math.abs(typed.length - letters.length) > allowed) return Closeness.NONE;
  const mistakes = countMistakes(typed, letters, 0, 0, allowed);
  if (mistakes > allowed) return Closeness.NONE;
  const isSwap = [...typed].sort().join() === letters.sort().join();
  const isLikely = mistakes < 2 && (typed.length > 4 || isSwap);
  return isLikely ? Closeness.TYPO : Closeness.UNLIKELY_TYPO;
}

/**
 * A mistake is a letter that is wrong, missing, extra, or swapped with the next.
 * @param {string[]} a
 * @param {string[]} b
 * @param {number} i where to start in `a`
 * @param {number} j where to start in `b`
 * @param {number} allowed
 * @returns {number} how many there are, or some number over `allowed`
 */
function countMistakes(a, b, i, j, allowed) {
  while (i < a.length && a[i] === b[j]) {
    i += 1;
    j += 1;
  }
  if (i >= a.length || j >= b.length) return a.length - i + (b.length - j);
  if (allowed === 0) return 1;
  const after = (/** @type {number} */ inA, /** @type {number} */ inB) =>
    1 + countMistakes(a, b, i + inA, j + inB, allowed - 1);
  const isSwap = a[i] === b[j + 1] && a[i + 1] === b[j];
  return Math.min(after(1, 1), after(1, 0), after(0, 1), isSwap ? after(2, 2) : Infinity);
}
