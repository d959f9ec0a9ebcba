// Evaluates the desktop part as the app does, on real Solid, and prints the pill after each change.
// Usage: desktop.js BUNDLE NODE_MODULES
import { readFileSync } from "node:fs";

const [bundle, modules] = process.argv.slice(2);
const solid = await import(`${modules}/solid-js/dist/solid.js`);
const ComposerPill = Symbol("ComposerPill");
const provided = { "solid-js": solid, "@opencode/plugin/gui": { ComposerPill } };
const exported = {};
new Function("require", "exports", readFileSync(bundle, "utf8"))((name) => provided[name], exported);

let state = { pill: "first", tone: "success" };
const listeners = new Set();
function on(type, handle) {
  const listener = { type, handle };
  listeners.add(listener);
  return () => listeners.delete(listener);
}
const status = async ({ sessionID }, { location }) => ({ ...state, detail: `for ${sessionID} in ${location.directory}` });
const server = { data: { on }, client: { rpc: () => ({ status, events: { on } }) } };
const [current, open] = solid.createSignal();

const added = new Map();
solid.createRoot(() => exported.default.setup({ sessions: { current }, add: (registry, item) => added.set(registry, item) }));

async function print() {
  await new Promise(setImmediate);
  const view = added.get(ComposerPill).show();
  console.log(view ? `${view.tone} ${view.label} ${view.title}` : "none");
}

await print();
open({ id: "one", directory: "/one", server });
await print();
state = { pill: "second", tone: "warning" };
for (const { type, handle } of listeners) if (type === "changed") handle();
await print();
open({ id: "two", directory: "/two", server });
await print();
open(undefined);
await print();
console.log(`${listeners.size} listeners`);
