// What can be done to a batch as a whole.

import { call, get, getIfThere, linkTo, Refusal } from "../api.js";
import { field, input, modelChoices, number, row, select } from "../controls.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { confirmed, dialog, valuesOf } from "../forms.js";
import { action, download, downloadReply, toast } from "../parts.js";
import { batchPreview } from "../previews.js";
import { changeDialog } from "./changes.js";
import { filmDialog } from "./film_panel.js";
import { choicesOf, sheetBody, sheetFields } from "./sheet_fields.js";

export function batchActions(view, batch) {
  const { id, name, status, counts, take_counts, completed_at, film_status } = batch;
  const path = `batches/${id}`;
  const steer = (verb, params) => () => call("POST", `${path}/${verb}`, { params });
  const has = (ending) => counts[ending] + take_counts[ending] > 0 || film_status === ending;
  const remove = async () => {
    await call("DELETE", path);
    location.hash = "/batches";
  };
  const cancel = () =>
    confirmed(
      "Cancel this batch?",
      "Its unfinished jobs stop. What is rendered is kept.",
      "Cancel batch",
      steer("cancel"),
    );
  const warning = "All its takes, its films and their videos are removed for good.";
  const isPaused = status === "paused";
  return [
    !completed_at &&
      action(view, isPaused ? "Resume" : "Pause", steer(isPaused ? "resume" : "pause"), { key: "pause" }),
    has("failed") && action(view, "Retry failed", steer("retry")),
    counts.cancelled > 0 && action(view, "Retry all unfinished", steer("retry", { cancelled: true })),
    action(view, "Change", () => changeDialog("Change the batch", path, { name })),
    action(view, "Manifest", () => downloadReply(`${name ?? id}-manifest.csv`, `${path}/manifest`)),
    !completed_at && action(view, "Cancel", cancel, { style: "danger" }),
    completed_at &&
      action(view, "Delete", () => confirmed("Delete this batch?", warning, "Delete", remove), { style: "quiet" }),
  ];
}

/** Returns the buttons that lead from drafts to a film, in that order. */
export function filmSteps(view, batch) {
  const saveAll = async () => download(await linkTo(`batches/${batch.id}`));
  return [
    action(view, "Upload edited sheet", () => editDialog(batch)),
    action(view, "Redo as finals", () => finalsDialog(batch)),
    action(view, "Make film", () => filmDialog(batch), {
      style: (!batch.film_id || batch.film_out_of_date) && "primary",
    }),
    batch.counts.completed > 0 && action(view, "Download all", saveAll),
  ];
}

/** Shows a dialog for new takes. `requestFor(data)` gives the `set` and the `shots` of the redo. */
export function redoDialog(title, batchId, { fields, requestFor, label = "Render" }) {
  const redo = (data, more, headers) =>
    call("POST", `batches/${batchId}/redo`, { body: { ...requestFor(data), ...more }, headers });
  const preview = async (data) => batchPreview(await redo(data, { dry_run: true }));
  return dialog(title, { fields, label, preview, send: (data, headers) => redo(data, {}, headers) });
}

export function redoOutOfDate({ id, out_of_date_shots: shots }) {
  const fields = h("p", {}, "Each of these shots gets a new take, which goes on from the take that is picked now.");
  return redoDialog("Bring up to date", id, { fields, requestFor: () => ({ shots }) });
}

async function finalsDialog(batch) {
  const [{ data: models }, { data: jobs }] = await Promise.all([
    get("models"),
    get("videos", { batch_id: batch.id, limit: 100 }),
  ]);
  const model = models.find(({ id }) => jobs.length && jobs.every((job) => job.model === id));
  const fullSteps = model && !model.distilled ? model.num_inference_steps : "";
  const steps = number("num_inference_steps", { value: fullSteps, placeholder: "as now" });
  const oninput = ({ target }) =>
    Object.assign(
      steps,
      target.value ? { value: "", placeholder: "the model's" } : { value: fullSteps, placeholder: "as now" },
    );
  const fields = [
    h(
      "p.muted",
      {},
      "Each picked take is rendered again on its seed, and the new take fills the shot. No take is lost.",
    ),
    row(field(steps), field(input("size", { placeholder: "as now" }))),
    field(select("model", [["", "As now"], ...modelChoices(models)], { oninput })),
    field(input("shots", { placeholder: "all" }), { hint: "Their numbers, such as 1, 4-6." }),
  ];
  const requestFor = (data) => ({
    set: valuesOf(data, "num_inference_steps", "size", "model"),
    shots: positionsIn(data.get("shots"), batch.total),
  });
  return redoDialog("Redo as finals", batch.id, { fields, requestFor, label: "Render finals" });
}

function positionsIn(text, total) {
  const ranges = text
    ?.normalize("NFKC")
    .replace(/\s*[-–]\s*/g, "-")
    .match(/[^\s,;]+/g);
  return ranges?.flatMap((range) => {
    const [, first, last = first] = range.match(/^(\d+)(?:-(\d+))?$/) ?? [];
    if (!(+first >= 1 && +first <= +last && +last <= total)) {
      throw new Refusal(400, {
        param: "shots",
        message: `\`shots\` must be numbers or ranges from 1 to ${total}. Got ${range}.`,
      });
    }
    return Array.from({ length: last - first + 1 }, (_, index) => +first + index);
  });
}

async function editDialog({ id, name, metadata, storyboard, schedule_id }) {
  const schedule = schedule_id && (await getIfThere(`schedules/${schedule_id}`));
  const chosen = { ...(metadata.sheet_form ?? { ...schedule, ...schedule?.defaults }), storyboard };
  const put = async (data, more) =>
    call("PUT", `batches/${id}`, {
      body: await sheetBody(data, { ...(name && { name }), storyboard: data.has("storyboard"), ...more }),
    });
  const send = async (data) => {
    const { renewed_shots } = await put(data);
    await call("PATCH", `batches/${id}`, { body: { metadata: { ...metadata, sheet_form: choicesOf(data) } } });
    toast(`The batch follows the sheet, with ${plural(renewed_shots.length, "shot")} to render.`, "good");
  };
  const hint =
    "Only the rows that have changed render, and those that continue them. Keep the settings below as they were at first.";
  return dialog("Upload edited sheet", {
    fields: sheetFields((await get("models")).data, chosen, { hint }),
    label: "Update batch",
    preview: async (data) => batchPreview(await put(data, { dry_run: true })),
    send,
  });
}
