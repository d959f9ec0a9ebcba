// What an agent is told before it acts: the policy in a few lines, and that the git hooks are off.
import { setBounded } from "./calls.js";

const MAX_SESSIONS = 200;

/**
 * @typedef {object} Brief
 * @property {string} place The session's directory.
 * @property {string} briefing
 * @property {string} notice Empty unless the git hooks are off.
 */

/** Keeps each session's first briefing: it names the branch, and a system prompt that changes empties the provider's cache. */
export class Briefings {
  /** @type {Map<string, Brief>} */
  #sessions = new Map();

  /** Returns the notice, if it is new to the session. @param {string} sessionID @param {Brief} fresh */
  update(sessionID, fresh) {
    const kept = this.#sessions.get(sessionID);
    setBounded(this.#sessions, sessionID, kept?.place === fresh.place ? { ...fresh, briefing: kept.briefing } : fresh, MAX_SESSIONS);
    return fresh.notice === kept?.notice ? "" : fresh.notice;
  }

  /** @param {string} sessionID */
  text(sessionID) {
    const { briefing = "", notice = "" } = this.#sessions.get(sessionID) ?? {};
    return `${briefing}\n${notice}`.trim();
  }

  /** @param {string} sessionID */
  forget(sessionID) {
    this.#sessions.delete(sessionID);
  }
}
