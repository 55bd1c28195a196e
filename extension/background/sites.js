/** The places that need more than the one-click access that the browser gives to a tab. */

/**
 * Where the user asked. The last three properties are known only after a right-click.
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
 * The sites, as match patterns, that reading `place` is sure to need a permission for.
 * @param {Place} place
 */
export function sitesNeeded({ url, frameUrl }) {
  if (googleDocExport(url)) return [...siteOf(url), "https://*.googleusercontent.com/*"];
  return frameUrl && URL.parse(frameUrl)?.origin !== URL.parse(url)?.origin ? siteOf(frameUrl) : [];
}

/**
 * The match pattern for the site of `url`, if it is on the web.
 * @param {string} url
 */
export function siteOf(url) {
  const parts = URL.parse(url);
  return parts?.protocol.startsWith("http") ? [`${parts.protocol}//${parts.hostname}/*`] : [];
}
