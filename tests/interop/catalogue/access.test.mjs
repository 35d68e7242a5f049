// Each kind of page, wide and narrow, in both themes.

import assert from "node:assert/strict";

import { PHONE, SITE, inBrowser, loaded, require } from "./browser.mjs";

const RELEASE = "browse/commit-guard@1.1.0";
const PAGES = [
  "?needs=skills",
  "?q=retired",
  "?q=zzzz&tag=git",
  "browse/commit-guard.html",
  "browse/all.skills.html",
  "browse/leaky.html",
  "browse/old-reader.html",
  "browse/office-kit.html",
  "browse/pdf.html",
  `${RELEASE}/index.html`,
  `${RELEASE}/changes.html`,
  `${RELEASE}/3-logo-png.html`,
  `${RELEASE}/6-the-rules-md.html`,
  `${RELEASE}/6-the-rules-md.html#L7`,
  `${RELEASE}/8-check-py.html`,
];

for (const colorScheme of ["light", "dark"]) {
  for (const [size, screen] of Object.entries({ wide: {}, narrow: PHONE })) {
    const check = async (page) => {
      for (const path of PAGES) {
        await page.goto("about:blank");
        assert.ok((await page.goto(SITE + path)).ok(), path);
        if (path.startsWith("?")) await loaded(page);
        const width = await page.evaluate("document.documentElement.scrollWidth");
        assert.ok(width <= page.viewportSize().width, `${path} is ${width} pixels wide`);
        await page.evaluate(require("axe-core").source);
        const { violations, passes } = await page.evaluate("axe.run({ preload: false })");
        assert.ok(passes.some((rule) => rule.id === "color-contrast"));
        const faults = violations.map((it) => `${it.impact} ${it.id}: ${it.nodes[0].html}`);
        assert.deepEqual(faults, [], path);
      }
    };
    inBrowser(`pages fit, and axe finds nothing: ${size}, ${colorScheme}`, check, {
      ...screen,
      colorScheme,
    });
  }
}
