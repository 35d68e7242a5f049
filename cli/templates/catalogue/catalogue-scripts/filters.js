// Narrowing and ordering the results: by need, origin, tag and date.

import { find, isPlainClick } from "./dom.js";
import { FIRST_CARDS, addressOf, isFiltered } from "./view.js";

/** @typedef {import("./list.js").Skill} Skill */
/** @typedef {import("./view.js").View} View */

const NO_ORIGIN = "not recorded";
const NO_FILTERS = { tag: "", origin: "", needs: "" };

const menus = {
  origin: find("#origin", HTMLSelectElement),
  tag: find("#tag", HTMLSelectElement),
  sort: find("#sort", HTMLSelectElement),
};
const clear = find("#clear", HTMLAnchorElement);

/** The link for each need that some skill has. */
const chips = new Map(
  [...find("#needs", HTMLElement).querySelectorAll("a")].map((a) => [a.dataset.need ?? "", a]),
);

/**
 * @param {string} need
 * @returns {string}
 */
export function needLabel(need) {
  return chips.get(need)?.firstElementChild?.textContent ?? need;
}

/**
 * @param {Skill} skill
 * @returns {string}
 */
function originOf(skill) {
  return skill.origin ?? NO_ORIGIN;
}

/** @param {(change: Partial<View>) => void} choose */
export function enableFilters(choose) {
  for (const [key, menu] of Object.entries(menus)) {
    menu.addEventListener("change", () => choose({ [key]: menu.value }));
  }
  for (const [need, chip] of chips) {
    onPlainClick(chip, () => choose({ needs: chip.hasAttribute("aria-current") ? "" : need }));
  }
  onPlainClick(clear, () => {
    choose(NO_FILTERS);
    // The link is gone now, and would take the focus with it.
    menus.origin.focus();
  });
}

/**
 * @param {HTMLElement} link
 * @param {() => void} act in place of following it
 */
function onPlainClick(link, act) {
  link.addEventListener("click", (event) => {
    if (!isPlainClick(event)) return;
    event.preventDefault();
    act();
  });
}

/**
 * Offers each origin and tag, the commonest first.
 * @param {Skill[]} skills
 */
export function fillMenus(skills) {
  const origins = countEach(skills, (skill) => [originOf(skill)]);
  const tags = countEach(skills, (skill) => skill.tags);
  fillMenu(menus.origin, origins);
  fillMenu(menus.tag, tags);
}

/**
 * @param {HTMLSelectElement} menu
 * @param {Map<string, number>} counts
 */
function fillMenu(menu, counts) {
  const choices = [...counts].filter(([value]) => value);
  choices.sort(([a, ofA], [b, ofB]) => ofB - ofA || (a < b ? -1 : 1));
  menu.length = 1;
  for (const [value, count] of choices) menu.append(new Option(`${value} (${count})`, value));
}

/**
 * @param {Skill[]} skills
 * @param {(skill: Skill) => string[]} valuesOf
 * @returns {Map<string, number>} how many of those that can be installed have each value
 */
function countEach(skills, valuesOf) {
  const counts = new Map();
  for (const skill of skills) {
    if (skill.withdrawn) continue;
    for (const value of valuesOf(skill)) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return counts;
}

/**
 * @param {Skill[]} hits
 * @param {View} view
 * @returns {Skill[]} those of the view's tag and origin
 */
export function narrowByMenus(hits, { tag, origin }) {
  const hasTag = (/** @type {Skill} */ skill) => !tag || skill.tags.includes(tag);
  return hits.filter((skill) => hasTag(skill) && (!origin || originOf(skill) === origin));
}

/**
 * @param {Skill[]} hits
 * @param {View} view
 * @returns {Skill[]} those with the view's need, in the view's order
 */
export function narrowByNeedAndSort(hits, { needs, sort }) {
  const kept = hits.filter((skill) => !needs || skill.needs.includes(needs));
  if (sort !== "newest") return kept;
  const dated = kept.map((skill) => ({ skill, time: Date.parse(skill.published) || 0 }));
  return dated.sort((a, b) => b.time - a.time).map(({ skill }) => skill);
}

/**
 * Sets the controls to the view's choices.
 * @param {View} view
 */
export function showChoices(view) {
  select(menus.origin, view.origin);
  select(menus.tag, view.tag);
  menus.sort.value = view.sort === "newest" ? "newest" : "";
  menus.sort.options[0].text = view.q.trim() ? "Best match" : "By name";
  const first = { ...view, shown: FIRST_CARDS };
  for (const [need, chip] of chips) {
    const isChosen = need === view.needs;
    chip.href = addressOf({ ...first, needs: isChosen ? "" : need });
    if (isChosen) chip.setAttribute("aria-current", "true");
    else chip.removeAttribute("aria-current");
  }
  clear.href = addressOf({ ...first, ...NO_FILTERS });
  clear.hidden = !isFiltered(view);
}

/**
 * @param {HTMLSelectElement} menu
 * @param {string} value which an address may have though no skill does
 */
function select(menu, value) {
  if (menu.value === value) return;
  menu.value = value;
  if (menu.value !== value) menu.append(new Option(value, value, false, true));
}

/** @param {Skill[]} hits among which the reader would choose by need */
export function showNeedCounts(hits) {
  const counts = countEach(hits, (skill) => skill.needs);
  for (const [need, chip] of chips) {
    chip.lastElementChild?.replaceChildren(String(counts.get(need) ?? 0));
  }
}

/**
 * @param {View} view
 * @returns {string} such as " tagged docs", to follow a count
 */
export function describeFilters({ tag, origin, needs }) {
  let text = tag ? ` tagged ${tag}` : "";
  if (origin) text += origin === NO_ORIGIN ? " with no recorded origin" : ` from ${origin}`;
  if (needs) text += ` under “${needLabel(needs)}”`;
  return text;
}
