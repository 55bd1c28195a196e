/** One reply on the Draft page, with a live meter of how findable its mark is. */

/** @import { ChatChunk, ChatRequest, Meter, Report } from "/shared/protocol.js" */
import { el } from "/shared/dom.js";
import { renderBadge, renderLegend, renderMarkedText, renderMeter } from "/shared/verdict.js";
import { announce, attempt, copyButton } from "./app.js";
import { streamDraft } from "./drafts.js";

const FINDABILITY = {
  found: "Mark can be found",
  weak: "Mark is faint",
  none: "Too faint to find",
  too_short: "Too short to find",
};

/**
 * Fills `view` as the reply is written. Returns its text, or what there is of it.
 * @param {HTMLElement} view
 * @param {ChatRequest} request
 * @param {AbortSignal} signal
 */
export async function writeReply(view, request, signal) {
  const paper = el("div", { className: "marked-text", dir: "auto" });
  const [status, gauge] = [el("div"), el("div", { className: "gauge" })];
  const [tools, note] = [el("div", { className: "row" }, gauge), el("small")];
  const footer = el("footer", { hidden: true }, tools, note);
  Object.assign(view, { className: "reply card stack", ariaBusy: "true" });
  view.append(paper, status, footer);

  const onChunk = (/** @type {ChatChunk} */ { wiremark: { meter, report } }) => {
    const reading = report ?? meter;
    if (reading) showReading(gauge, reading);
    footer.hidden &&= !reading;
    keepUp();
  };
  await attempt(status, "Could not draft", async () => {
    const last = await streamDraft({ ...request, meter: true }, { paper, status, onChunk, signal });
    const { report, note: words } = last.wiremark;
    note.textContent = words;
    if (report) tools.append(colourButton(paper, report));
    announce(`The reply is ready. ${words}`);
  });
  if (signal.aborted) {
    status.replaceChildren();
    announce((note.textContent = "Stopped."));
  }
  const text = paper.textContent;
  if (text) tools.append(copyButton(text, "Copy the reply"));
  footer.hidden = !text && !signal.aborted;
  view.ariaBusy = "false";
  keepUp();
  return text;
}

/**
 * @param {HTMLElement} gauge
 * @param {Meter} reading
 */
function showReading(gauge, { verdict, p_value }) {
  gauge.dataset.verdict = verdict;
  gauge.replaceChildren(renderBadge(verdict, FINDABILITY[verdict]), renderMeter(p_value));
}

/**
 * @param {HTMLElement} paper
 * @param {Report} report
 */
function colourButton(paper, report) {
  const coloured = renderMarkedText(paper.textContent, report, { everyToken: true });
  const [legend, button] = [renderLegend(), el("button", { className: "quiet" }, "Show the mark")];
  paper.after(coloured, legend);
  coloured.hidden = legend.hidden = true;
  button.onclick = () => {
    coloured.hidden = legend.hidden = paper.hidden;
    paper.hidden = !paper.hidden;
    button.textContent = paper.hidden ? "Hide the mark" : "Show the mark";
  };
  return button;
}

/** Follows the writing, unless the reader has scrolled up. */
function keepUp() {
  const page = document.documentElement;
  if (page.scrollHeight - page.scrollTop - innerHeight < 160) page.scrollTop = page.scrollHeight;
}
