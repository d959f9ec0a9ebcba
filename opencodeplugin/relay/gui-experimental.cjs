// The desktop part: a pill above the composer. The app evaluates this file as text,
// so it can require only the app's own modules and repeats the definition in status.js.
const { ComposerPill } = require("@opencode/plugin/gui");
const { createEffect, createSignal, onCleanup } = require("solid-js");

/** @type {typeof import("./status.js").StatusRpc} */
const StatusRpc = {
  id: "branch-guard",
  methods: { status: { input: { type: "object" }, output: { type: "object" } } },
  events: { changed: { schema: { type: "object" } } },
};

/** @type {import("@opencode/plugin/gui").Plugin.Definition} */
exports.default = {
  setup(ctx) {
    const [status, setStatus] = createSignal(/** @type {import("./status.js").Status | undefined} */ (undefined));
    createEffect(() => {
      setStatus(undefined);
      const session = ctx.sessions.current();
      if (!session) return;
      const { id: sessionID, directory, server } = session;
      const rpc = server.client.rpc(StatusRpc);
      let latest = 0;
      const refresh = async () => {
        const turn = ++latest;
        const reply = await rpc.status({ sessionID }, { location: { directory } }).catch(() => undefined);
        if (turn === latest) setStatus(/** @type {import("./status.js").Status | undefined} */ (reply));
      };
      const disposers = [
        rpc.events.on("changed", refresh),
        server.data.on("vcs.branch.updated", refresh),
        server.data.on("plugin.updated", refresh),
        server.data.on("session.execution.succeeded", refresh),
      ];
      onCleanup(() => {
        latest++;
        for (const dispose of disposers) dispose();
      });
      refresh();
    });
    ctx.add(ComposerPill, {
      id: "status",
      show() {
        const shown = status();
        return shown && { label: shown.pill, title: shown.detail, tone: shown.tone, icon: /** @type {const} */ ("shield") };
      },
    });
  },
};
