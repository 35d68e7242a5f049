// Which skills a query finds, and in what order.

import { Closeness, isWholeWord } from "./term.js";
import { isFiller, makesASentence, split } from "./words.js";

/** @typedef {import("./index.js").Index} Index */
/** @typedef {import("./index.js").Match} Match */
/** @typedef {import("./list.js").Skill} Skill */
/**
 * Each array has a number for each skill of the index. An object for each would take too long.
 * @typedef {{points: Float64Array, terms: Uint32Array, wholeWords: Uint32Array}} Scores
 */

/** A skill that lacks a term is left out if the best score is more than this many times its own. */
const WEAKEST = 6;

/**
 * Skills that tie stay in the order of their list, which is by name.
 * @param {string} query
 * @param {Index} index
 * @returns {Skill[]} the best first; for a blank query, all that can be installed
 */
export function rank(query, index) {
  if (!query.trim()) return index.skills.filter((skill) => !skill.withdrawn);
  const words = split(query).single;
  const kept = words.every(isFiller) ? words : words.filter((word) => !isFiller(word));
  const terms = [...new Set(kept)];
  const count = index.skills.length;
  const scores = {
    points: new Float64Array(count),
    terms: new Uint32Array(count),
    wholeWords: new Uint32Array(count),
  };
  for (const term of terms) addTerm(scores, index.lookUp(term), term === terms.at(-1));
  const hits = keepMatching(scores, terms.length, words.some(makesASentence));

  const { points, wholeWords } = scores;
  for (const hit of hits) points[hit] *= Math.max(wholeWords[hit], 1);
  const named = index.names.indexOf(words.join("-"));
  if (named >= 0) points[named] = Infinity;
  hits.sort((a, b) => points[b] - points[a]);
  return hits.map((hit) => index.skills[hit]);
}

/**
 * Gives each skill the points of its best match for one term, times the term's rarity.
 * @param {Scores} scores
 * @param {Match[]} matches
 * @param {boolean} isLast whether the term may still be half typed
 */
function addTerm(scores, matches, isLast) {
  const count = scores.points.length;
  const best = new Uint32Array(count);
  const closest = new Uint8Array(count);
  for (const { closeness, skills, weights } of matches) {
    for (let at = 0; at < skills.length; at++) {
      const skill = skills[at];
      const worth = closeness * weights[at];
      if (worth > best[skill] || (worth === best[skill] && closeness > closest[skill])) {
        best[skill] = worth;
        closest[skill] = closeness;
      }
    }
  }
  const rarity = rarityOf(closest);
  for (let skill = 0; skill < count; skill++) {
    const closeness = closest[skill];
    if (closeness === Closeness.NONE) continue;
    scores.points[skill] += best[skill] * rarity;
    scores.terms[skill] += 1;
    if (isWholeWord(closeness) || (isLast && closeness === Closeness.START)) {
      scores.wholeWords[skill] += 1;
    }
  }
}

/**
 * @param {Uint8Array} closest how close each skill comes to a term
 * @returns {number}
 */
function rarityOf(closest) {
  let withAny = 0;
  let withWhole = 0;
  for (let skill = 0; skill < closest.length; skill++) {
    if (closest[skill] !== Closeness.NONE) withAny += 1;
    if (isWholeWord(closest[skill])) withWhole += 1;
  }
  return Math.round(10 * Math.log2(1 + closest.length / (withWhole || withAny || 1)));
}

/**
 * Each keyword narrows a search, for as long as some skill has them all. Past that, and in a
 * sentence, a skill may lack some.
 * @param {Scores} scores
 * @param {number} count of the terms
 * @param {boolean} isSentence
 * @returns {number[]} the positions of the skills
 */
function keepMatching({ points, terms, wholeWords }, count, isSentence) {
  const needsAll = !isSentence && wholeWords.includes(count);
  const best = points.reduce((a, b) => Math.max(a, b), 0);
  const hits = [];
  for (let skill = 0; skill < points.length; skill++) {
    const isGoodEnough = terms[skill] === count || (!needsAll && points[skill] * WEAKEST >= best);
    if (terms[skill] > 0 && isGoodEnough) hits.push(skill);
  }
  return hits;
}
