// When the server or the browser does not do its part.

import assert from "node:assert/strict";

import {
  SITE,
  holdBack,
  inBrowser,
  loaded,
  names,
  openFront,
  openSkill,
  seen,
} from "./browser.mjs";

const FAILURES = {
  "the server answered 404": (route) => route.fulfill({ status: 404 }),
  "the server answered 503": (route) => route.fulfill({ status: 503, body: "{}" }),
  "the server could not be reached": (route) => route.abort(),
  "the server sent something else": (route) => route.fulfill({ body: "<html>Sign in" }),
  "it is damaged": (route) => route.fulfill({ body: '{"name": "a", "version": "1.0.0"}\n{"na' }),
};

for (const [cause, fail] of Object.entries(FAILURES)) {
  inBrowser(`if ${cause}, the page says so, and can try again`, async (page) => {
    await page.route("**/catalog.jsonl", fail);
    await openFront(page);
    assert.match(
      await seen(page, "#failure"),
      RegExp(`catalog.jsonl could not be loaded: .*${cause}`),
    );
    assert.equal((await names(page)).length, 60);
    await page.fill("#search", "merge pdf");
    assert.equal(await seen(page, "#count"), "Nothing can be found without the list");
    await page.unrouteAll();
    await page.click("#failure button");
    await loaded(page);
    assert.deepEqual(await names(page), ["pdf"]);
    assert.ok(await page.isHidden("#failure"));
  });
}

inBrowser("without the list of withdrawn skills, the others are still found", async (page) => {
  await page.route("**/catalog-withdrawn.jsonl", (route) => route.fulfill({ status: 500 }));
  await openFront(page, "?q=merge+pdf");
  assert.match(await seen(page, "#failure"), /catalog-withdrawn.jsonl could not be loaded/);
  assert.deepEqual(await names(page), ["pdf"]);
  await page.fill("#search", "zzzz");
  assert.equal(await seen(page, "#count"), "No skills");
});

inBrowser("nor does the page wait for that list", async (page) => {
  await holdBack(page, "catalog-withdrawn.jsonl");
  await page.goto(`${SITE}?q=merge+pdf`);
  await page.getByText("1 skill", { exact: true }).waitFor();
});

inBrowser("a script that cannot be loaded is reported", async (page) => {
  await page.route("**/rank.js", (route) => route.abort());
  await page.goto(SITE);
  await page.getByText("The script for searching could not be loaded").waitFor();
});

const background = (page) => page.evaluate("getComputedStyle(document.body).backgroundColor");

inBrowser("the theme lasts from page to page", async (page) => {
  await openFront(page);
  const light = await background(page);
  await page.click("#theme");
  await openSkill(page, "pdf");
  assert.notEqual(await background(page), light);
});

inBrowser("everything works with storage and the clipboard blocked", async (page) => {
  await page.addInitScript(`
    const refuse = () => { throw new DOMException("denied", "SecurityError"); };
    Object.defineProperty(window, "localStorage", { get: refuse });
    Object.defineProperty(window, "sessionStorage", { get: refuse });
    navigator.clipboard.writeText = async () => refuse();`);
  await openFront(page);
  const light = await background(page);
  await page.click("#theme");
  assert.notEqual(await background(page), light);
  await page.click(".command button");
  await page.getByText("Selected").waitFor();
  await page.fill("#search", "merge pdf");
  assert.deepEqual(await names(page), ["pdf"]);
});

inBrowser("a site that is opened from disk says what it lacks, and can be read", async (page) => {
  await page.goto(`file://${process.env.WWW}/sub/path/index.html`);
  assert.match(await seen(page, ".no-script"), /needs .* a web server/);
  assert.ok(await page.isVisible(".no-script"));
  await page.click(".no-script a");
  await page.waitForSelector('a:text("zhoubao")');
  await page.click('a:text("commit-guard")');
  await page.click("#raw");
  assert.match(await seen(page, "#source"), /name: commit-guard/);
  await openFront(page);
  assert.ok(await page.isHidden(".no-script"));
});
