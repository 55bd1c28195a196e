/** Showing a draft as the daemon writes it. */

/** @import { ChatChunk, Preparation } from "./protocol.js" */
import { el } from "./dom.js";
import { renderWaiting } from "./verdict.js";

export const CUT_OFF = "wiremark stopped before the draft was finished. Start it again, and retry.";

/**
 * A function that adds each chunk's words to `paper`. Until the first of them, `status` says
 * what is being waited for.
 * @param {HTMLElement} paper
 * @param {HTMLElement} status
 * @returns {(chunk: ChatChunk) => void}
 */
export function draftWriter(paper, status) {
  const text = paper.appendChild(new Text());
  status.replaceChildren(renderWaiting("Starting the model…"));
  return ({ choices: [{ delta }], wiremark: { progress } }) => {
    if (progress) status.replaceChildren(renderProgress(progress));
    if (delta.content && !text.length) status.replaceChildren();
    text.appendData(delta.content);
  };
}

/** @param {Preparation} progress */
function renderProgress({ message, done, total }) {
  return el("label", { className: "muted" }, message, el("progress", { max: total, value: done }));
}
