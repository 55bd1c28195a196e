/** The two panels. They look and work the same over a page and in a window of their own. */

/** @import { Field } from "../page/field.js" */
import { showCheck } from "./check.js";

/**
 * @typedef {{kind: "check", id: string}
 *   | {kind: "draft", frameId: number, field: Field | null}} Panel
 */

/**
 * What holds a panel.
 * @typedef {object} Frame
 * @property {HTMLElement} body
 * @property {AbortSignal} signal aborted when the frame closes
 * @property {() => void} close
 * @property {() => void} focus
 */

/**
 * @param {Frame} frame
 * @param {Panel} panel
 */
export async function showPanel(frame, panel) {
  if (panel.kind === "check") return showCheck(frame, panel.id);
  // Loaded only now, so that a check opens sooner.
  const { showDraft } = await import("./draft.js");
  showDraft(frame, panel.frameId, panel.field);
}
