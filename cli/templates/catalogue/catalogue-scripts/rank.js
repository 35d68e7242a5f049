// Which skills a query finds, and in what order.

import { Closeness, isWholeWord } from "./term.js";
import { isFiller, makesASentence, split } from "./words.js";

/** @typedef {import("./index.js").Index} Index */
/** @typedef {import("./index.js").Match} Match */
/** @typedef {import("./list.js").Skill} Skill */
/** @typedef {{skill: Skill, name: string, points: number, terms: number, wholeWords: number}} Hit */

/** A skill that lacks a term is left out if the best score is more than this many times its own. */
const WEAKEST = 6;

/**
 * @param {string} query
 * @param {Index} index
 * @returns {Skill[]} the best first; for a blank query, all that can be installed, by name
 */
export function rank(query, index) {
  if (!query.trim()) return index.skills.filter((skill) => !skill.withdrawn);
  const words = split(query).single;
  const kept = words.every(isFiller) ? words : words.filter((word) => !isFiller(word));
  const terms = [...new Set(kept)];
  const all = index.skills.map((skill, at) => {
    return { skill, name: index.names[at], points: 0, terms: 0, wholeWords: 0 };
  });
  for (const term of terms) addTerm(all, index.lookUp(term), term === terms.at(-1));
  const hits = keepMatching(all, terms.length, words.some(makesASentence));
  for (const hit of hits) hit.points *= Math.max(hit.wholeWords, 1);

  const name = words.join("-");
  const named = (/** @type {Hit} */ hit) => Number(hit.name === name);
  hits.sort((a, b) => named(b) - named(a) || b.points - a.points || (a.name < b.name ? -1 : 1));
  return hits.map((hit) => hit.skill);
}

/**
 * Gives each skill the points of its best match for one term, times the term's rarity.
 * @param {Hit[]} all
 * @param {Match[]} matches
 * @param {boolean} isLast whether the term may still be half typed
 */
function addTerm(all, matches, isLast) {
  const points = new Uint32Array(all.length);
  const closest = new Uint8Array(all.length);
  for (const { closeness, skills, weights } of matches) {
    skills.forEach((skill, at) => {
      const worth = closeness * weights[at];
      if (worth > points[skill] || (worth === points[skill] && closeness > closest[skill])) {
        points[skill] = worth;
        closest[skill] = closeness;
      }
    });
  }
  const having = closest.filter(isWholeWord).length || closest.filter(Boolean).length;
  const rarity = Math.round(10 * Math.log2(1 + all.length / Math.max(having, 1)));
  all.forEach((hit, skill) => {
    if (points[skill] === 0) return;
    hit.points += points[skill] * rarity;
    hit.terms += 1;
    const closeness = closest[skill];
    if (isWholeWord(closeness) || (isLast && closeness === Closeness.START)) hit.wholeWords += 1;
  });
}

/**
 * Each keyword narrows a search, for as long as some skill has them all. Past that, and in a
 * sentence, a skill may lack some.
 * @param {Hit[]} all
 * @param {number} count of the terms
 * @param {boolean} isSentence
 * @returns {Hit[]}
 */
function keepMatching(all, count, isSentence) {
  const hits = all.filter((hit) => hit.terms > 0);
  const needsAll = !isSentence && hits.some((hit) => hit.wholeWords === count);
  const best = hits.reduce((best, hit) => Math.max(best, hit.points), 0);
  return hits.filter((hit) => hit.terms === count || (!needsAll && hit.points * WEAKEST >= best));
}
