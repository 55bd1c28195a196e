/** The background: it alone holds the daemon's token. Browsers stop it whenever it is idle. */

/** @import { LinkRequest } from "./shared/protocol.js" */
import { checkText, collect, moveToWindow, startCheck } from "./background/checks.js";
import { connect, signIn } from "./background/daemon.js";
import { insertDraft, startDraft, streamDraft } from "./background/drafts.js";
import { paint, reveal } from "./background/frames.js";
import { sitesNeeded } from "./background/sites.js";
import { failureOf } from "./messages.js";

/**
 * One function for each kind of message. Each gets the request, the sender's tab, and a signal
 * that aborts when the sender no longer wants the answer.
 */
export const handlers = {
  startCheck,
  collect,
  moveToWindow,
  checkText,
  paint,
  reveal,
  insertDraft,
  signIn,
  status: async () => (await connect()).json("/v1/status"),
  openOptions: () => chrome.runtime.openOptionsPage(),
  /** @param {LinkRequest} json */
  async openApp(json) {
    await chrome.tabs.create(await (await connect()).json("/v1/link", { json }));
  },
};

/** These messages can reach other tabs, so an overlay, which runs in a page, may not send them. */
const FOR_OWN_PAGES = ["startCheck", "signIn"];

chrome.runtime.onInstalled.addListener(async () => {
  await chrome.contextMenus.removeAll();
  chrome.contextMenus.create({
    id: "check",
    title: "Check for &watermark",
    contexts: ["selection", "editable", "page", "frame"],
  });
  chrome.contextMenus.create({
    id: "draft",
    title: "&Draft with watermark",
    contexts: ["editable"],
  });
});

chrome.contextMenus.onClicked.addListener((click, tab) => act(click.menuItemId, tab, click));
chrome.commands.onCommand.addListener((command, tab) => act(command, tab));

chrome.runtime.onConnect.addListener((port) => {
  if (FOR_OWN_PAGES.includes(port.name) && port.sender?.origin !== location.origin) {
    return port.disconnect();
  }
  const leaving = new AbortController();
  port.onDisconnect.addListener(() => leaving.abort());
  const serve = port.name === "draft" ? streamDraft : answer;
  port.onMessage.addListener(({ request }) => stayAwake(serve(request, port, leaving.signal)));
});

/**
 * @param {any} request
 * @param {chrome.runtime.Port} port named for the kind of message
 * @param {AbortSignal} signal
 */
async function answer(request, port, signal) {
  const handler = handlers[/** @type {keyof typeof handlers} */ (port.name)];
  const reply = await handler(request, Number(port.sender?.tab?.id), signal).then(
    (value) => ({ value }),
    (error) => ({ failure: failureOf(error) }),
  );
  if (!signal.aborted) port.postMessage(reply);
}

/**
 * @param {string | number} command
 * @param {chrome.tabs.Tab} [tab]
 * @param {chrome.contextMenus.OnClickData} [click]
 */
function act(command, tab, click) {
  const { frameId, frameUrl, selectionText } = click ?? {};
  const place = { tabId: Number(tab?.id), url: tab?.url ?? "", frameId, frameUrl, selectionText };
  // A browser asks for a permission only straight after a click or key, so nothing is awaited first.
  const origins = sitesNeeded(place);
  // After a shortcut, Firefox may fail to ask. The check then offers the permission itself.
  const asking = origins.length > 0 ? [chrome.permissions.request({ origins })] : [];
  const start = command === "draft" ? startDraft : startCheck;
  stayAwake(Promise.allSettled(asking).then(() => start(place)));
}

/**
 * A background that only waits counts as idle, and is stopped after 30 seconds.
 * @param {Promise<unknown>} work
 */
function stayAwake(work) {
  const pulse = setInterval(chrome.runtime.getPlatformInfo, 20_000);
  return work.finally(() => clearInterval(pulse));
}
