// Keeps one `branch-guard serve` process and exchanges JSON lines with it.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

const PROTOCOL = 1;
const DEADLINE_MS = 5000;
const GRACE_MS = 1000;

/** @typedef {(method: string, params: any) => Promise<unknown>} Host Does what the child asks of OpenCode. */

/** Starts the process when it is needed, and once more for a request that it fails. */
export class Child {
  /** @type {Connection | undefined} */
  #connection;
  #closed = false;
  #env = { ...process.env };
  #greeting;
  #host;

  /** @param {object} greeting Every new process gets this first. @param {Host} host */
  constructor(greeting, host) {
    this.#greeting = { protocol: PROTOCOL, ...greeting };
    this.#host = host;
  }

  /** @param {string} method @param {object} params @returns {Promise<any>} */
  async request(method, params) {
    let reply;
    try {
      reply = await this.start().request(method, params);
    } catch {
      reply = await this.start().request(method, params);
    }
    if (reply.error) throw new Error(reply.error);
    return reply.result;
  }

  /** Returns how an environment differs from the process's own, which is much less to send. @param {NodeJS.ProcessEnv} env */
  changesIn(env) {
    /** @type {Record<string, string | null>} */
    const changes = {};
    for (const name in this.#env) if (env[name] === undefined) changes[name] = null;
    for (const name in env) if (env[name] !== this.#env[name]) changes[name] = env[name] ?? null;
    return changes;
  }

  /** Tells the running process, if any. @param {string} method @param {object} params */
  notify(method, params) {
    this.#connection?.send({ method, params });
  }

  get running() {
    return this.#connection?.alive ?? false;
  }

  start() {
    if (this.#closed) throw new Error("the plugin was unloaded");
    if (!this.#connection?.alive) {
      this.#connection = new Connection(findBinary(), this.#env, this.#host);
      this.notify("hello", this.#greeting);
    }
    return this.#connection;
  }

  async close() {
    this.#closed = true;
    await this.#connection?.close();
  }
}

/** One process, from its start to its end. */
class Connection {
  alive = true;
  /** @type {Map<number, {resolve: (reply: any) => void, reject: (error: Error) => void, timer: NodeJS.Timeout}>} */
  #pending = new Map();
  #lastID = 0;
  #process;
  #ended;
  #host;

  /** @param {string} binary @param {NodeJS.ProcessEnv} env @param {Host} host */
  constructor(binary, env, host) {
    this.#host = host;
    // Started in the root directory, it keeps no project directory from being removed.
    this.#process = spawn(binary, ["serve"], { cwd: path.parse(process.execPath).root, env, windowsHide: true });
    let unread = "";
    let complaint = "";
    this.#process.stdout.setEncoding("utf8").on("data", (chunk) => {
      const lines = (unread + chunk).split("\n");
      unread = lines.pop() ?? "";
      try {
        for (const line of lines) this.#receive(JSON.parse(line));
      } catch {
        this.#fail(`${binary} gave an unreadable answer`);
      }
    });
    this.#process.stderr.setEncoding("utf8").on("data", (chunk) => (complaint ||= chunk.trim().split("\n")[0]));
    // A broken pipe is reported, with its cause, by the events below.
    this.#process.stdin.on("error", () => {});
    this.#ended = new Promise((resolve) => {
      this.#process.on("exit", resolve).on("error", resolve);
      this.#process.on("error", (error) => this.#fail(`cannot start ${binary}: ${error.message}`));
      this.#process.on("close", (code, signal) =>
        this.#fail(`${binary} ended with ${signal ?? `status ${code}`}${complaint && `: ${complaint}`}`),
      );
    });
  }

  /** @param {string} method @param {object} params @returns {Promise<{result?: unknown, error?: string}>} */
  request(method, params) {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastID;
      this.send({ id, method, params });
      const timer = setTimeout(() => this.#fail(`branch-guard gave no answer within ${DEADLINE_MS / 1000} seconds`), DEADLINE_MS);
      this.#pending.set(id, { resolve, reject, timer });
    });
  }

  /** @param {object} message */
  send(message) {
    if (this.alive) this.#process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** The end of its input tells the process to withdraw its approvals and leave. */
  async close() {
    this.#process.stdin.end();
    const timer = setTimeout(() => this.#fail("the plugin was unloaded"), GRACE_MS);
    await this.#ended;
    clearTimeout(timer);
  }

  /** @param {{id?: number, method?: string, params?: unknown, working?: boolean}} message */
  #receive(message) {
    const { id = 0, method } = message;
    if (method) {
      this.#host(method, message.params).then(
        (result) => id && this.send({ id, result }),
        (error) => id && this.send({ id, error: String(error?.message || error) }),
      );
      return;
    }
    const waiting = this.#pending.get(id);
    if (message.working) {
      waiting?.timer.refresh();
      return;
    }
    this.#pending.delete(id);
    clearTimeout(waiting?.timer);
    waiting?.resolve(message);
  }

  /** @param {string} reason */
  #fail(reason) {
    this.alive = false;
    this.#process.kill("SIGKILL");
    for (const { reject, timer } of this.#pending.values()) {
      clearTimeout(timer);
      reject(new Error(reason));
    }
    this.#pending.clear();
  }
}

/** Looks where the npm package puts the binary, then where the installer does, then on PATH. */
export function findBinary() {
  const name = process.platform === "win32" ? "branch-guard.exe" : "branch-guard";
  const target = `${process.platform === "win32" ? "windows" : process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const places = [
    path.join(path.dirname(fileURLToPath(import.meta.url)), "bin", target, name),
    path.join(userDirectory("XDG_DATA_HOME", ".local/share"), "branch-guard", "bin", name),
  ];
  return places.find((place) => existsSync(place)) ?? name;
}

/** @param {string} variable Such as XDG_DATA_HOME. @param {string} fallback Its default, below the home. */
export function userDirectory(variable, fallback) {
  const value = process.env[variable] ?? "";
  return path.isAbsolute(value) ? value : path.join(homedir(), fallback);
}
