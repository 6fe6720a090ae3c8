import { get, submitJob } from "../api.js";
import { field, fileField, forStills, input, modelChoices, number, row, select, textarea } from "../controls.js";
import { h } from "../dom.js";
import { draftOf } from "../drafts.js";
import { form, valuesOf } from "../forms.js";
import { idsOf } from "../uploads.js";
import { showNew } from "./new_frame.js";

/** With an id, the form starts as the request that made that still. */
export async function newStillPage(view) {
  const make = async (leaveFor) => {
    const [{ data }, earlier] = await Promise.all([get("models"), view.id ? get(`videos/${view.id}/request`) : {}]);
    const models = forStills(data);
    const model = earlier.model ?? (models.findLast((each) => each.workers) ?? models.at(-1)).id;
    const fields = [
      field(
        textarea("prompt", { rows: 4, required: true, placeholder: "What the picture shows", value: earlier.prompt }),
      ),
      field(select("model", modelChoices(models), { value: model })),
      row(
        field(input("size", { value: earlier.size, placeholder: "the model's" })),
        field(number("seed", { placeholder: "random" })),
      ),
      fileField("reference_images", {
        accept: "image/*,.heic",
        multiple: true,
        kept: earlier.reference_images,
        hint: "A character or an object to keep.",
      }),
      field(input("name", { maxlength: 200 })),
    ];
    const send = async (filled, headers) => {
      const reference_images = await idsOf(filled.getAll("reference_images"), "reference_images");
      const body = { ...valuesOf(filled, "prompt", "model", "size", "seed", "name"), reference_images };
      leaveFor(`/jobs/${await submitJob("stills", body, headers)}`);
    };
    return form({ fields, buttons: h("button.primary", {}, "Render"), send });
  };
  showNew(view, "Still", await draftOf(view, make));
}
