/** Following a draft as the daemon writes it, for the Draft page and the demonstration. */

/** @import { ChatChunk, ChatRequest, Extras } from "/shared/protocol.js" */
import { el } from "/shared/dom.js";
import { renderWaiting } from "/shared/verdict.js";
import { client } from "./app.js";

/**
 * Streams one reply into `paper`. Until its first words, `status` says what is being waited for.
 * @param {ChatRequest} request
 * @param {object} into
 * @param {HTMLElement} into.paper
 * @param {HTMLElement} into.status
 * @param {(chunk: ChatChunk) => void} [into.onChunk]
 * @param {AbortSignal} [into.signal]
 */
export async function streamDraft(request, { paper, status, onChunk, signal }) {
  const text = paper.appendChild(new Text());
  status.replaceChildren(renderWaiting("Starting the model…"));
  const json = { ...request, stream: true };
  for await (const event of client.events("/v1/chat/completions", { json, signal })) {
    const chunk = /** @type {ChatChunk} */ (event);
    const { content } = chunk.choices[0].delta;
    if (chunk.wiremark.progress) status.replaceChildren(renderProgress(chunk.wiremark.progress));
    if (content && !text.length) status.replaceChildren();
    text.appendData(content);
    onChunk?.(chunk);
    if (chunk.choices[0].finish_reason) return chunk;
  }
  throw new Error("wiremark stopped before the draft was finished. Start it again, and retry.");
}

/** @param {NonNullable<Extras["progress"]>} progress */
function renderProgress({ message, done, total }) {
  return el("label", { className: "muted" }, message, el("progress", { max: total, value: done }));
}
