#!/usr/bin/env node
import process from "node:process";

const who = process.argv[2] ?? "world";
process.stdout.write(`Hello, ${who}!\n`);
