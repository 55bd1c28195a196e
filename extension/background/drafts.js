/** Drafting in a text field. */

/** @import { ChatMessage } from "../shared/protocol.js" */
/** @import { Place } from "./sites.js" */
import { failureOf } from "../messages.js";
import { connect } from "./daemon.js";
import { inFrames, openPanel } from "./frames.js";

/**
 * If the page has no usable field, the draft can still be written and copied.
 * @param {Place} place
 */
export async function startDraft(place) {
  const { frameId = 0, value: field = null } =
    (await inFrames(place, "field", "remember")).find((frame) => frame.value) ?? {};
  await openPanel(place.tabId, { kind: "draft", frameId, field });
}

/**
 * Answers one request with its chunks. The panel stops the work by closing the port.
 * @param {ChatMessage[]} messages
 * @param {chrome.runtime.Port} port
 * @param {AbortSignal} signal
 */
export async function streamDraft(messages, port, signal) {
  const call = { json: { messages, stream: true, meter: true }, signal };
  try {
    for await (const chunk of (await connect()).events("/v1/chat/completions", call)) {
      port.postMessage({ chunk });
    }
  } catch (error) {
    if (!signal.aborted) port.postMessage({ failure: failureOf(error) });
  }
  port.disconnect();
}

/**
 * @param {{frameId: number, text: string, replace: boolean}} request
 * @param {number} tabId
 * @returns {Promise<boolean>} whether the field took the text
 */
export async function insertDraft({ frameId, text, replace }, tabId) {
  const [frame] = await inFrames({ tabId, frameId }, "field", "insert", text, replace);
  return frame?.value ?? false;
}
