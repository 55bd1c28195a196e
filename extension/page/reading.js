/** Reads this frame's text, and colours it in place without changing the page's elements. */

/** @import { Run } from "../shared/paint.js" */
import { PAINTS } from "../shared/paint.js";
import {
  contentsOf,
  focusedElement,
  focusedField,
  isPlain,
  plainSelection,
  selectedRange,
} from "./focus.js";
import { Transcript } from "./transcript.js";

/** @type {Transcript | undefined} */
let lastRead;

/** The selection, or else all of a field that has the focus and more than one line. */
export function readSelection() {
  const [field, range] = [focusedField(), selectedRange()];
  const about = {
    paintable: !isPlain(field),
    focusIsInFrame: Boolean(focusedElement()?.matches("iframe, frame")),
  };
  const text = isPlain(field) ? plainSelection(field) : range ? read(range) : "";
  if (text.trim() || !field || field instanceof HTMLInputElement) {
    return { ...about, text, name: "Selection" };
  }
  const whole = isPlain(field) ? field.value : read(contentsOf(field));
  return { ...about, text: whole, name: "Text field" };
}

export function readPage() {
  const frames = [...document.querySelectorAll("iframe, frame, embed, object")];
  const isPdf = document.contentType === "application/pdf";
  return {
    text: innerWidth > 0 && !isPdf ? read(contentsOf(document)).trimEnd() : "",
    isPdf,
    isLarge: couldHoldEssay(innerWidth, innerHeight),
    largeFrames: frames.filter((frame) => couldHoldEssay(frame.clientWidth, frame.clientHeight))
      .length,
  };
}

/**
 * @param {Run[]} runs
 * @param {number} shift where this frame's text starts in the text that the runs describe
 */
export function paint(runs, shift) {
  for (const name of PAINTS) CSS.highlights.delete(`wiremark-${name}`);
  if (!lastRead) return;
  for (const run of runs) {
    const [start, end] = [Math.max(run.start - shift, 0), run.end - shift];
    if (end <= 0 || start >= lastRead.text.length) continue;
    const name = `wiremark-${run.paint}`;
    if (!CSS.highlights.has(name)) CSS.highlights.set(name, new Highlight());
    CSS.highlights.get(name)?.add(lastRead.rangeOf(start, end));
  }
  // The selection's own colour would hide ours.
  if (runs.length > 0 && getSelection()?.type === "Range") getSelection()?.collapseToEnd();
}

/** @param {number} offset */
export function reveal(offset) {
  // The space before a passage may still belong to the paragraph above.
  const first = lastRead?.rangeOf(offset, offset + 3);
  if (!first) return;
  const spot = new Range();
  spot.setStart(first.endContainer, first.endOffset);
  let box = first.endContainer.parentElement;
  box?.scrollIntoView({ block: "nearest", behavior: "instant" });
  // One element may hold many screens of text.
  for (; box; box = box.parentElement) {
    const aim = Math.max(box.getBoundingClientRect().top, 0) + innerHeight / 5;
    box.scrollBy({ top: spot.getBoundingClientRect().top - aim, behavior: "instant" });
  }
}

/** @param {AbstractRange} range */
function read(range) {
  lastRead = new Transcript(range);
  return lastRead.text;
}

/**
 * @param {number} width
 * @param {number} height
 */
function couldHoldEssay(width, height) {
  return width >= 350 && height >= 150;
}
