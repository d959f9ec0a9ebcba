#!/usr/bin/env node
// The `branch-guard` command of the npm package: runs the binary that the plugin uses.
import { spawnSync } from "node:child_process";
import path from "node:path";
import { findBinary } from "./child.js";

const binary = findBinary();
// Looking on PATH would find this launcher again.
const { status, signal, error } = path.isAbsolute(binary)
  ? spawnSync(binary, process.argv.slice(2), { stdio: "inherit" })
  : { error: new Error(`this package has no binary for ${process.platform} on ${process.arch}`) };
if (error) console.error(`branch-guard: ${error.message}`);
if (signal) process.kill(process.pid, signal);
process.exit(status ?? 1);
