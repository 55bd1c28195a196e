/** A check, from the user's click to the first report. The panel asks for the final one. */

/** @import { CheckRequest, Report } from "../shared/protocol.js" */
/** @import { Place } from "./sites.js" */
import { Obstacle } from "../messages.js";
import { connect } from "./daemon.js";
import { openPanel, openWindow } from "./frames.js";
import { gather } from "./sources.js";

/** @type {Map<string, ReturnType<typeof firstLook>>} */
const begun = new Map();

/**
 * Reads and checks while the panel is still opening.
 * @param {Place} place
 */
export async function startCheck(place) {
  const [id, result] = [crypto.randomUUID(), firstLook(place)];
  begun.set(id, result);
  result.catch(() => {}); // the panel shows the failure, when it collects
  await openPanel(place.tabId, { kind: "check", id });
}

/**
 * A failure stays here, for a window to collect after the overlay.
 * @param {{id: string}} request
 */
export async function collect({ id }) {
  const result = await begun.get(id);
  begun.delete(id);
  if (!result) throw new Obstacle("This check has ended. Start it again from the page.");
  return result;
}

/** @param {{id: string}} request */
export function moveToWindow({ id }) {
  return openWindow({ kind: "check", id });
}

/**
 * @param {CheckRequest} json
 * @returns {Promise<Report>}
 */
export async function checkText(json) {
  return (await connect()).json("/v1/check", { json });
}

/** @param {Place} place */
async function firstLook(place) {
  const [source, client] = await Promise.all([gather(place), connect()]);
  /** @type {Report} */
  const report = await client.json("/v1/check", { json: { text: source.text, quick: true } });
  return { source, report };
}
