// Saves the README's picture.

import { SITE, inBrowser } from "./browser.mjs";

const save = async (page) => {
  await page.goto(`${SITE}browse/commit-guard.html`);
  await page
    .locator(".address")
    .first()
    .evaluate((address) => {
      address.textContent = "sparse+https://skills.example.com/";
    });
  await page.screenshot({ path: process.argv[2] });
};
inBrowser("screenshot", save, { viewport: { width: 1100, height: 1080 } });
