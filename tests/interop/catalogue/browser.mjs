// What the browser tests share. `catalogue.py` makes the sites, and starts them.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, test } from "node:test";

export const require = createRequire(import.meta.url);
export const SITE = `${process.env.SERVER}/sub/path/`;
export const PHONE = { viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true };

const { chromium } = require("playwright-core");
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => browser.close());

/**
 * A test with a page of its own. It fails if a script does, if the page breaks its own content
 * policy, or if it asks for anything from elsewhere.
 */
export function inBrowser(title, body, options = {}) {
  test(title, async () => {
    const context = await browser.newContext(options);
    const page = await context.newPage();
    const faults = [];
    page.setDefaultTimeout(20_000);
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    page.on("request", (request) => {
      const { origin, protocol } = new URL(request.url());
      if (origin !== process.env.SERVER && protocol !== "file:") faults.push(request.url());
    });
    try {
      await body(page);
      assert.deepEqual(faults, []);
    } finally {
      await context.close();
    }
  });
}

/** Waits until the front page has done with its lists. */
export function loaded(page) {
  return page.locator("#cards[aria-busy=false]").waitFor({ state: "attached" });
}

export async function openFront(page, query = "", site = SITE) {
  await page.goto(site + query);
  await loaded(page);
}

export function openSkill(page, name) {
  return page.goto(`${SITE}browse/${name}.html`);
}

/** The names on the cards, in their order. */
export function names(page) {
  return page.locator("#cards li").evaluateAll((cards) => cards.map((card) => card.dataset.name));
}

export function focusedName(page) {
  return page.evaluate("document.activeElement.closest('#cards li')?.dataset.name");
}

/** What a reader sees of an element, on one line. */
export async function seen(page, selector) {
  const text = await page.locator(selector).first().innerText();
  return text.replace(/\s+/g, " ").trim();
}

/** Holds back the answers for a file, until the function that it gives is called. */
export async function holdBack(page, file) {
  const { promise, resolve } = Promise.withResolvers();
  await page.route(`**/${file}`, (route) => promise.then(() => route.continue()));
  return resolve;
}

/** Runs a line in a shell, in a new project. */
export function shell(line) {
  const cwd = mkdtempSync(join(process.cwd(), "project-"));
  const script = `skillpkg() { "$SKILLPKG" "$@"; }; git init -q && ${line}`;
  return spawnSync("sh", ["-c", script], { cwd, encoding: "utf8" });
}
