/** A check, from the user's click to the first report. The panel asks for the final one. */

/** @import { CheckRequest, Report } from "../shared/protocol.js" */
/** @import { Place } from "./sites.js" */
import { Obstacle } from "../messages.js";
import { connect } from "./daemon.js";
import { openPanel, openWindow } from "./frames.js";
import { gather } from "./sources.js";

/** @type {Map<string, {result: ReturnType<typeof firstLook>, stopping: AbortController}>} */
const begun = new Map();

/**
 * Reads and checks while the panel is still opening.
 * @param {Place} place
 */
export async function startCheck(place) {
  const [id, stopping] = [crypto.randomUUID(), new AbortController()];
  const result = firstLook(place, stopping.signal);
  begun.set(id, { result, stopping });
  result.catch(() => {}); // the panel shows the failure, when it collects
  await openPanel(place.tabId, { kind: "check", id });
}

/**
 * A failed check is kept, so that a window can collect it again after the overlay has.
 * @param {{id: string}} request
 * @param {number} _tabId
 * @param {AbortSignal} signal
 */
export async function collect({ id }, _tabId, signal) {
  const check = begun.get(id);
  if (!check) throw new Obstacle("This check has ended. Start it again from the page.");
  signal.onabort = () => check.stopping.abort();
  const result = await check.result;
  begun.delete(id);
  return result;
}

/** @param {{id: string}} request */
export function moveToWindow({ id }) {
  return openWindow({ kind: "check", id });
}

/**
 * @param {CheckRequest} json
 * @param {number} _tabId
 * @param {AbortSignal} signal closes the connection, on which the daemon stops the check
 * @returns {Promise<Report>}
 */
export async function checkText(json, _tabId, signal) {
  return (await connect()).json("/v1/check", { json, signal });
}

/**
 * @param {Place} place
 * @param {AbortSignal} signal
 */
async function firstLook(place, signal) {
  const [source, client] = await Promise.all([gather(place), connect()]);
  const json = { text: source.text, quick: true };
  /** @type {Report} */
  const report = await client.json("/v1/check", { json, signal });
  return { source, report };
}
