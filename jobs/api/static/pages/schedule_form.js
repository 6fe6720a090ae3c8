// The form for a new schedule, or for one that exists.

import { call, get } from "../api.js";
import { announceChange, checkbox, field, input, offer, row, select } from "../controls.js";
import { h } from "../dom.js";
import { draftOf } from "../drafts.js";
import { dateTime, dotted, plural } from "../format.js";
import { form, valuesOf } from "../forms.js";
import { inWords, labelOf } from "../labels.js";
import { heading } from "../parts.js";
import { batchPreview } from "../previews.js";
import { showNew } from "./new_frame.js";
import { sheetBody, sheetFields } from "./sheet_fields.js";
import { nameOfSheet } from "./shot_files.js";

const PRESETS = [
  ["0 18 * * 1-5", "Weekday evenings"],
  ["0 2 * * *", "Every night"],
  ["0 6 * * 6", "Saturday mornings"],
  ["0 * * * *", "Every hour"],
  ["", "Other times"],
];

export async function scheduleFormPage(view) {
  const make = async (leaveFor) => {
    const [models, old] = await Promise.all([get("models"), view.id && get(`schedules/${view.id}`)]);
    return scheduleForm(models.data, old, leaveFor);
  };
  if (!view.id) return showNew(view, "Schedule", await draftOf(view, make));
  // An abandoned edit is not kept, because it would look as if it had been saved.
  const element = await make((hash) => Object.assign(location, { hash }));
  view.root.append(h(".narrow", {}, heading("Edit the schedule"), h(".panel", {}, element)));
}

function scheduleForm(models, old, leaveFor) {
  const [file, ...settings] = sheetFields(models, {}, old ? { isRequired: false, hint: hintFor(old) } : {});
  const offerSettings = () => {
    for (const each of settings) offer(each, !old || file.querySelector("input").files.length > 0);
  };
  file.addEventListener("input", offerSettings);
  offerSettings();
  const fields = [
    field(input("name", { maxlength: 200, value: old?.name, required: Boolean(old), placeholder: "the file's name" })),
    timeFields(old ?? { cron: PRESETS[0][0], timezone: Intl.DateTimeFormat().resolvedOptions().timeZone }),
    h(
      ".checks",
      {},
      checkbox("catch_up", "Make up for a run that was missed", { checked: old?.catch_up === "once" }),
      checkbox("overlap", "Run even while the last run is unfinished", { checked: old?.overlap === "allow" }),
    ),
    file,
    settings,
  ];
  const send = async (data) => {
    const own = {
      ...valuesOf(data, "cron", "timezone"),
      name: data.get("name") ?? (old?.name || nameOfSheet(data)),
      catch_up: data.has("catch_up") ? "once" : "skip",
      overlap: data.has("overlap") ? "allow" : "skip",
    };
    const changed = Object.fromEntries(Object.entries(own).filter(([name, value]) => value !== old?.[name]));
    const body = data.has("file")
      ? await sheetBody(data, { ...changed, ...(old?.webhook_url && { webhook_url: old.webhook_url }) })
      : changed;
    const schedule = await (old
      ? call("PATCH", `schedules/${old.id}`, { body, params: { revision: old.revision } })
      : call("POST", "schedules", { body }));
    leaveFor(`/schedules/${schedule.id}`);
  };
  const preview = async (data) =>
    data.has("file")
      ? batchPreview(await call("POST", "batches", { body: await sheetBody(data, { dry_run: true }) }))
      : null;
  return form({ fields, buttons: h("button.primary", {}, old ? "Save" : "Create schedule"), preview, send });
}

/** The old settings are not filled in, because they may be the old file's own, and would override the new file's. */
function hintFor(old) {
  const now = dotted(old.defaults.model, settingsOf(old));
  return `Choose one only to replace the shots, with their files and all their settings.${now && ` These are now: ${now}.`}`;
}

export function settingsOf({ defaults: { num_inference_steps: steps, size }, sweep, takes, storyboard, film }) {
  return dotted(
    takes && plural(takes, "take"),
    steps && `${steps} steps`,
    size,
    ...Object.entries(sweep).map(([name, values]) => `${plural(values.length, "value")} of “${labelOf(name)}”`),
    storyboard && "a storyboard",
    film && "a film",
  );
}

function timeFields(times) {
  const presetFor = (text) => PRESETS.find(([each]) => each === text.trim())?.[0] ?? "";
  const takePreset = () => {
    if (!preset.value) return;
    cron.value = preset.value;
    announceChange(cron);
  };
  const matchPreset = () => Object.assign(preset, { value: presetFor(cron.value) });
  const preset = select("preset", PRESETS, { value: presetFor(times.cron), oninput: takePreset });
  const cron = input("cron", { required: true, value: times.cron, oninput: matchPreset });
  const zones = [...new Set([times.timezone, "UTC", ...Intl.supportedValuesOf("timeZone")])].toSorted();
  const zone = select(
    "timezone",
    zones.map((name) => [name, name.replaceAll("_", " ")]),
    { value: times.timezone },
  );
  const said = h("p.times", { role: "status" });
  let version = 0;

  async function sayTimes() {
    const own = ++version;
    const text = await get("schedules/times", { cron: cron.value.trim() || " ", timezone: zone.value }).then(
      ({ cron_in_words, next_runs: [next] }) => `${cron_in_words}. The next run is at ${dateTime(next)} in your time.`,
      (error) => inWords(error.message),
    );
    if (own === version) said.textContent = text;
  }

  sayTimes();
  const hint = "Minute, hour, day, month, weekday";
  return h(
    ".fields",
    { oninput: sayTimes },
    row(field(preset, { label: "When" }), field(cron, { hint }), field(zone)),
    said,
  );
}
