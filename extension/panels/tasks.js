/** What a draft can do for a field, and how each is put to the model. */

/** @import { Field } from "../page/field.js" */

/**
 * @typedef {object} Task
 * @property {string} name
 * @property {string} question what the user is asked
 * @property {boolean} needsWish whether the question must be answered
 * @property {(wish: string) => string} prompt
 * @property {boolean} replace whether the draft takes the selection's place
 * @property {string} joint what goes between the field's text and the draft
 */

// This is enough text to continue from, and a small model reads it quickly.
const CONTEXT_CHARACTERS = 3000;

/**
 * The tasks that make sense for this field, likeliest first.
 * @param {Field} field
 * @returns {Task[]}
 */
export function tasksFor({ selection, before }) {
  const joint = /\S$/.test(before) ? " " : "";
  const rewrite = {
    name: "Rewrite the selection",
    question: "How should it change? (optional)",
    needsWish: false,
    prompt: promptOn(selection, "Rewrite the text below in other words. Give only the new text."),
    replace: true,
    joint: "",
  };
  const carryOn = {
    name: "Continue",
    question: "Where should it go next? (optional)",
    needsWish: false,
    prompt: promptOn(
      before.slice(-CONTEXT_CHARACTERS),
      "Continue the text below from where it stops. Do not repeat it.",
    ),
    replace: false,
    joint,
  };
  const write = {
    name: "Write",
    question: "What should it write?",
    needsWish: true,
    prompt: (/** @type {string} */ wish) => wish,
    replace: false,
    joint,
  };
  return [...(selection.trim() ? [rewrite] : []), ...(before.trim() ? [carryOn] : []), write];
}

/**
 * @param {string} text
 * @param {string} instruction
 */
function promptOn(text, instruction) {
  return (/** @type {string} */ wish) => `${`${instruction} ${wish}`.trim()}\n\n${text}`;
}
