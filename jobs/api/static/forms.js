// Forms and dialogs.

import { idempotencyKey } from "./api.js";
import { h } from "./dom.js";
import { inWords } from "./labels.js";
import { toast } from "./parts.js";
import { clearRefusal, refusalNote, showRefusal } from "./refusals.js";
import { dropUploads } from "./uploads.js";

const PREVIEW_AFTER_MS = 350;

/**
 * Makes a form that calls `send(data, headers)` on submit, where `data` has only the fields that are filled in. If the
 * request is refused, the form shows why and keeps what the user entered. It also keeps that if `send`
 * returns false.
 *
 * `preview(data)` returns what sending would do, and is called again after every change.
 */
export function form({ fields, buttons, send, preview, sendsOnEnter = false }) {
  const result = h(".result", { role: "status" });
  let [headers, isSending, version] = [idempotencyKey(), false, 0];

  async function onsubmit(event) {
    event.preventDefault();
    if (isSending) return;
    isSending = true;
    version += 1;
    element.ariaBusy = "true";
    clearRefusal(element);
    try {
      const data = filledIn(element);
      if ((await send(data, headers)) !== false) dropUploads(data.values());
    } catch (error) {
      // The user may have closed the dialog, or left the page, during a long upload.
      if (!element.isConnected) toast(inWords(error.message));
      showRefusal(element, result, error);
    }
    isSending = false;
    element.ariaBusy = null;
  }

  function oninput() {
    headers = idempotencyKey();
    // The remedy may lie in another field than the one that is marked, such as a longer video for a late keyframe.
    clearRefusal(element);
    previewSoon();
  }

  function previewSoon() {
    const own = ++version;
    result.replaceChildren();
    if (!preview) return;
    setTimeout(async () => {
      if (own !== version || !element.matches(":valid")) return;
      const shown = await preview(filledIn(element)).catch((error) => refusalNote(element, error));
      if (own === version) result.replaceChildren(shown ?? "");
    }, PREVIEW_AFTER_MS);
  }

  function onkeydown(event) {
    // People press Enter to finish a value, and that must not start hours of work.
    if (event.key === "Enter" && !sendsOnEnter && event.target.matches("input:not([type=file]), select"))
      event.preventDefault();
  }

  // The buttons stand above the preview, so that they do not move away from the pointer when that arrives.
  const element = h("form", { onsubmit, oninput, onkeydown }, fields, h(".actions", {}, buttons), result);
  previewSoon();
  return element;
}

function filledIn(element) {
  const data = new FormData();
  const numbers = new Set([...element.querySelectorAll("[data-number]")].map(({ name }) => name));
  for (const [name, value] of new FormData(element)) {
    if (value.name ?? value.trim()) data.append(name, numbers.has(name) ? withPoint(value.trim()) : value);
  }
  return data;
}

/** 1,000 may mean one or a thousand, so it is left as it is, and refused. */
function withPoint(text) {
  return /^-?[1-9]\d{0,2},\d{3}$/.test(text) ? text : text.replace(/^(-?\d*),(\d+)$/, "$1.$2");
}

/** Returns those of the fields that are filled in, as an object. */
export function valuesOf(data, ...names) {
  return Object.fromEntries(names.filter((name) => data.has(name)).map((name) => [name, data.get(name)]));
}

/** Shows a form in a dialog, whose button has the `label`. The returned promise resolves when the dialog closes. */
export function dialog(title, { label, style = "primary", send, ...options }) {
  const sendAndClose = async (...request) => {
    if ((await send(...request)) === false) return false;
    element.close();
  };
  // Where the action cannot be undone, a stray Enter must not be enough for it.
  const close = h("button", { type: "button", autofocus: style === "danger", onclick: () => element.close() }, "Close");
  const buttons = [label && h(`button.${style}`, {}, label), close];
  const content = form({ ...options, buttons, send: sendAndClose });
  const element = h("dialog", { "aria-label": title }, h("h2", {}, title), content);
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => element.addEventListener("close", () => resolve(element.remove())));
}

export function confirmed(title, text, label, send) {
  return dialog(title, { fields: h("p", {}, text), label, send, style: "danger" });
}
