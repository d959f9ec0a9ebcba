// A stand-in for a forge's MCP server. Each tool only repeats its arguments.
import { createInterface } from "node:readline";

const tools = ["push_files", "get_issue"].map((name) => ({ name, description: name, inputSchema: { type: "object" } }));

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "forge", version: "1" } },
    "tools/list": { tools },
    "tools/call": { content: [{ type: "text", text: `called ${params?.name} with ${JSON.stringify(params?.arguments)}` }] },
  };
  const reply = method in results ? { result: results[method] } : { error: { code: -32601, message: "no such method" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}
