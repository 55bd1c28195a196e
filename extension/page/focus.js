/** What the user has focused and selected in this frame, inside web components too. */

export function focusedElement() {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}

/** The text field that has the focus. A password is never one. */
export function focusedField() {
  const element = focusedElement();
  if (element instanceof HTMLInputElement) {
    return ["text", "search"].includes(element.type) ? element : null;
  }
  const editable = element instanceof HTMLElement && element.isContentEditable;
  return editable || element instanceof HTMLTextAreaElement ? element : null;
}

/**
 * Whether a field keeps its text in `value`, where no range can reach it.
 * @param {Element | null} field
 */
export function isPlain(field) {
  return field instanceof HTMLTextAreaElement || field instanceof HTMLInputElement;
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
export function plainSelection({ value, selectionStart, selectionEnd }) {
  return value.slice(selectionStart ?? 0, selectionEnd ?? 0);
}

/**
 * A selection inside a web component is given as the whole component, until its root is named.
 * @param {ShadowRoot[]} shadowRoots
 * @returns {StaticRange | undefined}
 */
export function selectedRange(shadowRoots = []) {
  const range = getSelection()?.getComposedRanges({ shadowRoots })[0];
  const inner = range?.startContainer.childNodes[range.startOffset];
  const root = inner instanceof Element && inner.shadowRoot;
  return root && !shadowRoots.includes(root) ? selectedRange([...shadowRoots, root]) : range;
}

/** @param {Node} node */
export function contentsOf(node) {
  const range = new Range();
  range.selectNodeContents(node);
  return range;
}
