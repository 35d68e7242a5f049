// The reader's place on the front page, which Back and Reload return to. The browser cannot do
// that itself, since the cards come after the page has loaded.

import { focusCard, focusedCard } from "./cards.js";

/** @typedef {{scroll: number, card: string | undefined}} Place */

const SETTLED_MS = 150;

/** @type {Place | null} */
let wanted = null;

/** Notes the place in the history, unless an earlier one has still to be restored. */
export function savePlace() {
  if (!wanted) history.replaceState({ scroll: scrollY, card: focusedCard() }, "");
}

/** Takes the place of the history's current entry as the one to restore. */
export function recallPlace() {
  wanted = history.state;
}

export function forgetPlace() {
  wanted = null;
}

/** For when the view has all its cards. */
export function restorePlace() {
  if (!wanted) return;
  scrollTo(0, wanted.scroll);
  if (wanted.card) focusCard(wanted.card);
  wanted = null;
}

export function trackPlace() {
  history.scrollRestoration = "manual";
  recallPlace();
  let timer = 0;
  addEventListener("scroll", () => {
    window.clearTimeout(timer);
    timer = window.setTimeout(savePlace, SETTLED_MS);
  });
  // A reader who has started to move is not pulled elsewhere.
  for (const type of ["wheel", "touchmove", "pointerdown", "keydown"]) {
    addEventListener(type, forgetPlace, { passive: true });
  }
  document.addEventListener("click", savePlace, { capture: true });
}
