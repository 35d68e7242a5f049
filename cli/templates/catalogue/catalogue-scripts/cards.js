// The cards of the front page. `index.html` comes with the first ones, made in the same way.

import { element, find } from "./dom.js";
import { needLabel } from "./filters.js";

/** @typedef {import("./list.js").Skill} Skill */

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
  if (warning) link.append(element("strong", {}, warning));
  const labels = [...skill.needs.map(needLabel), ...skill.tags];
  if (skill.bundle) labels.unshift("Bundle");
  const source = [skill.origin ?? "", skill.published.slice(0, 10)];
  link.append(
    element("p", {}, skill.description),
    element("span", { class: "labels" }, labels.join(" · ")),
    element("span", { class: "source" }, ...source.map((text) => element("span", {}, text))),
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
