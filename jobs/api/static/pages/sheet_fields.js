// The fields for a shot list, which a new batch, an edited one and a schedule share.

import { checkbox, field, fileField, forVideo, input, modelChoices, number, row, select } from "../controls.js";
import { h } from "../dom.js";
import { valuesOf } from "../forms.js";
import { idOf } from "../uploads.js";
import { shotFilesOf } from "./shot_files.js";
import { stillFields, stillsOf } from "./still_fields.js";

export const DEFAULTS = ["model", "num_inference_steps", "size"];
const SHEET_HINT =
  "A workbook or CSV with a “prompt” column, JSON, or a text with one prompt on each line. " +
  "Or choose pictures, with each one's prompt in a .txt file of the same name.";

export function sheetFields(models, chosen = {}, { isRequired = true, hint = SHEET_HINT } = {}) {
  const choices = [["", "The file's own, or else the default"], ...modelChoices(forVideo(models))];
  const own = (name) => ({ value: chosen[name], placeholder: "the model's" });
  return [
    fileField("file", { label: "Shot list", multiple: true, required: isRequired, hint }),
    fileField("attachments", { multiple: true, hint: "Choose all its stills, clips and voices, if it has any." }),
    field(select("model", choices, { value: chosen.model ?? "" }), {
      hint: "A row's own model, steps, size and takes come first.",
    }),
    row(
      field(number("takes", { value: chosen.takes, placeholder: "1" }), { label: "Takes of each shot" }),
      field(number("num_inference_steps", own("num_inference_steps")), { hint: "Few steps make quick drafts." }),
      field(input("size", own("size"))),
    ),
    h(
      ".checks",
      {},
      checkbox("paragraphs", "In a text, each paragraph is one prompt", { checked: Boolean(chosen.paragraphs) }),
      checkbox(
        "storyboard",
        "Storyboard: each shot goes from its row's image, or a still of its prompt, to the next row's",
        {
          checked: Boolean(chosen.storyboard),
        },
      ),
      checkbox("film", "Make the film as soon as the shots are done", { checked: Boolean(chosen.film) }),
    ),
    fileField("soundtrack", { accept: "audio/*,video/*", hint: "Music for the film, which is then made too." }),
    stillFields(models, chosen),
  ];
}

/** Returns what was chosen beside the files, in the form that `sheetFields` takes. */
export const choicesOf = (data) => valuesOf(data, ...DEFAULTS, "takes", "paragraphs", "storyboard", "film");

/** Returns the body for the API. What is left empty is not sent, so that the file's own settings hold. */
export async function sheetBody(data, more = {}) {
  const soundtrack = await idOf(data.get("soundtrack"), "soundtrack");
  const fields = {
    ...valuesOf(data, "takes"),
    ...(await shotFilesOf(data)),
    ...(await stillsOf(data)),
    defaults: JSON.stringify(valuesOf(data, ...DEFAULTS)),
    ...(data.has("paragraphs") && { paragraphs: true }),
    ...(data.has("storyboard") && { storyboard: true }),
    ...((data.has("film") || soundtrack) && { film: JSON.stringify(soundtrack ? { soundtrack } : {}) }),
    ...more,
  };
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  return body;
}
