// What the child may ask of OpenCode, and what the relay must know when there is no child.
import { readFileSync } from "node:fs";
import path from "node:path";
import { setBounded } from "./calls.js";
import { userDirectory } from "./child.js";

const MAX_AGENTS = 200;
// More than a model is shown, so that review knows when there were earlier ones.
const LATEST_CALLS = 32;
const READ_WHOLE = new Set(["skill", "question"]);

/** Marks our own part of a system prompt. Review leaves it out, since a change of instructions reopens a denial. */
export const OUR_PART = "branch-guard";

export class Host {
  /** @type {Map<string, import("@opencode/plugin/promise/session").SessionContext["system"]>} */
  #system = new Map();
  /** @type {((change: Record<string, unknown>) => Promise<void>) | undefined} */
  announce;
  /** @type {Record<string, (params: any) => unknown>} */
  #methods;

  /** @param {import("@opencode/plugin/promise/plugin").Context} ctx */
  constructor(ctx) {
    this.#methods = {
      session: (params) => ctx.session.get(params),
      messages: async (params) => withoutBulk(await ctx.session.context(params)),
      system: ({ sessionID, agent }) =>
        this.#system.get(`${sessionID}/${agent}`)?.flatMap(({ text, metadata }) => (metadata?.[OUR_PART] ? [] : [{ text }])),
      // OpenCode 2.1 has only ctx.generate, and no decisions.
      generate: (params) => (ctx.experimental?.generate ?? ctx.generate).text(params),
      decide: (params) => {
        if (!ctx.experimental?.generate) throw new Error(`a decision stage needs OpenCode 2.2 or later, and this is ${ctx.app.version}`);
        return ctx.experimental.generate.decisions(params);
      },
      changed: (params) => this.announce?.(params),
    };
  }

  /** @type {import("./child.js").Host} */
  call = async (method, params) => this.#methods[method](params);

  /** OpenCode shows an agent's system prompt only as it calls the model. @param {import("@opencode/plugin/promise/session").SessionContext} event */
  keepSystem({ sessionID, agent, system }) {
    setBounded(this.#system, `${sessionID}/${agent}`, system, MAX_AGENTS);
  }
}

/** Whether the user's own configuration seems to have a review block. Only the child can tell for sure. */
export function mayReview() {
  const blocks = {
    "branch-guard/config.jsonc": /"review"\s*:/,
    "opencode/opencode.json": /branch-guard.*"review"\s*:/s,
    "opencode/opencode.jsonc": /branch-guard.*"review"\s*:/s,
  };
  return Object.entries(blocks).some(([file, block]) => {
    try {
      const text = readFileSync(path.join(userDirectory("XDG_CONFIG_HOME", ".config"), file), "utf8");
      return block.test(text.replace(/^\s*\/\/.*/gm, ""));
    } catch {
      return false;
    }
  });
}

/** Leaves out attachments, the agent's prose, what tools printed and all but the latest calls: megabytes that the child never reads. @param {readonly any[]} messages */
function withoutBulk(messages) {
  const toolsOf = (/** @type {any} */ { content }) => content?.filter?.((/** @type {any} */ part) => part.type === "tool") ?? [];
  const latest = new Set(messages.flatMap(toolsOf).slice(-LATEST_CALLS));
  return messages.flatMap((message) => {
    const { type, id, name, text, summary, status, skills } = message;
    const tools = toolsOf(message).filter((/** @type {any} */ part) => latest.has(part) || READ_WHOLE.has(part.name));
    return type === "assistant" && !tools.length
      ? []
      : [{ type, id, name, text, summary, status, skills, tools: tools.map(toolWithoutBulk) }];
  });
}

/** @param {any} part */
function toolWithoutBulk({ id, name, state }) {
  if (READ_WHOLE.has(name)) return { id, name, state };
  return { id, name, state: { status: state.status, input: { command: state.input?.command }, metadata: { exit: state.metadata?.exit } } };
}
