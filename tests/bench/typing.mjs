// Times a catalogue's front page in Chromium: its first cards, its list, and each key that is typed.

import { createRequire } from "node:module";

const { chromium } = createRequire(import.meta.url)("playwright-core");
const [site, queries] = [process.argv[2], JSON.parse(process.argv[3])];
const ROUNDS = 5;

/** Notes the time from each key to the end of the next frame, and when the list has loaded. */
const WATCH = `
  window.keys = [];
  addEventListener("keydown", ({ timeStamp }) => {
    requestAnimationFrame(() => setTimeout(() => keys.push(performance.now() - timeStamp)));
  });
  new MutationObserver(() => {
    if (document.querySelector("#cards[aria-busy=false]")) window.loadedAt ??= performance.now();
  }).observe(document, { subtree: true, attributeFilter: ["aria-busy"] });`;

function report(title, times) {
  const sorted = times.toSorted((a, b) => a - b).map(Math.round);
  const at = (share) => sorted[Math.floor((sorted.length - 1) * share)];
  const slow = `${sorted.filter((time) => time > 100).length} of ${times.length} over 100`;
  console.log(`${title}: median ${at(0.5)} ms, 95% ${at(0.95)}, most ${at(1)}; ${slow}`);
}

async function type(page, query) {
  await page.fill("#search", "");
  await page.keyboard.type(query, { delay: 150 });
}

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
const times = { "first cards": [], "whole list": [], "a key": [], "a key while loading": [] };
for (let round = 0; round < ROUNDS; round++) {
  const page = await browser.newPage();
  await page.addInitScript(WATCH);
  await page.goto(site);
  await page.waitForSelector("#cards[aria-busy=false]");
  const paint = "performance.getEntriesByName('first-contentful-paint')[0].startTime";
  times["first cards"].push(await page.evaluate(paint));
  times["whole list"].push(await page.evaluate("loadedAt"));
  for (const query of queries) await type(page, query);
  times["a key"].push(...(await page.evaluate("keys")));

  await page.goto(site);
  await type(page, queries[1]);
  times["a key while loading"].push(...(await page.evaluate("keys")));
  await page.close();
}
for (const [title, measured] of Object.entries(times)) report(title, measured);
await browser.close();
