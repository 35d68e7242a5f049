// The front page: it keeps the address, the controls and the cards in step while the list loads.

import { cards, showCards } from "./cards.js";
import { find } from "./dom.js";
import * as filters from "./filters.js";
import { Index } from "./index.js";
import { enableArrows } from "./keyboard.js";
import { loadList } from "./list.js";
import { forgetPlace, recallPlace, restorePlace, trackPlace } from "./place.js";
import { rank } from "./rank.js";
import { FIRST_CARDS, addressOf, currentView, isPlain } from "./view.js";

/** @typedef {import("./list.js").Skill} Skill */
/** @typedef {import("./view.js").View} View */

const MORE_CARDS = 4 * FIRST_CARDS;
/** How often the results are brought up to date while the list loads. */
const REFRESH_MS = 300;

const search = find("#search", HTMLInputElement);
const count = find("#count", HTMLElement);
const more = find("#more", HTMLElement);
const failure = find("#failure", HTMLElement);
/** The page comes with the start of the plain view, which holds until the list has more. */
const first = { cards: [...cards.children], count: count.textContent };

let view = currentView();
let index = new Index();
/**
 * That of the main list. The page does not wait for the list of withdrawn skills.
 * @type {"loading" | "loaded" | "failed"}
 */
let state = "loading";
/** Whether the reader asked for the first result before it was known. */
let wantsFirst = false;

function render() {
  find("#welcome", HTMLElement).classList.toggle("searching", view.q.trim() !== "");
  filters.showChoices(view);
  const candidates = filters.narrowByMenus(rank(view.q, index), view);
  const hits = filters.narrowByNeedAndSort(candidates, view);
  if (isPlain(view) && state !== "loaded" && hits.length <= first.cards.length) {
    renderFirstCards();
    return;
  }
  showCards(hits.slice(0, view.shown));
  more.hidden = hits.length <= view.shown;
  count.textContent = describe(hits);
  if (state !== "loading") filters.showNeedCounts(candidates);
  if (state !== "loading" || (isPlain(view) && hits.length >= view.shown)) restorePlace();
}

function renderFirstCards() {
  if (!first.cards.every((card, at) => card === cards.children[at])) {
    cards.replaceChildren(...first.cards);
  }
  more.hidden = true;
  count.textContent = first.count;
  if (view.shown === FIRST_CARDS) restorePlace();
}

/**
 * @param {Skill[]} hits
 * @returns {string | null}
 */
function describe(hits) {
  if (state === "loading") return isPlain(view) ? first.count : "Searching while the list loads…";
  if (state === "failed" && hits.length === 0) return "Nothing can be found without the list";
  const withdrawn = hits.filter((skill) => skill.withdrawn).length;
  const offered = hits.length - withdrawn;
  const parts = [];
  if (offered > 0 || withdrawn === 0) parts.push(skills(offered, ""));
  if (withdrawn > 0) parts.push(skills(withdrawn, "withdrawn "));
  const text = parts.join(" and ") + filters.describeFilters(view);
  return state === "failed" ? `${text}, of those that loaded` : text;
}

/**
 * @param {number} number
 * @param {string} kind
 * @returns {string}
 */
function skills(number, kind) {
  const amount = number === 0 ? "No" : number;
  return `${amount} ${kind}${number === 1 ? "skill" : "skills"}`;
}

/**
 * Shows other results, from their top.
 * @param {Partial<View>} change
 * @param {"pushState" | "replaceState"} method whether Back is to undo it
 */
function changeView(change, method) {
  view = { ...view, ...change, shown: FIRST_CARDS };
  wantsFirst = false;
  forgetPlace();
  render();
  history[method](null, "", addressOf(view));
  scrollTo(0, 0);
}

function showMore() {
  const firstNew = cards.children.length;
  view = { ...view, shown: view.shown + MORE_CARDS };
  render();
  history.replaceState(history.state, "", addressOf(view));
  cards.children[firstNew]?.querySelector("a")?.focus({ preventScroll: true });
}

/** A result that is first so far may not stay so, and then this waits for the list. */
function goToFirst() {
  wantsFirst = state === "loading" && !isPlain(view);
  if (!wantsFirst) cards.querySelector("a")?.focus();
}

/**
 * Adds a list to the index, or tells the reader why it cannot.
 * @param {string} file
 * @returns {Promise<boolean>} whether it could
 */
async function addList(file) {
  const into = index;
  let refreshed = 0;
  try {
    await loadList(file, (skills) => {
      for (const skill of skills) into.add(skill);
      if (performance.now() - refreshed > REFRESH_MS) {
        render();
        refreshed = performance.now();
      }
    });
    return true;
  } catch (error) {
    const cause = error instanceof Error ? error.message : error;
    failure.firstElementChild?.append(`${file} could not be loaded: ${cause}. `);
    return false;
  }
}

async function load() {
  index = new Index();
  state = "loading";
  failure.hidden = true;
  failure.firstElementChild?.replaceChildren("Skills are missing here. ");
  cards.setAttribute("aria-busy", "true");
  render();
  const withdrawn = addList("catalog-withdrawn.jsonl");
  state = (await addList("catalog.jsonl")) ? "loaded" : "failed";
  failure.hidden = state === "loaded";
  filters.fillMenus(index.skills);
  render();
  if (wantsFirst) goToFirst();
  if (!(await withdrawn)) failure.hidden = false;
  render();
  // The browser compiles the search as it first runs it, which would delay the reader's first key.
  rank("e xqzjw", index);
  cards.setAttribute("aria-busy", "false");
}

/** The reader may have typed and pressed Enter before this script came, or on another page. */
function takeOverSearch() {
  const isSubmitted = location.hash === "#first" || "submitted" in document.documentElement.dataset;
  if (search.value && search.value !== view.q) changeView({ q: search.value }, "replaceState");
  search.value = view.q;
  if (isSubmitted) history.replaceState(null, "", addressOf(view));
  wantsFirst = isSubmitted;
}

trackPlace();
takeOverSearch();
search.addEventListener("input", () => changeView({ q: search.value }, "replaceState"));
search.form?.addEventListener("submit", goToFirst);
enableArrows(cards, goToFirst);
filters.enableFilters((change) => changeView(change, "pushState"));
more.addEventListener("click", showMore);
find("#failure button", HTMLElement).addEventListener("click", () => {
  cards.focus();
  load();
});
addEventListener("popstate", () => {
  view = currentView();
  search.value = view.q;
  recallPlace();
  render();
});
load();
