/** Whether the daemon can be reached, and the way in for a browser in a sandbox. */

import { ask, failureOf } from "../messages.js";

const state = /** @type {HTMLElement} */ (document.getElementById("state"));
const link = /** @type {HTMLInputElement} */ (document.getElementById("link"));

document.forms[0].onsubmit = (event) => {
  event.preventDefault();
  showState(ask("signIn", { link: link.value }));
  link.value = "";
};
showState();

/** @param {Promise<void>} [signingIn] */
async function showState(signingIn) {
  try {
    await signingIn;
    state.textContent = `Connected to wiremark ${(await ask("status", undefined)).version}.`;
  } catch (error) {
    state.textContent = `Not connected. ${failureOf(error).message}`;
  }
}
