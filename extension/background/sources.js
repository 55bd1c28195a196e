/** Getting the text that the user means: a selection, a field, a page or a document. */

/** @import { FileText } from "../shared/protocol.js" */
/** @import { Place } from "./sites.js" */
/** @import { Part } from "./frames.js" */
import { Obstacle } from "../messages.js";
import { googleDocExport, siteOf, sitesNeeded } from "./sites.js";
import { connect } from "./daemon.js";
import { inFrames } from "./frames.js";

/**
 * @typedef {object} Source
 * @property {string} text
 * @property {string} name such as "Selection"
 * @property {Part[]} parts none if the text cannot be coloured where it stands
 * @property {string[]} [notes] on what may be missing from the text
 */

const SECOND_HAND =
  "wiremark could not read this page itself, and used the browser's copy of the selection. " +
  "That may be cut short or lack line breaks, which makes a mark harder to find.";
const UNREAD_FRAME =
  "Part of this page is a document or another site's frame, and was not read. To check that " +
  "part, right-click inside it.";

/**
 * @param {Place} place
 * @returns {Promise<Source>}
 */
export async function gather(place) {
  const source =
    (await googleDoc(place)) ??
    (await selected(place)) ??
    secondHand(place) ??
    (await wholePage(place)) ??
    (await pdf(place));
  // A selection's edge can fall inside an emoji.
  return { ...source, text: source.text.toWellFormed() };
}

/**
 * @param {Place} place
 * @returns {Promise<Source | undefined>}
 */
async function selected(place) {
  const frames = await inFrames(place, "reading", "readSelection");
  // A frame that has lost the focus still remembers its selection, unseen.
  const candidates = frames[0]?.value.focusIsInFrame ? frames.slice(1) : frames.slice(0, 1);
  const found = candidates.find((frame) => frame.value.text.trim());
  if (!found) return;
  const { text, name, paintable } = found.value;
  return { text, name, parts: paintable ? [{ frameId: found.frameId, start: 0 }] : [] };
}

/** @param {Place} place */
function secondHand({ selectionText: text }) {
  if (text?.trim()) return { text, name: "Selection", parts: [], notes: [SECOND_HAND] };
}

/**
 * The frame that was clicked in, or else the page with all its frames.
 * @param {Place} place
 * @returns {Promise<Source | undefined>}
 */
async function wholePage({ tabId, frameId }) {
  const frames = await inFrames({ tabId, frameId: frameId || undefined }, "reading", "readPage");
  const source = { text: "", name: frameId ? "Frame" : "Page", parts: /** @type {Part[]} */ ([]) };
  for (const frame of frames.filter((frame) => frame.value.text)) {
    if (source.text) source.text += "\n\n";
    source.parts.push({ frameId: frame.frameId, start: source.text.length });
    source.text += frame.value.text;
  }
  const held = frames.reduce((sum, frame) => sum + frame.value.largeFrames, 0);
  const unread = held > frames.slice(1).filter(({ value }) => value.isLarge && !value.isPdf).length;
  if (source.text) return { ...source, notes: unread ? [UNREAD_FRAME] : [] };
  if (frames.length > 0 && !frames[0].value.isPdf) {
    throw new Obstacle(unread ? UNREAD_FRAME : "This page has no text to check.", {
      kind: "paste",
    });
  }
}

/** @param {Place} place */
async function googleDoc(place) {
  const url = googleDocExport(place.url);
  if (!url || place.selectionText?.trim()) return; // a comment, say, can be selected
  await requirePermission(sitesNeeded(place), place);
  const file = await download(url, /^text\/plain/);
  if (file) return asSource(file, "document.txt", "Google Doc");
  throw new Obstacle(
    "Google would not export this document. You may be signed out, or its owner may have " +
      "turned downloading off.",
    { kind: "paste" },
  );
}

/**
 * A page that is closed to extensions may be the browser's PDF viewer.
 * @param {Place} place
 */
async function pdf(place) {
  const url = place.frameUrl ?? place.url;
  await requirePermission(sitesNeeded(place), place);
  const file = await download(url, /^application\/(pdf|octet-stream)/);
  if (file) return asSource(file, "document.pdf", "PDF");
  // Firefox's one-click access does not reach to downloads.
  if (file === undefined) await requirePermission(siteOf(url), place);
  throw new Obstacle(
    "The browser does not let wiremark read this page. Try selecting its text and right-clicking.",
    { kind: "paste" },
  );
}

/**
 * @param {string[]} origins
 * @param {Place} place
 */
async function requirePermission(origins, place) {
  if (await chrome.permissions.contains({ origins })) return;
  throw new Obstacle(
    `To read this text, wiremark needs access to ${new URL(origins[0]).hostname}. It reads ` +
      "there only when you ask for a check, and the text stays on this computer.",
    { kind: "permit", origins, place },
  );
}

/**
 * Downloads the file with the user's own sign-in.
 * @param {string} url
 * @param {RegExp} type
 * @returns {Promise<Blob | null | undefined>} null if something else came, such as a sign-in
 *   page, and undefined if nothing did
 */
async function download(url, type) {
  const response = await fetch(url, { credentials: "include" }).catch(() => undefined);
  if (!response) return;
  return response.ok && type.test(response.headers.get("Content-Type") ?? "")
    ? response.blob()
    : null;
}

/**
 * @param {Blob} body
 * @param {string} fileName tells the daemon the format
 * @param {string} name
 * @returns {Promise<Source>}
 */
async function asSource(body, fileName, name) {
  const headers = { "Wiremark-File-Name": fileName };
  /** @type {FileText} */
  const { text, notes } = await (await connect()).json("/v1/text", { body, headers });
  return { text, name, parts: [], notes };
}
