// What can be done to a batch as a whole.

import { call, get, linkTo } from "../api.js";
import { plural } from "../format.js";
import { confirmed, dialog, valuesOf } from "../forms.js";
import { action, download, downloadReply, toast } from "../parts.js";
import { batchPreview } from "../previews.js";
import { changeDialog } from "./changes.js";
import { filmDialog, MAIN } from "./film_dialog.js";
import { historyDialog, sendChange, undoDialog } from "./history.js";
import { finalsDialog } from "./redo_dialogs.js";
import { DEFAULTS, sheetBody, sheetFields } from "./sheet_fields.js";

export function batchActions(view, batch) {
  const { id, name, status, to_retry, completed_at, revision } = batch;
  const path = `batches/${id}`;
  const steer = (verb, params) => () => call("POST", `${path}/${verb}`, { params });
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
      !batch.stills_only &&
      action(view, isPaused ? "Resume" : "Pause", steer(isPaused ? "resume" : "pause"), { key: "pause" }),
    to_retry.failed > 0 && action(view, "Retry failed", steer("retry")),
    to_retry.cancelled > 0 && action(view, "Retry all unfinished", steer("retry", { cancelled: true })),
    revision > 1 && action(view, "Undo", () => undoDialog(batch)),
    revision > 1 && action(view, "History", () => historyDialog(view, batch)),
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
    action(view, "Make film", () => filmDialog(batch, MAIN), {
      style: (!batch.film_id || batch.film_out_of_date) && "primary",
    }),
    batch.film_id && action(view, "Make another version", () => filmDialog(batch)),
    batch.counts.completed > 0 && action(view, "Download all", saveAll),
  ];
}

async function editDialog({ id, name, metadata, storyboard }) {
  const [{ data: models }, kept] = await Promise.all([get("models"), get(`batches/${id}/shots`)]);
  const lastTime = metadata.sheet_form ?? {};
  const shown = {
    ...lastTime,
    model: null,
    num_inference_steps: null,
    size: null,
    ...kept.defaults,
    takes: kept.takes,
    ...Object.fromEntries(["cast", "still_model", "still_takes", "chain_stills"].map((name) => [name, kept[name]])),
  };
  // What the form only shows is not sent, because it may be the file's own, and would override the edited file's.
  const choices = (data) => {
    const isChosen = (name) => name in lastTime || (data.get(name) ?? "") !== String(shown[name] ?? "");
    return Object.fromEntries([...DEFAULTS, "takes"].filter(isChosen).map((name) => [name, data.get(name)]));
  };
  const put = async (data, more, params) => {
    const { takes, ...defaults } = choices(data);
    const own = { defaults: JSON.stringify(defaults), takes: takes === null ? 1 : (takes ?? "") };
    // A switch that is off is sent too, and so is an empty cast, or the batch would keep its own.
    const switches = { storyboard: data.has("storyboard"), chain_stills: data.has("chain_stills") };
    const noCast = !data.has("cast_name") && Object.keys(kept.cast).length > 0 && { cast: "{}" };
    const body = await sheetBody(data, { ...(name && { name }), ...switches, ...noCast, ...own, ...more });
    return call("PUT", `batches/${id}`, { body, params });
  };
  const send = (data) =>
    sendChange(put.bind(null, data), "Update anyway", async ({ renewed_shots }) => {
      const chosen = Object.entries({ ...valuesOf(data, "paragraphs", "film"), ...choices(data) });
      const sheet_form = Object.fromEntries(chosen.filter(([, value]) => value));
      await call("PATCH", `batches/${id}`, { body: { metadata: { ...metadata, sheet_form } } });
      toast(`The batch follows the sheet, with ${plural(renewed_shots.length, "shot")} to render.`, "good");
    });
  const hint = "Only the rows that have changed render, and those that continue them.";
  return dialog("Upload edited sheet", {
    fields: sheetFields(models, { ...shown, storyboard }, { hint }),
    label: "Update batch",
    preview: async (data) => batchPreview(await put(data, { dry_run: true })),
    send,
  });
}
