// For each word, the skills that have it, and how much it says of each.

import { Term, rulesOutTypos } from "./term.js";
import { split } from "./words.js";

/** @typedef {import("./list.js").Skill} Skill */
/**
 * The skills that have one word which is close to a term.
 * @typedef {{closeness: number, skills: number[], weights: number[]}} Match
 */

const IN_NAME = 20;
const IN_TAG = 20;
const IN_DESCRIPTION = 10;
const EARLY = 3;
const EARLY_WORDS = 12;
const REPEATED = 2;
const MOST_REPEATS = 3;

/** How many terms' matches are kept. Typing a sentence looks up its first words at each key. */
const REMEMBERED = 200;

/**
 * @param {Skill} skill
 * @returns {Map<string, number>} how much each of its words says of it
 */
function weights(skill) {
  const weights = new Map();
  const add = (/** @type {string} */ word, /** @type {number} */ weight) =>
    weights.set(word, (weights.get(word) ?? 0) + weight);

  const name = split(skill.name);
  const inName = IN_NAME + Math.floor(IN_NAME / name.single.length);
  for (const word of [...name.single, ...name.joined]) weights.set(word, inName);

  const tags = split(skill.tags.join(" "));
  for (const word of new Set([...tags.single, ...tags.joined])) add(word, IN_TAG);

  const description = split(skill.description);
  const early = Math.min(description.single.length, EARLY_WORDS);
  const counts = new Map();
  for (const [position, word] of [...description.single, ...description.joined].entries()) {
    const repeats = counts.get(word) ?? 0;
    counts.set(word, repeats + 1);
    if (repeats === 0) add(word, position < early ? IN_DESCRIPTION + EARLY : IN_DESCRIPTION);
    else if (repeats <= MOST_REPEATS) add(word, REPEATED);
  }
  return weights;
}

export class Index {
  /** @type {Skill[]} */
  skills = [];
  /**
   * Each skill's name, as names are compared.
   * @type {string[]}
   */
  names = [];
  /** @type {Map<string, {skills: number[], weights: number[]}>} */
  #words = new Map();
  /** @type {Map<string, Match[]>} */
  #remembered = new Map();

  /** @param {Skill} skill */
  add(skill) {
    for (const [word, weight] of weights(skill)) {
      let entry = this.#words.get(word);
      if (!entry) {
        entry = { skills: [], weights: [] };
        this.#words.set(word, entry);
      }
      entry.skills.push(this.skills.length);
      entry.weights.push(weight);
    }
    this.skills.push(skill);
    this.names.push(skill.name.replaceAll("_", "-"));
    this.#remembered.clear();
  }

  /**
   * @param {string} text a term
   * @returns {Match[]} with typos, unless the index rules them out
   */
  lookUp(text) {
    let matches = this.#remembered.get(text);
    if (matches) return matches;
    const term = new Term(text);
    matches = this.#matches((word) => term.closeness(word));
    if (term.mayBeTypo && !matches.some((match) => rulesOutTypos(match.closeness))) {
      matches = matches.concat(this.#matches((word) => term.asTypoOf(word)));
    }
    if (this.#remembered.size >= REMEMBERED) this.#remembered.clear();
    this.#remembered.set(text, matches);
    return matches;
  }

  /**
   * @param {(word: string) => number} closenessOf
   * @returns {Match[]}
   */
  #matches(closenessOf) {
    /** @type {Match[]} */
    const matches = [];
    this.#words.forEach(({ skills, weights }, word) => {
      const closeness = closenessOf(word);
      if (closeness) matches.push({ closeness, skills, weights });
    });
    return matches;
  }
}
