// What the server part offers the terminal and desktop parts.

/**
 * @typedef {object} Status
 * @property {string} footer The line for the terminal.
 * @property {string} pill The label for the desktop app.
 * @property {string} detail
 * @property {"success" | "warning" | "danger"} tone
 */

export const StatusRpc = /** @type {const} */ ({
  id: "branch-guard",
  methods: { status: { input: { type: "object" }, output: { type: "object" } } },
  events: { changed: { schema: { type: "object" } } },
});
