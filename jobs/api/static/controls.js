// The controls of a form, each with its label.

import { h } from "./dom.js";
import { labelOf } from "./labels.js";

let lastId = 0;

export const input = (name, attributes = {}) => h("input", { name, autocomplete: "off", ...attributes });

/** This is a field for text, because one of the type "number" may drop a typed comma, and so read 0,25 as 25. */
export const number = (name, attributes = {}) =>
  input(name, { inputmode: "decimal", "data-number": true, ...attributes });

export const SECONDS = { pattern: " *\\d*[.,]?\\d+ *", title: "A number of seconds, such as 2.5" };

export const textarea = (name, attributes = {}) => h("textarea", { name, rows: 3, ...attributes });

/** `choices` has pairs of a value and its text. */
export function select(name, choices, attributes = {}) {
  const options = choices.map(([value, text]) => h("option", { value }, text));
  return h("select", { name, ...attributes }, options);
}

/** A refusal that names the control appears within this element. */
export function field(control, { label = labelOf(control.name), hint, beside } = {}) {
  const id = `field-${++lastId}`;
  control.id = id;
  if (hint) control.setAttribute("aria-describedby", `${id}-hint`);
  return h(
    ".field",
    { "data-param": control.name, "data-label": label },
    h("label", { for: id }, label),
    beside ? h(".beside", {}, control, beside) : control,
    hint && h("small.muted", { id: `${id}-hint` }, hint),
  );
}

/** Shows a secret, with a button that copies it. */
export function secretField(name, value, options) {
  const control = input(name, { readonly: true, value, onfocus: () => control.select() });
  const onclick = () => {
    control.select();
    // The newer way to the clipboard needs HTTPS, which a server in a private network often lacks.
    copy.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl-C";
  };
  const copy = h("button", { type: "button", onclick }, "Copy");
  return field(control, { ...options, beside: copy });
}

export const row = (...fields) => h(".row", {}, fields);

export function checkbox(name, label, attributes = {}) {
  return h("label.check", {}, input(name, { type: "checkbox", ...attributes }), h("span", {}, label));
}

/** Makes a field for a file. `kept` has the ids of inputs of an earlier job, which stand in until a file is chosen. */
export function fileField(name, { label, hint, kept = [], keepLabel = "Keep the earlier job's", ...attributes } = {}) {
  const keepers = kept.map((value, index) =>
    checkbox(name, `${keepLabel}${kept.length > 1 ? ` image ${index + 1}` : ""}`, { value, checked: true }),
  );
  const oninput = () => {
    remove.hidden = !chooser.files.length;
    if (chooser.files.length && !chooser.multiple) for (const keeper of keepers) keeper.control.checked = false;
  };
  const clear = () => {
    chooser.value = "";
    announceChange(chooser);
    chooser.focus();
  };
  // The browser would ignore the same file being chosen again after it was edited, so the choice is put aside meanwhile.
  let aside;
  const onclick = () => {
    aside = new DataTransfer();
    for (const file of chooser.files) aside.items.add(file);
    chooser.value = "";
  };
  const oncancel = () => Object.assign(chooser, { files: aside.files });
  const chooser = input(name, { type: "file", oninput, onclick, oncancel, ...attributes });
  const remove = h("button.small", { type: "button", hidden: true, onclick: clear }, "Remove");
  const element = field(chooser, { label, hint, beside: remove });
  element.append(...keepers);
  return element;
}

export function group(name, label, ...content) {
  return h("fieldset.field", { "data-param": name, "data-label": label }, h("legend", {}, label), content);
}

/** Makes a list to which the user adds entries. `makeEntry` gives the fields for one of `values`, or for `{}`. */
export function entryList(name, { noun, hint, values = [], makeEntry }) {
  const entry = (value) => {
    const onclick = () => {
      element.remove();
      add.focus();
      announceChange(list);
    };
    const remove = h("button.small", { type: "button", onclick, "aria-label": `Remove this ${noun}` }, "Remove");
    const element = h("li.entry", {}, makeEntry(value), remove);
    return element;
  };
  const onclick = () => {
    list.append(entry({}));
    list.lastChild.querySelector("input").focus();
    announceChange(list);
  };
  const list = h("ol.entries", {}, values.map(entry));
  const add = h("button.small.repeats", { type: "button", onclick }, `Add a ${noun}`);
  return group(name, labelOf(name), hint && h("small.muted", {}, hint), list, h("", {}, add));
}

/** Shows or hides a field. A hidden one keeps its value, but is neither checked nor sent. */
export function offer(element, isOffered) {
  element.hidden = !isOffered;
  const controls = element.matches("fieldset") ? [element] : element.querySelectorAll("input, select, textarea");
  for (const control of controls) control.disabled = !isOffered;
}

export function announceChange(control) {
  control.dispatchEvent(new Event("input", { bubbles: true }));
}

export const priorityChoices = ["low", "normal", "high"].map((name) => [name, labelOf(name)]);

export const forVideo = (models) => models.filter(({ capabilities }) => capabilities.includes("timeline"));

export const forStills = (models) => models.filter(({ capabilities }) => capabilities.includes("still"));

export const modelChoices = (models) => models.map(({ id, workers }) => [id, workers ? id : `${id} (no worker)`]);
