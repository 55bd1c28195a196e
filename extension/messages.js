/** How panels and pages ask the background for something. */

/** @import { handlers } from "./background.js" */
/** @import { Place } from "./background/sites.js" */

/** @typedef {typeof handlers} Handlers */
/**
 * @typedef {{kind: "paste"} | {kind: "connect"}
 *   | {kind: "permit", origins: string[], place: Place}} Remedy
 */
/** @typedef {{message: string, remedy?: Remedy}} Failure */

/** A failure that the user can mend, with the way to mend it. */
export class Obstacle extends Error {
  /**
   * @param {string} message
   * @param {Remedy} [remedy]
   */
  constructor(message, remedy) {
    super(message);
    this.remedy = remedy;
  }
}

/**
 * @template {keyof Handlers} Kind
 * @param {Kind} kind
 * @param {Parameters<Handlers[Kind]>[0]} request
 * @returns {Promise<Awaited<ReturnType<Handlers[Kind]>>>}
 */
export async function ask(kind, request) {
  /** @type {{value: any, failure?: Failure}} */
  const { value, failure } = await chrome.runtime.sendMessage({ kind, request });
  if (failure) throw new Obstacle(failure.message, failure.remedy);
  return value;
}

/**
 * What can be sent of anything that was thrown.
 * @param {any} error
 * @returns {Failure}
 */
export function failureOf(error) {
  return { message: error?.message ?? String(error), remedy: error?.remedy };
}
