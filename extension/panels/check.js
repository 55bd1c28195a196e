/** The panel of a check: the verdict of the keys alone at once, and then the final one. */

/** @import { Report } from "../shared/protocol.js" */
/** @import { Source } from "../background/sources.js" */
/** @import { Frame } from "./panel.js" */
import { ask, failureOf } from "../messages.js";
import { countWords, el } from "../shared/dom.js";
import { paintRuns } from "../shared/paint.js";
import { renderLegend, renderMarkedText, renderVerdict, renderWaiting } from "../shared/verdict.js";
import { LABELS } from "../shared/wording.js";
import { renderFailure } from "./failure.js";

/**
 * @param {Frame} frame
 * @param {string} id of a check that the background has begun
 */
export async function showCheck({ body, signal, close, focus }, id) {
  const patience = el("small", { className: "late" }, "Starting up can take a little while.");
  const view = el("div", {}, renderWaiting("Checking…"), patience);
  const announcer = el("p", { className: "visually-hidden", role: "status" });
  body.append(view, announcer);

  try {
    // Taking the focus any sooner would lose the selection before it has been read.
    const { source, report } = await ask("collect", { id }, signal).finally(focus);
    await show(source, report);
    if (!report.provisional) return;
    await drawn(); // The assistant is about to use every core, which would delay the drawing.
    await show(source, await ask("checkText", { text: source.text }, signal));
  } catch (error) {
    if (failureOf(error).remedy?.kind === "permit" && !chrome.permissions) {
      return ask("moveToWindow", { id }).then(close);
    }
    view.replaceChildren(renderFailure(error, LABELS.could_not_check));
  }

  /**
   * @param {Source} source
   * @param {Report} report
   */
  async function show(source, report) {
    signal.throwIfAborted();
    const runs = paintRuns(source.text, report).filter((run) => run.paint);
    const hadFocus = view.matches(":focus-within");
    const unfolded = view.querySelector(".figures[open]") !== null;
    view.replaceChildren(...render(source, report, runs.length > 0));
    view.querySelector(".figures")?.toggleAttribute("open", unfolded);
    if (hadFocus) focus();
    announcer.textContent = report.provisional
      ? `${LABELS.first_look}: ${report.headline}`
      : report.headline;
    signal.onabort = () => ask("paint", { parts: source.parts, runs: [] });
    await ask("paint", { parts: source.parts, runs });
  }
}

/**
 * Text that cannot be coloured where it stands is shown in the panel.
 * @param {Source} source
 * @param {Report} report
 * @param {boolean} coloured
 */
function render({ text, name, parts, notes }, report, coloured) {
  const inPlace = parts.length > 0;
  const reveal = (/** @type {number} */ offset) => ask("reveal", { parts, offset });
  const verdict = renderVerdict(report, { text, notes, onPassage: inPlace ? reveal : undefined });
  const extras = el(
    "div",
    {},
    report.spans.length > 0 && renderLegend(report),
    coloured &&
      !inPlace &&
      el("details", {}, el("summary", {}, "The text, in colour"), renderMarkedText(text, report)),
  );
  verdict.querySelector(".figures")?.before(extras);
  return [verdict, el("p", { className: "source" }, `${name}, ${countWords(text)}`)];
}

/** Resolves after the next frame. A hidden tab draws none, and does not wait for one. */
function drawn() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, 100);
  });
}
