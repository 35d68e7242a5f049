// The front page: its filters, its addresses, and the reader's place in it.

import assert from "node:assert/strict";

import {
  SITE,
  focusedName,
  holdBack,
  inBrowser,
  loaded,
  names,
  openFront,
  seen,
} from "./browser.mjs";

const scroll = (page) => page.evaluate("scrollY");

inBrowser("skills with no tags are found by origin, by need and by date", async (page) => {
  await openFront(page);
  await page.selectOption("#origin", "git.example.com/acme/office");
  assert.deepEqual(await names(page), ["commit-guard"]);
  await page.click("#clear");
  for (const need of ["Python", "Programs", "Variables", "Hooks", "Allowed tools"]) {
    await page.click(`#needs a:has-text("${need}")`);
    assert.deepEqual(await names(page), ["commit-guard"], need);
  }
  await page.click('#needs a:has-text("Other skills")');
  assert.deepEqual(await names(page), ["needs-leaky", "needs-pdf", "needs-that", "office-kit"]);
  await page.click("#needs [aria-current]");
  assert.equal((await names(page))[0], "api-server");
  await page.selectOption("#sort", "newest");
  assert.equal((await names(page))[0], "commit-guard");
});

inBrowser("every view has an address, and Back undoes a choice", async (page) => {
  await openFront(page);
  await page.fill("#search", "filler 1");
  const choices = [
    () => page.selectOption("#tag", "odd"),
    () => page.selectOption("#origin", "not recorded"),
    () => page.click('#needs a:has-text("Instructions only")'),
    () => page.selectOption("#sort", "newest"),
  ];
  const state = async (page) => ({
    names: await names(page),
    count: await seen(page, "#count"),
    controls: await page.locator("input, select").evaluateAll((all) => all.map((it) => it.value)),
  });
  const states = [];
  for (const choose of choices) {
    states.push(await state(page));
    await choose();
    const other = await page.context().newPage();
    await openFront(other, "", page.url());
    assert.deepEqual(await state(other), await state(page));
    await other.close();
  }
  for (const earlier of states.reverse()) {
    await page.goBack();
    assert.deepEqual(await state(page), earlier);
  }
});

inBrowser(
  "an address with choices that no skill has says so, and offers a way out",
  async (page) => {
    await openFront(page, "?tag=gone&needs=what&sort=x&shown=-1");
    assert.equal(await seen(page, "#count"), "No skills tagged gone under “what”");
    await page.click("#clear");
    assert.equal((await names(page)).length, 60);
  },
);

inBrowser(
  "the cards that come with the page are like those that the script makes",
  async (page) => {
    const html = () =>
      page.locator("#cards li").evaluateAll((all) => all.map((it) => it.outerHTML));
    await openFront(page);
    const first = await html();
    await page.fill("#search", "zzzz");
    await page.fill("#search", "");
    assert.deepEqual(await html(), first);
  },
);

inBrowser("typing while scrolled down shows the best matches", async (page) => {
  await openFront(page);
  await page.evaluate("scrollTo(0, 1500)");
  await page.keyboard.press("/");
  await page.keyboard.type("filler");
  assert.equal((await names(page)).length, 60);
  assert.equal(await scroll(page), 0);
});

inBrowser("Enter keeps the chosen tag", async (page) => {
  await openFront(page, "?tag=git");
  await page.fill("#search", "merge");
  await page.keyboard.press("Enter");
  assert.equal(await seen(page, "#count"), "1 skill tagged git");
  assert.equal(page.url(), `${SITE}?q=merge&tag=git`);
});

for (const file of ["catalog.jsonl", "front.js"]) {
  inBrowser(`the first page does not wait for ${file}, and typing and Enter do`, async (page) => {
    const release = await holdBack(page, file);
    await page.goto(`${SITE}?tag=docs`, { waitUntil: "commit" });
    await page.fill("#search", "merge");
    await page.keyboard.press("Enter");
    assert.doesNotMatch(await seen(page, "#count"), /No skills/);
    release();
    await loaded(page);
    assert.equal(await page.inputValue("#search"), "merge");
    assert.deepEqual(await names(page), ["pdf"]);
    assert.equal(page.url(), `${SITE}?q=merge&tag=docs`);
    assert.equal(await focusedName(page), "pdf");
  });
}

inBrowser("the first cards are there before the list, and keep the focus", async (page) => {
  const release = await holdBack(page, "catalog.jsonl");
  await page.goto(SITE);
  await page.locator("#cards[aria-busy=true]").waitFor();
  assert.equal((await names(page)).length, 60);
  await page.press("#search", "ArrowDown");
  release();
  await loaded(page);
  assert.equal(await focusedName(page), "api-server");
});

for (const query of ["", "?q=filler"]) {
  inBrowser(`Back and Reload after "Show more" keep the place in "${query}"`, async (page) => {
    await openFront(page, query);
    await page.click("#more");
    assert.equal(await focusedName(page), (await names(page))[60]);
    const card = page.locator('[data-name="filler-200"] a');
    await card.scrollIntoViewIfNeeded();
    const place = await scroll(page);
    assert.ok(place > 5000);
    await card.click();
    await page.waitForURL("**/filler-200.html");
    for (const come of [() => page.goBack(), () => page.reload()]) {
      await come();
      await loaded(page);
      assert.equal((await names(page)).length, 300);
      assert.equal(await scroll(page), place);
      assert.equal(await focusedName(page), "filler-200");
    }
  });
}

for (const key of ["ArrowDown", "Enter"]) {
  inBrowser(`${key} reaches the first result, and the arrows the others`, async (page) => {
    await openFront(page);
    await page.keyboard.press("/");
    await page.keyboard.type("word");
    await page.keyboard.press(key);
    assert.equal(await focusedName(page), "docx");
    await page.keyboard.press("ArrowDown");
    assert.equal(await focusedName(page), "wordpress-posts");
    await page.keyboard.press("ArrowUp");
    await page.keyboard.press("ArrowUp");
    assert.equal(await page.evaluate("document.activeElement.id"), "search");
    await page.keyboard.press(key);
    await page.keyboard.press("Enter");
    await page.waitForURL("**/docx.html");
  });
}

inBrowser("the first tab stop skips to the cards", async (page) => {
  await openFront(page);
  for (const key of ["Tab", "Enter", "Tab"]) await page.keyboard.press(key);
  assert.equal(await focusedName(page), "api-server");
});
