// Makes `import` look in NODE_PATH when all else fails, as `require` does.

import module from "node:module";
import { delimiter } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { isMainThread } from "node:worker_threads";

const folders = (process.env.NODE_PATH ?? "").split(delimiter);

/** @type {import("node:module").ResolveHook} */
export async function resolve(specifier, context, next) {
  try {
    return await next(specifier, context);
  } catch (error) {
    const isPath = /^[./#]|:/.test(specifier);
    for (const folder of isPath ? [] : folders) {
      try {
        return await next(specifier, { ...context, parentURL: pathToFileURL(folder).href });
      } catch {
        continue;
      }
    }
    throw error;
  }
}

// Node loads this file again, in another thread, for its `resolve`.
if (isMainThread) {
  module.register(import.meta.url);
}
