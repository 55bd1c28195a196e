/** A failure, with a button for the way round it. */

import { ask, failureOf } from "../messages.js";
import { el } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { renderProblem } from "../shared/verdict.js";

/**
 * @param {unknown} error
 * @param {string} headline
 */
export function renderFailure(error, headline) {
  const { message, remedy } = failureOf(error);
  const view = renderProblem(message, remedy === "permit" ? "Permission needed" : headline);
  if (!remedy) return view;
  const button =
    remedy === "connect"
      ? el("button", { onclick: () => ask("openOptions", undefined) }, "Help with connecting")
      : el("button", { onclick: paste }, icon("upload"), "Paste or upload instead");
  view.lastElementChild?.append(button);
  return view;

  function paste() {
    ask("openApp", { page: "check" }).catch((error) => {
      view.replaceWith(renderFailure(error, "Could not open wiremark"));
    });
  }
}
