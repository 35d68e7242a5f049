// What the front page shows, which is all in its address.

/** How many cards a view starts with. The page comes with as many. */
export const FIRST_CARDS = 60;

/**
 * An empty text means that nothing is chosen.
 * @typedef {object} View
 * @property {string} q the query
 * @property {string} tag
 * @property {string} origin
 * @property {string} needs
 * @property {string} sort "newest", or empty for the best match first
 * @property {number} shown how many cards
 */

const TEXTS = /** @type {const} */ (["q", "tag", "origin", "needs", "sort"]);

/** @returns {View} */
export function currentView() {
  const address = new URLSearchParams(location.search);
  const shown = Math.max(Number.parseInt(address.get("shown") ?? "") || 0, FIRST_CARDS);
  const view = { q: "", tag: "", origin: "", needs: "", sort: "", shown };
  for (const key of TEXTS) view[key] = address.get(key) ?? "";
  return view;
}

/**
 * @param {View} view
 * @returns {string}
 */
export function addressOf(view) {
  const address = new URL(location.href);
  address.search = "";
  address.hash = "";
  for (const key of TEXTS) {
    if (view[key]) address.searchParams.set(key, view[key]);
  }
  if (view.shown > FIRST_CARDS) address.searchParams.set("shown", String(view.shown));
  return address.href;
}

/**
 * @param {View} view
 * @returns {boolean}
 */
export function isFiltered(view) {
  return Boolean(view.tag || view.origin || view.needs);
}

/**
 * @param {View} view
 * @returns {boolean} whether it is all skills by name, which is the order in which they arrive
 */
export function isPlain(view) {
  return !isFiltered(view) && !view.q.trim() && view.sort !== "newest";
}
