// The forms that submit a video, a batch and a schedule.

import { call, get } from "../api.js";
import { h, update } from "../dom.js";
import { dotted, duration, plural } from "../format.js";
import { field, form, input, select } from "../forms.js";
import { heading, notice, table } from "../parts.js";

const KINDS = { new: "Video", "new/batch": "Batch", "new/schedule": "Schedule" };
const PREVIEWED = 10;

export async function newVideoPage(view) {
  const { chooser, onChoice } = await modelChooser();
  const number = (name) => input(name, { inputmode: "decimal" });
  const [seconds, size, steps, guidance] = [number("seconds"), input("size"), number("num_inference_steps"), number("guidance_scale")];
  const lora = h("");
  onChoice((model) => {
    seconds.placeholder = model.seconds;
    size.placeholder = model.size;
    steps.placeholder = model.num_inference_steps;
    guidance.placeholder = model.guidance_scale;
    const choices = [["", "None"], ...model.loras.map(({ name }) => [name, name])];
    lora.replaceChildren(model.loras.length ? field("LoRA", select("lora", choices)) : "");
  });
  const priorities = ["low", "normal", "high"].map((name) => [name, name]);
  const fields = [
    field("Prompt", h("textarea", { name: "prompt", rows: 4, required: true, placeholder: "What the video shows" })),
    chooser,
    h(".row", {}, field("Seconds", seconds), field("Size", size), field("Seed", input("seed", { placeholder: "random" }))),
    field("Start from", input("input_reference", { type: "file", accept: "image/*,video/*,.heic,.mkv" }), "Optional: an image, or a video to continue."),
    h(
      "details",
      {},
      h("summary", {}, "More"),
      h(".row", {}, field("Steps", steps), field("Guidance", guidance), field("Priority", select("priority", priorities, "normal"))),
      field("Negative prompt", input("negative_prompt", { placeholder: "the model's own" })),
      field("Name", input("name"), "For the list, and the saved file."),
      lora,
    ),
  ];
  const send = async (data, headers) => {
    // Leave out an empty negative prompt, because sending it would turn off the model's default one.
    if (!data.get("negative_prompt")) data.delete("negative_prompt");
    location.hash = `/jobs/${(await call("POST", "videos", { body: data, headers })).id}`;
  };
  show(view, form(send, fields, h("button.primary", {}, "Render")));
}

export async function newBatchPage(view) {
  const send = async (data, headers, button) => {
    const body = withDefaults(data);
    body.set("dry_run", button === "preview");
    const batch = await call("POST", "batches", { body, headers });
    if (button === "preview") return preview(batch);
    location.hash = `/batches/${batch.id}`;
  };
  const buttons = [h("button.primary", {}, "Submit batch"), h("button", { value: "preview" }, "Preview")];
  show(view, form(send, await fileFields(), buttons));
}

export async function newSchedulePage(view) {
  const send = async (data) => {
    location.hash = `/schedules/${(await call("POST", "schedules", { body: withDefaults(data) })).id}`;
  };
  const when = h(
    ".row",
    {},
    field("When", input("cron", { required: true, value: "0 18 * * 1-5" }), "Minute, hour, day, month, weekday"),
    field("Time zone", input("timezone", { value: Intl.DateTimeFormat().resolvedOptions().timeZone })),
  );
  show(view, form(send, [await fileFields(), when], h("button.primary", {}, "Create schedule")));
}

function show(view, element) {
  const tab = ([path, text]) => h("a", { href: `#/${path}`, "aria-current": path === view.path && "true" }, text);
  const tabs = h("nav.tabs", { "aria-label": "What to submit" }, Object.entries(KINDS).map(tab));
  view.root.append(h(".narrow", {}, heading(`New ${KINDS[view.path].toLowerCase()}`), tabs, h(".panel", {}, element)));
}

async function modelChooser(label = "Model") {
  const models = (await get("models")).data;
  const first = models.find((model) => model.default) ?? models.findLast((model) => model.workers) ?? models[0];
  const menu = select("model", models.map(({ id, workers }) => [id, workers ? id : `${id} (no worker)`]), first.id);
  const about = h("span");
  const onChoice = (listener) => {
    const tell = () => listener(models.find(({ id }) => id === menu.value));
    menu.addEventListener("change", tell);
    tell();
  };
  onChoice(({ description, workers }) => update(about, description, !workers && " No worker serves it now, so its jobs will wait."));
  return { chooser: field(label, menu, about), onChoice };
}

async function fileFields() {
  const hint = "A workbook or CSV with a “prompt” column, JSON, JSON Lines, or a prompt a line. Rows that name images on your disk need the command: longtake submit.";
  return [
    field("File of jobs", input("file", { type: "file", required: true }), hint),
    (await modelChooser("Model, for rows that name none")).chooser,
    field("Name", input("name", { placeholder: "the file's name" })),
  ];
}

function withDefaults(data) {
  data.set("defaults", JSON.stringify({ model: data.get("model") }));
  data.delete("model");
  if (!data.get("name")) data.set("name", data.get("file").name.replace(/\.\w+$/, "").slice(0, 200));
  return data;
}

function preview({ total, seconds, gpu_hours, warnings, jobs }) {
  const work = gpu_hours != null && `about ${duration(gpu_hours * 3600)} of device time`;
  const rows = jobs.slice(0, PREVIEWED).map((job) => [job.prompt.slice(0, 200), job.model, duration(+job.seconds)]);
  return h(
    "",
    {},
    notice("good", dotted(plural(total, "job"), `${duration(seconds)} of video`, work)),
    warnings.map((text) => notice("busy", text)),
    table(["Prompt", "Model", "Length"], rows),
  );
}
