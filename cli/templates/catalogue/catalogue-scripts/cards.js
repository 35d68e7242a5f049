// The cards of the front page. `index.html` comes with the first ones, made in the same way.

import { element, find } from "./dom.js";
import { needLabel } from "./filters.js";

/** @typedef {import("./list.js").Skill} Skill */

// Runs of characters that cannot be seen, and those that may only format an emoji or a letter.
const INVISIBLE = /((?:(?![\n\t])[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])+)/u;
const FORMATTING = /^(?:\u00ad|\u061c|[\u180b-\u180f]|[\u200c-\u200f]|\ufe0e|\ufe0f){1,2}$/u;

export const cards = find("#cards", HTMLElement);

/**
 * A card that stays in view keeps its element, and so its focus.
 * @param {Skill[]} skills
 */
export function showCards(skills) {
  const present = new Map([...cards.children].map((card) => [nameOn(card), card]));
  const wanted = skills.map((skill) => present.get(skill.name) ?? makeCard(skill));
  const focused = focusedCard();
  const isSame = (/** @type {Element} */ card, /** @type {number} */ at) => card === wanted[at];
  if (![...cards.children].every(isSame)) cards.replaceChildren();
  for (const card of wanted.slice(cards.children.length)) cards.append(card);
  if (focused) focusCard(focused);
}

/** @returns {string | undefined} the name of the skill whose card has the focus */
export function focusedCard() {
  const card = document.activeElement?.closest("#cards li");
  return card ? nameOn(card) : undefined;
}

/** @param {string} name */
export function focusCard(name) {
  const card = [...cards.children].find((card) => nameOn(card) === name);
  card?.querySelector("a")?.focus({ preventScroll: true });
}

/**
 * @param {Element} card
 * @returns {string}
 */
function nameOn(card) {
  return card.getAttribute("data-name") ?? "";
}

/**
 * @param {Skill} skill
 * @returns {HTMLElement}
 */
function makeCard(skill) {
  const href = `browse/${encodeURIComponent(skill.name.replaceAll("_", "-"))}.html`;
  const heading = element("h3", {}, `${skill.name} `, element("small", {}, skill.version));
  const link = element("a", { href }, heading);
  const warning = warningOf(skill);
  if (warning) link.append(element("strong", {}, ...reveal(warning)));
  const labels = [...skill.needs.map(needLabel), ...skill.tags];
  if (skill.bundle) labels.unshift("Bundle");
  const origin = element("span", {}, ...reveal(skill.origin ?? ""));
  const date = element("span", {}, skill.published.slice(0, 10));
  link.append(
    element("p", {}, ...reveal(skill.description)),
    element("span", { class: "labels" }, ...reveal(labels.join(" · "))),
    element("span", { class: "source" }, origin, date),
  );
  return element("li", { "data-name": skill.name }, link);
}

/**
 * @param {Skill} skill
 * @returns {string | undefined}
 */
function warningOf({ withdrawn, blocked, deprecated }) {
  if (withdrawn) {
    const status = withdrawn.status === "revoked" ? "Revoked" : "Yanked";
    return `${status}: ${withdrawn.reason ?? "no reason is recorded"}`;
  }
  if (blocked) return "This version cannot be installed";
  if (deprecated) return `Deprecated: ${deprecated.reason}`;
}

/**
 * Marks the characters that cannot be seen, as `html.rs` does for the pages.
 * @param {string} text
 * @returns {(string | HTMLElement)[]}
 */
function reveal(text) {
  // Every second part is such a run.
  return text.split(INVISIBLE).map((part, at, parts) => {
    if (at % 2 === 0) return part;
    const neighbours = (parts[at - 1] ?? "").slice(-1) + (parts[at + 1] ?? "").slice(0, 1);
    if (FORMATTING.test(part) && /\P{ASCII}/u.test(neighbours)) return part;
    return element("mark", { class: "invisible" }, [...part].map(codePoint).join(" "));
  });
}

/**
 * @param {string} character
 * @returns {string}
 */
function codePoint(character) {
  const number = character.codePointAt(0) ?? 0;
  return `U+${number.toString(16).toUpperCase().padStart(4, "0")}`;
}
