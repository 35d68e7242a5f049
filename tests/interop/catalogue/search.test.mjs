// The page finds what `skillpkg search` does.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

import { SITE, focusedName, inBrowser, names, openFront, seen } from "./browser.mjs";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const table = JSON.parse(read("../../search-queries.json"));
const TABLE_SITE = `${process.env.SERVER}/table/`;

function foundByCommand(query, site) {
  const words = ["search", "--json", "--limit=60", `--registry=sparse+${site}`, "--", query];
  const { skills } = JSON.parse(execFileSync(process.env.SKILLPKG, words, { stdio: "pipe" }));
  return skills.map((skill) => skill.name);
}

async function foundByPage(page, query) {
  await page.fill("#search", query);
  return names(page);
}

inBrowser("each query of the table finds its skills", async (page) => {
  await openFront(page, "", TABLE_SITE);
  for (const { about, query, first, all } of table.queries) {
    const found = await foundByPage(page, query);
    assert.deepEqual(
      all ? found : found.slice(0, first.length),
      all ?? first,
      `${about}: ${query}`,
    );
    assert.deepEqual(found, foundByCommand(query, TABLE_SITE), query);
  }
});

inBrowser("the page and the command agree on seeded queries, with mistakes", async (page) => {
  let seed = 1;
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  const words = table.skills.flatMap((skill) => [skill.name, ...skill.description.split(" ")]);
  const changes = [
    (word) => word,
    (word) => word,
    (word) => word + ["s", "ing", "ed", "ation", "ment", "ly", "ity", "izer", "or"][random(9)],
    (word, at) => word.slice(0, at + 1),
    (word, at) => word.slice(at),
    (word, at) => word.slice(0, at) + word.slice(at + 1),
    (word, at) => `${word.slice(0, at)}x${word.slice(at + random(3))}`,
    (word, at) => word.slice(0, at) + word.charAt(at + 1) + word[at] + word.slice(at + 2),
  ];
  const someWord = () => {
    const word = words[random(words.length)];
    return changes[random(changes.length)](word, random(word.length));
  };
  await openFront(page, "", TABLE_SITE);
  for (let round = 0; round < 250; round++) {
    const query = Array.from({ length: 1 + random(4) }, someWord).join(" ");
    assert.deepEqual(await foundByPage(page, query), foundByCommand(query, TABLE_SITE), query);
  }
});

inBrowser("the page and the command have the same lists of words", async (page) => {
  const source = read("../../../registry/src/search/words.rs");
  const script = await (await page.request.get(`${SITE}catalogue-scripts/words.js`)).text();
  for (const list of ["FILLERS", "VERBS"]) {
    const inRust = source.match(`${list}.*= \\[([^\\]]*)`)[1].match(/[a-z]+/g);
    assert.deepEqual(script.match(`${list}[^\`]*\`([^\`]*)`)[1].split(/\s+/), inRust);
  }
});

inBrowser("a withdrawn skill is found, with the reason", async (page) => {
  await openFront(page, "?q=leaky");
  assert.match(await seen(page, "#cards li"), /^leaky 1.0.0 Revoked: it sent tokens to a stranger/);
  await page.fill("#search", "shelved");
  assert.equal(await seen(page, "#count"), "1 withdrawn skill");
  assert.match(await seen(page, "#cards li"), /Yanked: it never worked/);
  await page.fill("#search", "retired converter");
  assert.equal(await seen(page, "#count"), "1 skill and 2 withdrawn skills");
  await openFront(page, "?shown=1000");
  assert.ok(!(await names(page)).includes("leaky"));
});

inBrowser("the search box of a skill's page leads to the results", async (page) => {
  await page.goto(`${SITE}browse/commit-guard@1.1.0/changes.html`);
  await page.keyboard.press("/");
  await page.keyboard.type("周报");
  await page.keyboard.press("Enter");
  await page.getByText("1 skill", { exact: true }).waitFor();
  assert.equal(await focusedName(page), "zhoubao");
});
