/** @jsxImportSource @opentui/solid */
// The terminal part: the guard's state in the footer, and the reason for an ask, which OpenCode's prompt leaves out.
import type { Context, Definition } from "@opencode/plugin/tui/plugin";
import { createEffect, createSignal, Show } from "solid-js";
import { type Status, StatusRpc } from "./status.js";

const TOAST_MS = 8000;

export default {
  id: "branch-guard.tui",
  setup(ctx) {
    const [revision, setRevision] = createSignal(0);
    const refresh = () => setRevision((count) => count + 1);
    const disposers = [
      ctx.data.on("permission.asked", ({ data: { message, sessionID } }) => {
        if (message) ctx.ui.toast.show({ message, sessionID, variant: "warning", duration: TOAST_MS });
      }),
      ctx.client.rpc(StatusRpc).events.on("changed", ({ data }) => {
        const { sessionID, toast } = data as { sessionID: string; toast?: string };
        if (toast) ctx.ui.toast.show({ message: toast, sessionID, variant: "warning", duration: TOAST_MS });
        refresh();
      }),
      ctx.data.on("vcs.branch.updated", refresh),
      ctx.data.on("plugin.updated", refresh),
      ctx.data.on("session.execution.succeeded", refresh),
      ctx.ui.slot({ append: "prompt.footer.status", render: (input) => <Footer ctx={ctx} sessionID={input.sessionID} revision={revision()} /> }),
    ];
    return () => {
      for (const dispose of disposers) dispose();
    };
  },
} satisfies Definition;

function Footer(props: { ctx: Context; sessionID?: string; revision: number }) {
  const [status, setStatus] = createSignal<Status>();
  return <Show when={status()}>{(shown) => <text>{shown().footer}</text>}</Show>;
}
