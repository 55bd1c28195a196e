/** Which stretches of a text get which colour. The app and the in-page highlights share it. */

/** @import { Report } from "./protocol.js" */
import { utf16Offsets } from "./offsets.js";

/** Where two overlap, the later one shows. */
export const PAINTS = /** @type {const} */ (["passage", "against", "for", "left-out", "oddity"]);

/** @typedef {(typeof PAINTS)[number]} Paint */
/** @typedef {{paint: Paint | null, start: number, end: number}} Run in UTF-16 units */

/**
 * Cuts all of `text` into runs of one paint each. Tokens are painted only inside marked
 * passages, unless `everyToken` is set: about half of any honest text is green.
 * @param {string} text
 * @param {Report} report
 * @returns {Run[]}
 */
export function paintRuns(text, report, { everyToken = false } = {}) {
  const at = utf16Offsets(text);
  const canvas = new Int8Array(text.length).fill(-1);
  /** @type {(paint: Paint, start: number, end: number) => void} */
  const fill = (paint, start, end) => void canvas.fill(PAINTS.indexOf(paint), at(start), at(end));

  for (const span of report.spans) fill("passage", span.start, span.end);
  // The tokens' scores are the best key's, and say nothing about another key's passage.
  const scored = new Uint8Array(text.length).fill(Number(everyToken));
  for (const span of report.spans)
    if (span.key === report.key) scored.fill(1, span.start, span.end);
  const { starts, ends, scores } = report.tokens;
  scores.forEach((score, n) => {
    if (scored[ends[n] - 1]) fill(score > 0 ? "for" : "against", starts[n], ends[n]);
  });
  for (const [start, end] of report.left_out) fill("left-out", start, end);
  for (const oddity of report.oddities) fill("oddity", oddity.start, oddity.end);

  const runs = [];
  for (let start = 0, end = 1; end <= text.length; end++) {
    if (canvas[end] === canvas[start]) continue;
    runs.push({ paint: PAINTS[canvas[start]] ?? null, start, end });
    start = end;
  }
  return runs;
}
