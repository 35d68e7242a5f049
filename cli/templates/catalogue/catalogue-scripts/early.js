// What must be in place before the page is drawn, above all the theme.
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

  // On the front page, an Enter that comes before its script would drop the address's filters.
  document.addEventListener("submit", (event) => {
    if (!document.getElementById("cards")) return;
    event.preventDefault();
    root.dataset.submitted = "";
  });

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
