// Searches an exported catalogue in headless Chromium, and opens a skill.

import assert from "node:assert/strict";
import { createRequire } from "node:module";

const { chromium } = createRequire(import.meta.url)("playwright-core");
const [executablePath, site] = process.argv.slice(2);

const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 375, height: 700 } });
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
page.on("request", (request) => request.url().startsWith(site) || faults.push(request.url()));

await page.goto(site);
await page.fill("#search", "tables");
await page.waitForFunction(() => globalThis.document.querySelectorAll("#cards li").length === 1);
await page.click("#cards a");
assert.match(await page.textContent("h1"), /pdf/);
assert.equal(await page.textContent(".command code"), `skillpkg install pdf --registry sparse+${site}`);
const zip = new URL(await page.getAttribute(".download", "href"), page.url());
assert.ok((await page.request.get(zip.href)).ok());
assert.ok(await page.evaluate("document.documentElement.scrollWidth <= 375"));

await page.click(".tags a");
await page.getByText("1 skill tagged docs").waitFor();
await page.goto(`${site}?q=周报`);
await page.getByText("1 skill", { exact: true }).waitFor();
await page.click("#cards a");
assert.match(await page.textContent(".intro p"), /<script>/);
assert.notEqual(await page.title(), "ran");

const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
const light = await background();
await page.click("#theme");
assert.notEqual(await background(), light);
assert.deepEqual(faults, []);
await browser.close();
