/** The panel that writes, continues or rewrites the text of a field. */

/** @import { ChatChunk } from "../shared/protocol.js" */
/** @import { Failure } from "../messages.js" */
/** @import { Field } from "../page/field.js" */
/** @import { Frame } from "./panel.js" */
import { ask } from "../messages.js";
import { el } from "../shared/dom.js";
import { CUT_OFF, draftWriter } from "../shared/drafts.js";
import { icon } from "../shared/icons.js";
import { renderMeter, renderNote } from "../shared/verdict.js";
import { renderFailure } from "./failure.js";
import { tasksFor } from "./tasks.js";

const NO_FIELD = "wiremark cannot type into this field. Copy the draft, and paste it there.";

/**
 * @param {Frame} frame
 * @param {number} frameId where the field is
 * @param {Field | null} field
 */
export function showDraft({ body, signal, close }, frameId, field) {
  const tasks = tasksFor(field ?? { selection: "", before: "" });
  let [chosen, drafted] = [tasks[0], tasks[0]];
  /** @type {chrome.runtime.Port | null} */
  let port = null;

  const wish = el("textarea", { rows: 3, dir: "auto" });
  const question = el("span");
  const choices = tasks.map((task) => {
    const radio = el("input", { type: "radio", name: "task", checked: task === chosen });
    radio.onchange = () => ((chosen = task), refresh());
    return el("label", {}, radio, task.name);
  });
  const paper = el("div", { className: "marked-text", dir: "auto", tabIndex: 0, role: "region" });
  paper.ariaLabel = "The draft";
  const [meter, status] = [el("div"), el("div", { role: "status" })];
  const startLabel = new Text();
  const start = el("button", {}, icon("draft"), startLabel);
  const stop = button("Stop", stopDraft);
  const insert = button("Insert", insertDraft);
  const copy = button("Copy", copyDraft);
  const form = el(
    "form",
    { className: "drafting" },
    el("h2", {}, "Draft with watermark"),
    tasks.length > 1 &&
      el("div", { className: "row", role: "radiogroup", ariaLabel: "What to do" }, ...choices),
    el("label", {}, question, wish),
    paper,
    meter,
    status,
    el("div", { className: "row" }, insert, copy, start, stop),
  );
  form.onsubmit = (event) => (event.preventDefault(), port ?? begin());
  wish.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  };
  signal.addEventListener("abort", () => port?.disconnect());
  body.append(form);
  refresh();
  wish.focus();

  function refresh() {
    const ready = !port && Boolean(paper.textContent);
    question.textContent = chosen.question;
    wish.required = chosen.needsWish;
    [start.hidden, stop.hidden] = [Boolean(port), !port];
    [insert.hidden, copy.hidden] = [!ready || !field, !ready];
    startLabel.data = ready ? "Draft again" : "Draft";
    start.className = ready ? "" : "primary";
    (field ? insert : copy).className = "primary";
  }

  function begin() {
    for (const part of [paper, meter]) part.replaceChildren();
    const write = draftWriter(paper, status);
    drafted = chosen;
    port = chrome.runtime.connect({ name: "draft" });
    port.onDisconnect.addListener(() => fail({ message: CUT_OFF }));
    port.onMessage.addListener((/** @type {{chunk: ChatChunk, failure?: Failure}} */ news) => {
      if (news.failure) return fail(news.failure);
      write(news.chunk);
      paper.scrollTop = paper.scrollHeight;
      const { meter: soFar, report, note } = news.chunk.wiremark;
      const strength = report ?? soFar;
      if (strength) meter.replaceChildren(renderMeter(strength.p_value));
      if (note) finish(renderNote(note));
    });
    const content = chosen.prompt(wish.value.trim()).toWellFormed();
    port.postMessage({ request: [{ role: "user", content }] });
    refresh();
    stop.focus();
  }

  /** A stopped draft brings no report, and the meter's reading was of less text, by keys alone. */
  async function stopDraft() {
    finish(renderNote("Stopped."));
    const reading = meter.firstElementChild;
    if (!reading) return;
    await ask("checkText", { text: paper.textContent }, signal).then(
      (report) => reading.replaceWith(renderMeter(report.p_value)),
      () => reading.remove(),
    );
  }

  /** @param {Failure} failure */
  function fail(failure) {
    finish(renderFailure(failure, "Could not draft"));
  }

  /** @param {HTMLElement} outcome */
  function finish(outcome) {
    const hadFocus = /** @type {Document} */ (form.getRootNode()).activeElement === stop;
    port?.disconnect();
    port = null;
    status.replaceChildren(outcome);
    refresh();
    if (hadFocus) [insert, copy, start].find((choice) => !choice.hidden)?.focus();
  }

  async function insertDraft() {
    const [text, { replace }] = [drafted.joint + paper.textContent.trim(), drafted];
    if (await ask("insertDraft", { frameId, text, replace })) close();
    else status.replaceChildren(renderNote(NO_FIELD));
  }

  async function copyDraft() {
    try {
      await navigator.clipboard.writeText(paper.textContent.trim());
      status.replaceChildren(renderNote("Copied."));
    } catch {
      status.replaceChildren(
        renderNote("This page blocks the button. Select the draft to copy it."),
      );
    }
  }
}

/**
 * @param {string} label
 * @param {() => void} onclick
 */
function button(label, onclick) {
  return el("button", { type: "button", onclick }, label);
}
