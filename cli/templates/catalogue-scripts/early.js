// Runs before the page is drawn, so that it never flashes in the other theme.
"use strict";

{
  const root = document.documentElement;

  // A browser loads no module from a file on disk, and the page then says what is missing.
  if (location.protocol !== "file:") root.dataset.script = "";

  try {
    root.dataset.theme = localStorage.getItem("theme") ?? "";
  } catch {
    // Storage is blocked, so the system's theme holds.
  }

  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element) || target.id !== "theme") return;
    const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme || preferred) === "dark" ? "light" : "dark";
    try {
      localStorage.setItem("theme", root.dataset.theme);
    } catch {
      // The choice lasts for this page.
    }
  });
}
