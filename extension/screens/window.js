/** A panel in a window of its own, for pages that are closed to extensions. */

import { showPanel } from "../panels/panel.js";

const body = /** @type {HTMLElement} */ (document.querySelector("main"));
const frame = {
  body,
  signal: new AbortController().signal,
  close: () => window.close(),
  focus: () => body.focus(),
};

addEventListener("keydown", (event) => event.key === "Escape" && frame.close());
showPanel(frame, JSON.parse(decodeURIComponent(location.hash.slice(1))));
