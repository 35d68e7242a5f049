// Search, the copy buttons and the theme. A skill's words reach the page only as text nodes.
"use strict";

/** @typedef {{name: string, version: string, description: string, tags: string[]}} Skill */

const PAGE = 60;
const root = document.documentElement;
const site = new URL(document.body.dataset.top || ".", location.href);

root.dataset.theme = localStorage.getItem("theme") ?? "";
document.getElementById("theme")?.addEventListener("click", () => {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || preferred) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
});

for (const address of document.querySelectorAll(".address")) {
  address.textContent = `sparse+${site.origin}${site.pathname}`;
}
for (const button of document.querySelectorAll(".command button")) {
  button.addEventListener("click", async () => {
    const code = button.previousElementSibling;
    if (!code) return;
    // Without HTTPS there is no clipboard, and the selection has to do.
    getSelection()?.selectAllChildren(code);
    await navigator.clipboard?.writeText(code.textContent ?? "");
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

/**
 * @param {string} tag
 * @param {...(string | Node)} children
 * @returns {HTMLElement}
 */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/**
 * @param {Skill} skill
 * @returns {HTMLElement}
 */
function card({ name, version, description, tags }) {
  const labels = element("span", tags.join(" · "));
  labels.className = "labels";
  const heading = element("h3", `${name} `, element("small", version));
  const link = element("a", heading, element("p", description), labels);
  link.setAttribute("href", `browse/${encodeURIComponent(name.replaceAll("_", "-"))}.html`);
  return element("li", link);
}

/**
 * @param {string[]} fields a skill's name, tags and description, in lower case
 * @param {string[]} words
 * @returns {number} how well every word matches, or 0
 */
function score([name, tags, description], words) {
  let total = 1;
  for (const word of words) {
    const inName = name === word ? 20 : 8 * Number(name.includes(word));
    const points = inName + 3 * Number(tags.includes(word)) + Number(description.includes(word));
    if (points === 0) return 0;
    total += points;
  }
  return total;
}

/**
 * @param {HTMLInputElement} input
 * @param {HTMLElement} count
 * @param {HTMLElement} more
 */
async function search(input, count, more) {
  const query = new URLSearchParams(location.search);
  const tag = query.get("tag");
  input.value ||= query.get("q") ?? "";
  const lines = (await (await fetch("catalog.jsonl")).text()).split("\n").filter(Boolean);
  const skills = lines.map((line) => {
    /** @type {Skill} */
    const skill = JSON.parse(line);
    const fields = [skill.name, skill.tags.join(" "), skill.description];
    return { skill, fields: fields.map((field) => field.toLowerCase()) };
  });
  for (const link of document.querySelectorAll(".tags a")) {
    if (new URLSearchParams(link.getAttribute("href")?.split("?")[1]).get("tag") === tag) {
      link.setAttribute("aria-current", "true");
      link.setAttribute("href", "index.html");
    }
  }
  let shown = PAGE;
  const show = () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const hits = skills
      .filter(({ skill }) => tag === null || skill.tags.includes(tag))
      .map(({ skill, fields }) => ({ skill, points: score(fields, words) }))
      .filter(({ points }) => points > 0)
      .sort((a, b) => b.points - a.points);
    const cards = hits.slice(0, shown).map(({ skill }) => card(skill));
    document.getElementById("cards")?.replaceChildren(...cards);
    const noun = hits.length === 1 ? "skill" : "skills";
    count.textContent = `${hits.length || "No"} ${noun}${tag === null ? "" : ` tagged ${tag}`}`;
    more.hidden = hits.length <= shown;
    document.querySelector(".intro")?.toggleAttribute("hidden", words.length > 0);
  };
  input.addEventListener("input", () => {
    shown = PAGE;
    query.set("q", input.value);
    history.replaceState(null, "", `?${query}`);
    show();
  });
  more.addEventListener("click", () => {
    shown += 4 * PAGE;
    show();
  });
  show();
}

const [input, count, more] = ["search", "count", "more"].map((id) => document.getElementById(id));
if (input instanceof HTMLInputElement && count && more) {
  search(input, count, more).catch(() => {
    count.textContent += " (searching needs this site to be on a web server)";
  });
}
