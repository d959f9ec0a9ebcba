// Loads a project's plugin under hosts that each refuse one kind of registration,
// and prints the verdict for a command under each. Usage: faulty-host.js PROJECT COMMAND
const [directory, command] = process.argv.slice(2);
const { default: plugin } = await import(`${directory}/.opencode/plugins/branch-guard/index.js`);

for (const refused of ["nothing", "permission", "tool", "shell", "session", "command", "rpc", "event"]) {
  const hooks = {};
  const register = (domain) => (name, callback) => {
    if (domain === refused) throw new Error(`no ${domain}`);
    hooks[name] = callback;
    return [];
  };
  const cleanup = await plugin.setup({
    location: { directory },
    permission: { hook: register("permission") },
    tool: { hook: register("tool") },
    shell: { hook: register("shell") },
    session: { hook: register("session"), get: async () => ({ location: { directory } }) },
    command: { transform: register("command") },
    rpc: { register: register("rpc") },
    event: { subscribe: register("event") },
  });
  const call = { tool: "shell", sessionID: "s", messageID: "m", id: "c", input: { command } };
  await hooks["execute.before"]?.(call);
  await hooks["create.before"]?.({ command: call.input.command, cwd: directory, shell: "/bin/sh", env: { ...process.env } });
  const event = { sessionID: "s", action: "shell", resources: [command], source: { messageID: "m", id: "c" }, effect: "unchecked" };
  await hooks.evaluate?.(event);
  console.log(`${refused}: ${event.effect}`);
  await cleanup();
}
