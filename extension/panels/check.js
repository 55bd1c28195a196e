/** The panel of a check: the verdict of the keys alone at once, and then the final one. */

/** @import { Report } from "../shared/protocol.js" */
/** @import { Source } from "../background/sources.js" */
/** @import { Frame } from "./panel.js" */
import { ask, failureOf } from "../messages.js";
import { countWords, el } from "../shared/dom.js";
import { paintRuns } from "../shared/paint.js";
import {
  renderLegend,
  renderMarkedText,
  renderNote,
  renderVerdict,
  renderWaiting,
} from "../shared/verdict.js";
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

  /** @type {(source: Source, report: Report) => void} */
  const show = (source, report) => {
    signal.throwIfAborted();
    const [hadFocus, unfolded] = [
      view.matches(":focus-within"),
      view.querySelector(".figures[open]"),
    ];
    view.replaceChildren(...render(source, report));
    view.querySelector(".figures")?.toggleAttribute("open", unfolded !== null);
    if (hadFocus) focus();
    announcer.textContent = report.provisional ? `First look: ${report.headline}` : report.headline;
  };

  try {
    // Taking the focus any sooner would lose the selection before it has been read.
    const { source, report } = await ask("collect", { id }).finally(focus);
    show(source, report);
    signal.onabort = () => ask("paint", { parts: source.parts, runs: [] });
    if (report.provisional) show(source, await ask("checkText", { text: source.text }));
  } catch (error) {
    if (failureOf(error).remedy?.kind === "permit" && !chrome.permissions) {
      return ask("moveToWindow", { id }).then(close);
    }
    view.replaceChildren(renderFailure(error, "Could not check"));
  }
}

/**
 * Colours the text in the page, or else in the panel.
 * @param {Source} source
 * @param {Report} report
 */
function render({ text, name, parts, caveat }, report) {
  const runs = paintRuns(text, report).filter((run) => run.paint);
  const inPlace = parts.length > 0;
  if (inPlace) ask("paint", { parts, runs });
  const onPassage = (/** @type {number} */ offset) => ask("reveal", { parts, offset });
  const verdict = renderVerdict(report, { text, onPassage: inPlace ? onPassage : undefined });
  const extras = el(
    "div",
    {},
    report.spans.length > 0 && renderLegend(),
    !inPlace &&
      runs.length > 0 &&
      el("details", {}, el("summary", {}, "The text, in colour"), renderMarkedText(text, report)),
    caveat && renderNote(caveat),
  );
  verdict.querySelector(".figures")?.before(...extras.children);
  return [verdict, el("p", { className: "source" }, `${name}, ${countWords(text)}`)];
}
