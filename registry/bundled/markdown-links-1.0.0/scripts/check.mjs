#!/usr/bin/env node
// Prints the links in Markdown files that point at missing files or headings.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { marked } from "marked";

/** @type {Map<string, {links: string[], anchors: Set<string>}>} */
const pages = new Map();

/**
 * @param {string} path
 * @returns {string[]} the Markdown files at or under `path`
 */
function markdownFiles(path) {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith(".") && !["node_modules", "target"].includes(name))
    .filter((entry) => entry.isDirectory() || (entry.isFile() && /\.md$/i.test(entry.name)))
    .flatMap((entry) => markdownFiles(join(path, entry.name)));
}

/**
 * @param {import("marked").Token} token
 * @returns {string} its text without markup
 */
function plain(token) {
  if ("tokens" in token && token.tokens) return token.tokens.map(plain).join("");
  return token.type !== "html" && "text" in token ? token.text : "";
}

/** @param {string} file */
function read(file) {
  const known = pages.get(file);
  if (known) return known;
  /** @type {{links: string[], anchors: Set<string>}} */
  const page = { links: [], anchors: new Set() };
  marked.walkTokens(marked.lexer(readFileSync(file, "utf8")), (token) => {
    if (token.type === "link" || token.type === "image") {
      page.links.push(token.href);
    } else if (token.type === "heading") {
      const words = plain(token).toLowerCase().replace(/[^\p{L}\p{N}\p{M} _-]/gu, "");
      const slug = words.replaceAll(" ", "-");
      let anchor = slug;
      for (let n = 1; page.anchors.has(anchor); n += 1) anchor = `${slug}-${n}`;
      page.anchors.add(anchor);
    } else if (token.type === "html") {
      for (const [, id] of token.raw.matchAll(/\b(?:id|name)="([^"]+)"/g)) {
        page.anchors.add(id.toLowerCase());
      }
    }
  });
  pages.set(file, page);
  return page;
}

/**
 * @param {string} file
 * @param {string} link
 * @returns {string | undefined} what is wrong with the link
 */
function fault(file, link) {
  if (/^([a-z][a-z0-9+.-]*:|\/\/)/i.test(link)) return undefined;
  let path, anchor;
  try {
    [path, anchor] = link.replace(/\?[^#]*/, "").split("#").map(decodeURIComponent);
  } catch {
    return "malformed percent sign";
  }
  const target = path ? join(path.startsWith("/") ? "." : dirname(file), path) : file;
  if (!existsSync(target)) return "no such file";
  if (!anchor || !/\.md$/i.test(target) || !statSync(target).isFile()) return undefined;
  return read(target).anchors.has(anchor.toLowerCase()) ? undefined : "no such heading";
}

const paths = process.argv.length > 2 ? process.argv.slice(2) : ["."];
const absent = paths.find((path) => !existsSync(path));
if (absent) {
  process.stderr.write(`error: there is no file or folder ${absent}\n`);
  process.exit(2);
}
const files = paths.flatMap(markdownFiles);
let broken = 0;
for (const file of files) {
  for (const link of read(file).links) {
    const reason = fault(file, link);
    if (reason) {
      broken += 1;
      process.stdout.write(`${file}: ${link}: ${reason}\n`);
    }
  }
}
process.stderr.write(`Files checked: ${files.length}. Broken links: ${broken}.\n`);
process.exitCode = broken ? 1 : 0;
