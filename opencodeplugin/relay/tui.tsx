/** @jsxImportSource @opentui/solid */
// The terminal part: the guard's state in the footer, and the reason for an ask, which OpenCode's prompt leaves out.
import type { Context, Definition } from "@opencode/plugin/tui/plugin";
import { useTerminalDimensions } from "@opentui/solid";
import { createEffect, createSignal, on, onCleanup, Show } from "solid-js";
import { type Status, StatusRpc } from "./status.js";

const TOAST_MS = 8000;
// The tallest permission prompt and the tabs take this much, and a long reason must not push the buttons off the screen.
const PROMPT_ROWS = 18;

export default {
  id: "branch-guard.tui",
  setup(ctx) {
    const [revision, setRevision] = createSignal(0);
    const refresh = () => setRevision((count) => count + 1);
    // OpenCode shows why a call failed for every tool but write.
    const writes = new Set<string>();
    const disposers = [
      ctx.data.on("session.tool.input.started", ({ data }) => data.name === "write" && writes.add(data.id)),
      ctx.data.on("session.tool.success", ({ data }) => writes.delete(data.id)),
      ctx.data.on("session.tool.failed", ({ data: { id, sessionID, error } }) => {
        const wasWrite = writes.delete(id);
        if (wasWrite && error.message.startsWith("Blocked")) {
          ctx.ui.toast.show({ message: error.message, sessionID, variant: "warning", duration: TOAST_MS });
        }
      }),
      ctx.client.rpc(StatusRpc).events.on("changed", ({ data }) => {
        const { sessionID, toast } = data as { sessionID: string; toast?: string };
        if (toast) ctx.ui.toast.show({ message: toast, sessionID, variant: "warning", duration: TOAST_MS });
        refresh();
      }),
      ctx.data.on("vcs.branch.updated", refresh),
      ctx.data.on("plugin.updated", refresh),
      ctx.data.on("session.execution.succeeded", refresh),
      ctx.ui.slot({
        append: "prompt.footer.status",
        render: (input) => <Footer ctx={ctx} sessionID={input.sessionID} revision={revision()} />,
      }),
      ctx.ui.slot({ append: "session.composer.top", render: (input) => <Reason ctx={ctx} sessionID={input.sessionID} /> }),
    ];
    return () => {
      for (const dispose of disposers) dispose();
    };
  },
} satisfies Definition;

/** Stands above the permission prompt for as long as that is open. */
function Reason(props: { ctx: Context; sessionID: string }) {
  const { ctx } = props;
  const screen = useTerminalDimensions();
  // OpenCode prompts in the root session only, for its own requests first and then for its subagents'.
  const prompted = () => {
    const { get, family, permission } = ctx.data.session;
    const sessions = get(props.sessionID)?.parentID ? [] : [props.sessionID, ...family(props.sessionID)];
    return sessions.flatMap((id) => permission.list(id) ?? [])[0];
  };
  return (
    <Show when={prompted()?.message}>
      {(message) => (
        <box marginLeft={3} marginRight={2} marginBottom={1} maxHeight={Math.max(1, screen().height - PROMPT_ROWS)} overflow="hidden">
          <text fg={ctx.theme.text.feedback.warning.base} flexShrink={0}>
            {message()}
          </text>
        </box>
      )}
    </Show>
  );
}

function Footer(props: { ctx: Context; sessionID?: string; revision: number }) {
  const { ctx } = props;
  const [status, setStatus] = createSignal<Status>();
  createEffect(
    on([() => props.sessionID, () => props.revision], ([sessionID]) => {
      const location = (sessionID && ctx.data.session.get(sessionID)?.location) || ctx.location || ctx.data.location.default();
      let current = true;
      onCleanup(() => (current = false));
      ctx.client
        .rpc(StatusRpc)
        .status(sessionID ? { sessionID } : {}, { location })
        // Where the server part is not loaded nothing guards, so nothing is shown.
        .catch(() => undefined)
        .then((reply) => current && setStatus(reply as Status | undefined));
    }),
  );
  const colour = ({ tone }: Status) => {
    const { muted, feedback } = ctx.theme.text;
    return { success: muted, warning: feedback.warning.base, danger: feedback.error.base }[tone];
  };
  return (
    <Show when={status()}>
      {(shown) => (
        <text fg={colour(shown())} wrapMode="none" flexShrink={0}>
          {shown().footer}
        </text>
      )}
    </Show>
  );
}
