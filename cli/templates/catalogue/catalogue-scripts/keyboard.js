// Getting to the search box, and from there through the results, without a mouse.

import { find } from "./dom.js";

const search = find("#search", HTMLInputElement);

/**
 * @param {KeyboardEvent} event
 * @returns {boolean} false for a shortcut, and while an input method has the keys
 */
function isPlainKey(event) {
  return !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing);
}

/** `/` goes to the search box. */
export function enableSearchKey() {
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target === search || event.target instanceof HTMLSelectElement;
    if (event.key === "/" && isPlainKey(event) && !isTyping) {
      event.preventDefault();
      search.select();
      search.focus();
    }
  });
}

/**
 * The arrows go down and up through the results, and up from the first to the search box.
 * @param {HTMLElement} cards
 * @param {() => void} goToFirst
 */
export function enableArrows(cards, goToFirst) {
  search.addEventListener("keydown", (event) => {
    if (event.key === "ArrowDown" && isPlainKey(event)) {
      event.preventDefault();
      goToFirst();
    }
  });
  cards.addEventListener("keydown", (event) => {
    const card = event.target instanceof Element ? event.target.closest("li") : null;
    if (!card || !isPlainKey(event)) return;
    if (event.key === "ArrowDown") {
      event.preventDefault();
      const next = card.nextElementSibling?.querySelector("a");
      (next ?? find("#more", HTMLElement)).focus();
    } else if (event.key === "ArrowUp") {
      event.preventDefault();
      (card.previousElementSibling?.querySelector("a") ?? search).focus();
    }
  });
}
