// The dialogs that give a batch's shots new takes.

import { call, get, Refusal } from "../api.js";
import { field, forVideo, input, modelChoices, number, row, select } from "../controls.js";
import { h } from "../dom.js";
import { dotted } from "../format.js";
import { dialog, valuesOf } from "../forms.js";
import { labelOf } from "../labels.js";
import { batchPreview } from "../previews.js";

/**
 * Shows a dialog for new takes. `requestFor(data)` gives the `set` and the `shots` of the redo. A redo that names
 * shots by position gives the `revision` that it has them from.
 */
export function redoDialog(title, batchId, { fields, requestFor, label = "Render", revision }) {
  const redo = (data, more, headers) =>
    call("POST", `batches/${batchId}/redo`, { body: { ...requestFor(data), ...more }, headers, params: { revision } });
  const preview = async (data) => batchPreview(await redo(data, { dry_run: true }));
  return dialog(title, { fields, label, preview, send: (data, headers) => redo(data, {}, headers) });
}

export function redoOutOfDate({ id, revision }, shots) {
  const fields = h("p", {}, "Each of them gets a new take, which goes on from the take that is picked now.");
  return redoDialog("Bring up to date", id, { fields, requestFor: () => ({ shots }), revision });
}

export function redoDrafts({ id, finals }) {
  const settings = Object.entries(finals).map(([name, value]) => `${labelOf(name)}: ${JSON.stringify(value)}`);
  const text = "Each draft is rendered again on its seed, with the settings of the finals.";
  const fields = [h("p", {}, text), h("p.muted", {}, dotted(...settings).replaceAll('"', ""))];
  return redoDialog("Render as finals", id, { fields, requestFor: () => ({ finals: true }) });
}

export async function finalsDialog(batch) {
  const [{ data: models }, { data: jobs }, { data: shots }] = await Promise.all([
    get("models"),
    get("videos", { batch_id: batch.id, limit: 100 }),
    get(`batches/${batch.id}/shots`),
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
    field(select("model", [["", "As now"], ...modelChoices(forVideo(models))], { oninput })),
    field(input("shots", { placeholder: "all" }), { hint: "Their names or positions, such as chase, #4-#6." }),
  ];
  const requestFor = (data) => ({
    set: valuesOf(data, "num_inference_steps", "size", "model"),
    shots: idsIn(data.get("shots"), shots),
  });
  return redoDialog("Redo as finals", batch.id, { fields, requestFor, label: "Render finals" });
}

/** Takes words such as `chase, 4-6`. A word is a name if any shot has it, and `#3` is always a position. */
function idsIn(text, allShots) {
  const shots = allShots.filter(({ position }) => position);
  const find = (word) => {
    const named = /^#\d+$/.test(word) ? [] : allShots.filter(({ name }) => name === word);
    const found = named.length ? named : shots.filter(({ position }) => word.replace(/^#/, "") === String(position));
    const inSheet = found.filter(({ position }) => position);
    return inSheet.length === 1 ? inSheet[0] : null;
  };
  const shotsOf = (word) => {
    if (find(word)) return [find(word)];
    const range = word.normalize("NFKC").replace(/\s*[-–]\s*/g, "-");
    if (/\s/.test(range)) return range.split(/\s+/).flatMap(shotsOf);
    const [first, last = first, ...rest] = range.split("-").map(find);
    if (first && last && first.position <= last.position && !rest.length) {
      return shots.slice(first.position - 1, last.position);
    }
    const message = `\`shots\` must be names, or positions from #1 to #${shots.length}, or ranges of them. Got ${word}.`;
    throw new Refusal(400, { param: "shots", message });
  };
  const words = text?.split(/[,;，；]/).map((word) => word.trim());
  return words?.filter(Boolean).flatMap((word) => shotsOf(word).map(({ id }) => id));
}
