// What the child may ask of OpenCode.
import { setBounded } from "./calls.js";

const MAX_AGENTS = 200;

export class Host {
  /** @type {Map<string, unknown>} */
  #system = new Map();
  /** @type {((change: Record<string, unknown>) => Promise<void>) | undefined} */
  announce;
  /** @type {Record<string, (params: any) => unknown>} */
  #methods;

  /** @param {import("@opencode/plugin/promise/plugin").Context} ctx */
  constructor(ctx) {
    this.#methods = {
      session: (params) => ctx.session.get(params),
      messages: async (params) => (await ctx.session.context(params)).map(withoutBulk),
      system: ({ sessionID, agent }) => this.#system.get(`${sessionID}/${agent}`),
      generate: (params) => ctx.experimental.generate.text(params),
      decide: (params) => ctx.experimental.generate.decisions(params),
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

/** Leaves out attachments, the agent's prose and what tools printed: megabytes that the child never reads. @param {any} message */
function withoutBulk({ type, id, name, text, summary, skills, content }) {
  const tools = content?.filter?.((/** @type {any} */ part) => part.type === "tool").map(toolWithoutBulk);
  return { type, id, name, text, summary, skills, tools };
}

/** @param {any} part */
function toolWithoutBulk({ id, name, state }) {
  if (name === "skill" || name === "question") return { id, name, state };
  return { id, name, state: { status: state.status, input: { command: state.input?.command }, metadata: { exit: state.metadata?.exit } } };
}
