import { call, get } from "../api.js";
import { field, input } from "../controls.js";
import { h } from "../dom.js";
import { draftOf } from "../drafts.js";
import { form, valuesOf } from "../forms.js";
import { batchPreview } from "../previews.js";
import { showNew } from "./new_frame.js";
import { choicesOf, sheetBody, sheetFields } from "./sheet_fields.js";
import { nameOfSheet } from "./shot_files.js";

export async function newBatchPage(view) {
  showNew(view, "Batch", await draftOf(view, batchForm));
}

async function batchForm(leaveFor) {
  const send = async (data, headers) => {
    const batch = await call("POST", "batches", { body: await sheetBody(data, valuesOf(data, "name")), headers });
    // The batch remembers the choices, so that they override an edited file as they did this one.
    const body = { name: batch.name ?? nameOfSheet(data), metadata: { sheet_form: choicesOf(data) } };
    await call("PATCH", `batches/${batch.id}`, { body });
    leaveFor(`/batches/${batch.id}`);
  };
  return form({
    fields: [
      sheetFields((await get("models")).data),
      field(input("name", { maxlength: 200, placeholder: "the file's own" })),
    ],
    buttons: h("button.primary", {}, "Submit batch"),
    preview: async (data) =>
      batchPreview(await call("POST", "batches", { body: await sheetBody(data, { dry_run: true }) })),
    send,
  });
}
