// Forms and dialogs.

import { idempotencyKey } from "./api.js";
import { h } from "./dom.js";
import { plural } from "./format.js";
import { notice, table } from "./parts.js";

const PROBLEMS_SHOWN = 100;

export function field(label, control, hint) {
  return h("label.field", {}, h("span", {}, label), control, hint && h("small.muted", {}, hint));
}

export const input = (name, attributes = {}) => h("input", { name, autocomplete: "off", ...attributes });

export function checkbox(name, label, checked = false) {
  return h("label.check", {}, input(name, { type: "checkbox", checked }), label);
}

export function select(name, choices, chosen) {
  return h("select", { name }, choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
}

/**
 * Makes a form that calls `send(data, headers, button)` on submit, and shows what it returns. If the request is
 * refused, the form shows why and keeps what the user entered.
 */
export function form(send, fields, buttons) {
  const result = h(".result", { role: "status" });
  let headers = idempotencyKey();
  const onsubmit = async (event) => {
    event.preventDefault();
    const data = new FormData(element);
    const submitters = element.querySelectorAll("button:not([type=button])");
    submitters.forEach((button) => (button.disabled = true));
    result.replaceChildren();
    try {
      result.replaceChildren((await send(data, headers, event.submitter?.value)) ?? "");
    } catch (error) {
      result.replaceChildren(refusal(error));
      const culprit = element.elements.namedItem(error.param ?? "");
      culprit?.closest("details")?.setAttribute("open", "");
      // Clear the file input, because otherwise the browser would ignore the user choosing the same file again.
      if (culprit?.type === "file") culprit.value = "";
      culprit?.focus();
    }
    submitters.forEach((button) => (button.disabled = false));
  };
  const oninput = () => (headers = idempotencyKey());
  const element = h("form", { onsubmit, oninput }, fields, result, h(".actions", {}, buttons));
  return element;
}

/** Shows a form in a dialog. The returned promise resolves when the dialog closes. */
export function dialog(title, fields, label, send, style = "primary") {
  const sendAndClose = async (...request) => {
    await send(...request);
    element.close();
  };
  const buttons = [h(`button.${style}`, {}, label), h("button", { type: "button", onclick: () => element.close() }, "Close")];
  const element = h("dialog", { "aria-label": title }, h("h2", {}, title), form(sendAndClose, fields, buttons));
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => (element.onclose = () => resolve(element.remove())));
}

export const confirmed = (title, text, label, run) => dialog(title, h("p", {}, text), label, run, "danger");

function refusal({ message, problems }) {
  if (!problems) return notice("bad", message);
  const rows = problems.slice(0, PROBLEMS_SHOWN).map((each) => [each.line ?? each.job, each.column, each.message]);
  const summary = notice("bad", `Nothing was stored. The file has ${plural(problems.length, "problem")}.`);
  return h("", {}, summary, table(["Line", "Column", "Problem"], rows));
}
