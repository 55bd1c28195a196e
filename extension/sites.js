/** The places that need more than the one-click access that the browser gives to a tab. */

/**
 * Where the user asked. Only a right-click tells the last three.
 * @typedef {object} Place
 * @property {number} tabId
 * @property {string} url
 * @property {number} [frameId]
 * @property {string} [frameUrl]
 * @property {string} [selectionText] the browser's own copy, which may be cut or respaced
 */

const GOOGLE_DOC = /^https:\/\/docs\.google\.com\/document\/(u\/\d+\/)?d\/[\w-]{10,}/;

/**
 * Google Docs draws its text as a picture, so the text has to be exported.
 * @param {string} url
 * @returns {string | null} the export's address, if `url` is a Google Doc's
 */
export function googleDocExport(url) {
  const document = url.match(GOOGLE_DOC)?.[0];
  return document ? `${document}/export?format=txt` : null;
}

/**
 * The sites, as match patterns, that reading `place` needs a permission for.
 * @param {Place} place
 */
export function sitesNeeded({ url, frameUrl }) {
  if (googleDocExport(url))
    return ["https://docs.google.com/*", "https://*.googleusercontent.com/*"];
  const frame = URL.parse(frameUrl ?? "");
  if (!frame?.protocol.startsWith("http") || frame.origin === URL.parse(url)?.origin) return [];
  return [`${frame.protocol}//${frame.hostname}/*`];
}

/**
 * Has the browser ask the user, unless they have agreed before. It may be called only in
 * direct answer to a click or key, before anything is awaited.
 * @param {Place} place
 */
export async function requestAccess(place) {
  const origins = sitesNeeded(place);
  if (origins.length > 0) await chrome.permissions.request({ origins });
}
