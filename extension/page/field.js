/** The text field that a draft is for. */

import { contentsOf, focusedField, isPlain, plainSelection, selectedRange } from "./focus.js";
import { Transcript } from "./transcript.js";

/**
 * @typedef {object} Field
 * @property {string} selection
 * @property {string} before the field's text, up to the selection's end
 */

/** @type {{field: HTMLElement, selection: string, reselect: () => void} | undefined} */
let remembered;

/**
 * Notes the focused field and its selection, which the panel is about to take.
 * @returns {Field | null}
 */
export function remember() {
  const field = focusedField();
  if (!field || field.matches(":read-only")) return null;
  const { before, reselect } = isPlain(field) ? plainCaret(field) : richCaret(field);
  remembered = { field, selection: selectionIn(field), reselect };
  return { selection: remembered.selection, before };
}

/**
 * @param {string} text
 * @param {boolean} replace whether it takes the selection's place, or follows it
 * @returns {boolean} whether the field took it
 */
export function insert(text, replace) {
  if (!remembered?.field.isConnected) return false;
  const { field, selection, reselect } = remembered;
  field.focus();
  if (focusedField() !== field) return false;
  reselect();
  // If the user has typed meanwhile, what is selected now may be their new words.
  if (!replace || selectionIn(field) !== selection) {
    if (isPlain(field)) field.selectionStart = field.selectionEnd;
    else getSelection()?.collapseToEnd();
  }
  // Deprecated, but still the only way to make an edit that the page's own undo knows of.
  return document.execCommand("insertText", false, text);
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function plainCaret(field) {
  const { selectionStart: start, selectionEnd: end, value } = field;
  return { before: value.slice(0, end ?? 0), reselect: () => field.setSelectionRange(start, end) };
}

/** @param {HTMLElement} field */
function richCaret(field) {
  const [before, caret] = [contentsOf(field), selectedRange() ?? contentsOf(field)];
  before.setEnd(caret.endContainer, caret.endOffset);
  const live = before.cloneRange();
  live.setStart(caret.startContainer, caret.startOffset);
  const reselect = () => {
    const { startContainer, startOffset, endContainer, endOffset } = live;
    getSelection()?.setBaseAndExtent(startContainer, startOffset, endContainer, endOffset);
  };
  return { before: new Transcript(before).text, reselect };
}

/** @param {HTMLElement} field */
function selectionIn(field) {
  if (isPlain(field)) return plainSelection(field);
  const range = selectedRange();
  return range ? new Transcript(range).text : "";
}
