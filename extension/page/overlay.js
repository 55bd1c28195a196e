/** The panel that floats over a page. Its shadow root is closed, so the page cannot read it. */

/** @import { Panel } from "../panels/panel.js" */
import { showPanel } from "../panels/panel.js";
import { el } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { focusedElement } from "./focus.js";

// Typing and clicking in the panel must not set off the page's own shortcuts and focus traps.
const KEPT_EVENTS = ["keydown", "keypress", "keyup", "input", "paste", "click", "focusin"];

let current = new AbortController();

/**
 * @param {Panel} panel
 * @param {string} css
 */
export function open(panel, css) {
  current.abort();
  const closing = (current = new AbortController());
  const close = () => closing.abort();
  const body = el("div", { className: "overlay-body" });
  const bar = el(
    "div",
    { className: "overlay-bar" },
    el("span", { className: "brand" }, icon("wire"), "wiremark"),
    el("button", { className: "quiet", ariaLabel: "Close", onclick: close }, icon("close")),
  );
  const dialog = el(
    "div",
    { className: "overlay", role: "dialog", ariaLabel: "wiremark", lang: "en", dir: "ltr" },
    bar,
    body,
  );
  Object.assign(dialog, { popover: "manual", tabIndex: -1 });
  dialog.onkeydown = (event) => void (event.key === "Escape" && close());
  dragBy(bar, dialog);
  mount(dialog, css, closing.signal);

  showPanel({ body, signal: closing.signal, close, focus: () => dialog.focus() }, panel);
}

/**
 * @param {HTMLElement} dialog
 * @param {string} css
 * @param {AbortSignal} signal
 */
function mount(dialog, css, signal) {
  const host = document.createElement("wiremark-overlay");
  const root = host.attachShadow({ mode: "closed" });
  // The page's content policy may forbid a style element, but never an adopted style sheet.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  root.adoptedStyleSheets = [sheet];
  root.append(dialog);
  for (const type of KEPT_EVENTS) host.addEventListener(type, (event) => event.stopPropagation());
  // Everything outside a modal dialog is inert, so the overlay goes inside an open one.
  ([...document.querySelectorAll("dialog:modal")].at(-1) ?? document.documentElement).append(host);
  dialog.showPopover();

  const before = focusedElement();
  signal.addEventListener("abort", () => {
    const hadFocus = root.activeElement !== null;
    host.remove();
    if (hadFocus && before instanceof HTMLElement) before.focus({ preventScroll: true });
  });
}

/**
 * Lets the user move the panel off the text.
 * @param {HTMLElement} handle
 * @param {HTMLElement} dialog
 */
function dragBy(handle, dialog) {
  handle.onpointerdown = (grab) => {
    if (grab.target instanceof Element && grab.target.closest("button")) return;
    const { left, top } = dialog.getBoundingClientRect();
    handle.setPointerCapture(grab.pointerId);
    handle.onpointermove = ({ clientX, clientY }) => {
      if (clientX < 0 || clientY < 0 || clientX > innerWidth || clientY > innerHeight) return;
      dialog.style.inset = `${top + clientY - grab.clientY}px auto auto ${left + clientX - grab.clientX}px`;
    };
  };
  handle.onlostpointercapture = () => (handle.onpointermove = null);
}
