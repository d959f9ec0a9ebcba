// A stand-in for the MCP servers of a forge and of git. git_commit commits, and the other tools only repeat their arguments.
import { spawnSync } from "node:child_process";
import { createInterface } from "node:readline";

const tools = ["push_files", "get_issue", "git_commit"].map((name) => ({ name, description: name, inputSchema: { type: "object" } }));

function call({ name, arguments: input }) {
  if (name !== "git_commit") return `called ${name} with ${JSON.stringify(input)}`;
  const { status, stderr } = spawnSync("git", ["-C", input.repo_path, "commit", "--allow-empty", "-m", input.message]);
  return `git ended with ${status}: ${stderr}`;
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "forge", version: "1" } },
    "tools/list": { tools },
    "tools/call": { content: [{ type: "text", text: method === "tools/call" && call(params) }] },
  };
  const reply = method in results ? { result: results[method] } : { error: { code: -32601, message: "no such method" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}
