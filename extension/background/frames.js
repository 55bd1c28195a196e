/** Running the modules of page/ inside a tab. Nothing is put in a page until the user asks. */

/** @import { Panel } from "../panels/panel.js" */
/** @import { Run } from "../shared/paint.js" */

/**
 * @typedef {object} Modules
 * @property {typeof import("../page/reading.js")} reading
 * @property {typeof import("../page/field.js")} field
 * @property {typeof import("../page/overlay.js")} overlay
 */
/** @typedef {{frameId: number, start: number}} Part where a frame's text starts in the whole */

/**
 * Calls one function of a module, in one frame or all. Frames that refuse are left out.
 * @template {keyof Modules} Module
 * @template {keyof Modules[Module]} Name
 * @template {Extract<Modules[Module][Name], (...args: any) => any>} Call
 * @param {{tabId: number, frameId?: number}} where
 * @param {Module} module
 * @param {Name} name
 * @param {Parameters<Call>} args
 * @returns {Promise<{frameId: number, value: Awaited<ReturnType<Call>>}[]>} top frame first
 */
export async function inFrames({ tabId, frameId }, module, name, ...args) {
  const injections = await chrome.scripting
    .executeScript({
      target: frameId === undefined ? { tabId, allFrames: true } : { tabId, frameIds: [frameId] },
      injectImmediately: true,
      func: callExport,
      args: [chrome.runtime.getURL(`page/${module}.js`), String(name), args],
    })
    .catch(() => []);
  return injections
    .flatMap(({ frameId, result }) => (result ? { frameId, value: result.value } : []))
    .sort((a, b) => a.frameId - b.frameId);
}

/**
 * Opens a panel over the page, or in a window if the page is closed to extensions.
 * @param {number} tabId
 * @param {Panel} panel
 */
export async function openPanel(tabId, panel) {
  const css = await styles(
    "shared/styles/theme",
    "shared/styles/verdict",
    "shared/styles/paint",
    "panels/panels",
  );
  const [opened] = await inFrames({ tabId, frameId: 0 }, "overlay", "open", panel, css);
  if (!opened) await openWindow(panel);
}

/** @param {Panel} panel */
export async function openWindow(panel) {
  // Users' text stays out of addresses.
  const plain = panel.kind === "draft" ? { ...panel, field: null } : panel;
  const url = `/screens/window.html#${encodeURIComponent(JSON.stringify(plain))}`;
  await chrome.windows.create({ url, type: "popup", width: 440, height: 640 });
}

/**
 * Colours the text that was last read. An empty list of runs clears the colours.
 * @param {{parts: Part[], runs: Run[]}} request
 * @param {number} tabId
 */
export async function paint({ parts, runs }, tabId) {
  const frames = parts.map(async ({ frameId, start }) => {
    const sheet = { target: { tabId, frameIds: [frameId] }, files: ["/shared/styles/paint.css"] };
    const change = runs.length > 0 ? chrome.scripting.insertCSS : chrome.scripting.removeCSS;
    await Promise.all([
      change(sheet),
      inFrames({ tabId, frameId }, "reading", "paint", runs, start),
    ]);
  });
  await Promise.allSettled(frames); // a frame may have gone meanwhile
}

/**
 * Scrolls to an offset in the text that was last read.
 * @param {{parts: Part[], offset: number}} request
 * @param {number} tabId
 */
export async function reveal({ parts, offset }, tabId) {
  const { frameId, start } = parts.findLast((part) => part.start <= offset) ?? parts[0];
  await inFrames({ tabId, frameId }, "reading", "reveal", offset - start);
}

/**
 * Runs in the page, so it can use nothing else in this file.
 * @param {string} url
 * @param {string} name
 * @param {unknown[]} args
 */
async function callExport(url, name, args) {
  return { value: await (await import(url))[name](...args) };
}

/** @param {...string} names */
async function styles(...names) {
  const sheets = await Promise.all(names.map(async (name) => (await fetch(`/${name}.css`)).text()));
  return sheets.join("").replace(/^@import .*/m, "");
}
