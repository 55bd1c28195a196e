/** The toolbar button's menu. Opening it starts the daemon. */

/** @import { IconName } from "../shared/icons.js" */
import { ask } from "../messages.js";
import { renderFailure } from "../panels/failure.js";
import { el } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { requestAccess } from "../sites.js";

const [state, choices, problem] = ["state", "choices", "problem"].map(
  (id) => /** @type {HTMLElement} */ (document.getElementById(id)),
);
ask("status", undefined).then(
  () => (state.textContent = "Running on this computer"),
  (error) => {
    state.textContent = "Not connected";
    showFailure(error);
  },
);

const [[tab], commands] = await Promise.all([
  chrome.tabs.query({ active: true, currentWindow: true }),
  chrome.commands.getAll(),
]);
const place = { tabId: Number(tab.id), url: tab.url ?? "" };
const shortcut = commands.find((command) => command.name === "check")?.shortcut;

choices.append(
  choice("check", "Check for watermark", `The selection, or else the page`, shortcut, () =>
    Promise.all([requestAccess(place), ask("startCheck", place)]),
  ),
  choice("open", "Open wiremark", "Paste a text, or choose a file", null, () =>
    ask("openApp", { page: "check" }),
  ),
  choice("class", "Check a class", "A whole download of submissions", null, () =>
    ask("openApp", { page: "class" }),
  ),
  choice("draft", "Draft with watermark", "Write with a model on this computer", null, () =>
    ask("openApp", { page: "draft" }),
  ),
);
choices.querySelector("button")?.focus();

/**
 * @param {IconName} picture
 * @param {string} label
 * @param {string} detail
 * @param {string | null | undefined} keys
 * @param {() => Promise<unknown>} action
 */
function choice(picture, label, detail, keys, action) {
  return el(
    "button",
    { onclick: () => action().then(() => window.close(), showFailure) },
    icon(picture),
    el("span", {}, label, el("small", {}, detail)),
    keys && el("kbd", {}, keys),
  );
}

/** @param {unknown} error */
function showFailure(error) {
  problem.replaceChildren(renderFailure(error, "Could not start"));
}
