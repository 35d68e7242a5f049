// Tries each import that one JSON file lists, and writes their errors to another.

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import process from "node:process";

const require = createRequire(join(process.cwd(), "script.js"));

/**
 * A script may load a module either way, and the two resolve differently.
 * @param {string} module
 * @returns {Promise<string | null>}
 */
async function errorOf(module) {
  try {
    await import(module);
    return null;
  } catch (error) {
    try {
      require(module);
      return null;
    } catch {
      return String(error);
    }
  }
}

const [source, target] = process.argv.slice(-2);
const errors = [];
for (const attempt of JSON.parse(readFileSync(source, "utf8"))) {
  errors.push(await errorOf(attempt.module));
}
writeFileSync(target, JSON.stringify(errors));
// A package may have started timers that would keep the process alive.
process.exit(0);
