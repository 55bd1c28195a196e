/** A check, from the user's click to the first report. The panel asks for the final one. */

/** @import { CheckRequest, Report } from "../shared/protocol.js" */
/** @import { Place } from "../sites.js" */
import { Obstacle } from "../messages.js";
import { sitesNeeded } from "../sites.js";
import { connect } from "./daemon.js";
import { openPanel } from "./frames.js";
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
  chrome.storage.session.set({ lastPlace: { ...place, selectionText: undefined } });
  result.catch(() => {}); // the panel shows the failure, when it collects
  await openPanel(place.tabId, { kind: "check", id });
}

/**
 * Starts again a check that lacked a permission, once the user has given it.
 * @param {chrome.permissions.Permissions} given
 */
export async function resumeCheck({ origins = [] }) {
  /** @type {{lastPlace?: Place}} */
  const { lastPlace } = await chrome.storage.session.get("lastPlace");
  if (lastPlace && sitesNeeded(lastPlace).some((site) => origins.includes(site))) {
    await startCheck(lastPlace);
  }
}

/** @param {{id: string}} request */
export async function collect({ id }) {
  const result = begun.get(id);
  begun.delete(id);
  if (!result) throw new Obstacle("This check has ended. Start it again from the page.", "paste");
  return result;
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
