// Shows in a form why the server refused it, in the words of the form's labels.

import { h } from "./dom.js";
import { plural } from "./format.js";
import { inWords } from "./labels.js";
import { notice, table } from "./parts.js";

const PROBLEMS_AT_FIRST = 100;
const CONTROLS = "input:not([type=hidden]), select, textarea";
// A refusal may name one of these API fields, which a form sets through a field of another name.
const SET_THROUGH = {
  width: "size",
  height: "size",
  num_frames: "seconds",
  lora: "loras",
  jobs: "file",
  captions: "file",
};

/** Puts the message beside its field, or else into `result`, and brings it into view. */
export function showRefusal(form, result, refusal) {
  const error = blameOnField(form, refusal);
  const field = !error.problems && fieldFor(form, error.param);
  result.replaceChildren(field ? "" : refusalNote(form, error));
  if (!field) return result.scrollIntoView({ block: error.problems ? "start" : "center" });
  const entries = field.querySelectorAll(".entry");
  const place = entries[error.entry - 1] ?? field;
  const message = h("p.refusal", { id: "refusal", role: "alert" }, messageOf(form, error));
  place.append(message);
  field.closest("details")?.setAttribute("open", "");
  // If we do not know which entry of a list is at fault, we mark none.
  const controls = place === field && entries.length ? [] : [...place.querySelectorAll(CONTROLS)];
  for (const control of place === field ? controls.slice(0, 1) : controls) {
    control.ariaInvalid = "true";
    control.setAttribute("aria-errormessage", message.id);
  }
  controls[0]?.focus({ preventScroll: true });
  message.scrollIntoView({ block: "center" });
}

export function clearRefusal(within) {
  within.querySelector(".refusal")?.remove();
  for (const control of within.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-errormessage");
  }
}

/** A bad default is refused once for each row of the sheet, although the fault lies in one field of the form. */
function blameOnField(form, error) {
  const { badDefault: param, problems } = error;
  const isFilledIn = param && fieldFor(form, param)?.querySelector(CONTROLS)?.value;
  return isFilledIn ? { param, message: problems[0].message } : error;
}

export function refusalNote(form, refusal) {
  const error = blameOnField(form, refusal);
  return error.problems ? problemList(error.problems, PROBLEMS_AT_FIRST) : notice("bad", messageOf(form, error));
}

function problemList(problems, limit) {
  const rows = problems.slice(0, limit).map((each) => [each.line ?? each.job, each.column, inWords(each.message)]);
  const isCut = problems.length > limit;
  const summary = `Nothing was stored. There ${problems.length === 1 ? "is" : "are"} ${plural(problems.length, "problem")}`;
  const onclick = () => element.replaceWith(problemList(problems, Infinity));
  const element = h(
    "",
    {},
    notice("bad", summary, isCut && `, and these are the first ${limit}`, "."),
    isCut && h("button.small", { type: "button", onclick }, "Show all"),
    table([problems[0].line ? "Line" : "Shot", "Column", "Problem"], rows),
  );
  return element;
}

function fieldFor(form, param) {
  const fields = [...form.querySelectorAll("[data-param]")].filter((each) => !each.closest("[hidden]"));
  const named = (name) => fields.find((each) => each.dataset.param === name);
  return named(param) ?? named(SET_THROUGH[param]);
}

function messageOf(form, { message }) {
  return inWords(message, (name) => fieldFor(form, name)?.dataset.label);
}
