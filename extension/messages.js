/** How panels and pages ask the background for something. */

/** @import { handlers } from "./background.js" */
/** @import { Place } from "./background/sites.js" */

/** @typedef {typeof handlers} Handlers */
/**
 * @typedef {{kind: "paste"} | {kind: "connect"}
 *   | {kind: "permit", origins: string[], place: Place}} Remedy
 */
/** @typedef {{message: string, remedy?: Remedy}} Failure */

const INTERRUPTED = "The browser stopped the extension before it had finished. Try again.";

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
 * Each request has a port of its own. The port closes when `signal` aborts or this page goes, and
 * the background then gives up the work.
 * @template {keyof Handlers} Kind
 * @param {Kind} kind
 * @param {Parameters<Handlers[Kind]>[0]} request
 * @param {AbortSignal} [signal]
 * @returns {Promise<Awaited<ReturnType<Handlers[Kind]>>>}
 */
export async function ask(kind, request, signal) {
  signal?.throwIfAborted();
  const port = chrome.runtime.connect({ name: kind });
  /** @type {Promise<{value?: any, failure?: Failure}>} */
  const reply = new Promise((resolve, reject) => {
    port.onMessage.addListener(resolve);
    port.onDisconnect.addListener(() => resolve({ failure: { message: INTERRUPTED } }));
    signal?.addEventListener("abort", () => reject(signal.reason));
    port.postMessage({ request });
  });
  const { value, failure } = await reply.finally(() => port.disconnect());
  if (failure) throw new Obstacle(failure.message, failure.remedy);
  return value;
}

/**
 * Turns anything that was thrown into a plain object, which a port can carry.
 * @param {any} error
 * @returns {Failure}
 */
export function failureOf(error) {
  return { message: error?.message ?? String(error), remedy: error?.remedy };
}
