// The fields of the form for a video, of which it offers only those that the chosen model takes.

import {
  announceChange,
  checkbox,
  entryList,
  field,
  fileField,
  group,
  input,
  modelChoices,
  number,
  offer,
  priorityChoices,
  row,
  SECONDS,
  select,
  textarea,
} from "../controls.js";
import { h, update } from "../dom.js";
import { valuesOf } from "../forms.js";
import { labelOf } from "../labels.js";
import { idOf, idsOf } from "../uploads.js";

const [IMAGE, VIDEO] = ["image/*,.heic", "video/*,.mkv"];
const FILES = ["input_reference", "end_image", "video_reference", "audio_reference"];
const SETTINGS = ["fps", "num_inference_steps", "guidance_scale", "guidance_scale_2", "flow_shift", "boundary_ratio"];
const TEXTS = [
  "prompt",
  "model",
  "seconds",
  "size",
  "seed",
  "negative_prompt",
  "strength",
  "priority",
  "name",
  "max_gpu_seconds",
];

/** `earlier` is the request of a job to start from, or `{}`. */
export function videoFields(models, earlier) {
  const own = (name, attributes) => number(name, { value: earlier[name], ...attributes });
  const file = (name, accept, options) => fileField(name, { accept, kept: [earlier[name] ?? []].flat(), ...options });
  const first =
    models.find(({ id }) => id === earlier.model) ??
    models.find((each) => each.default) ??
    models.findLast((each) => each.workers) ??
    models[0];
  const [about, loras] = [h("span"), h(".entries")];
  const sound = [
    ["true", "Yes"],
    ["false", "No"],
  ];
  const element = h(
    ".fields",
    { oninput: ({ target }) => fitToModel(target.name === "model") },
    field(textarea("prompt", { rows: 4, required: true, placeholder: "What the video shows", value: earlier.prompt })),
    field(select("model", modelChoices(models), { value: first.id }), { hint: about }),
    row(field(own("seconds")), field(input("size", { value: earlier.size })), seedField(earlier.seed)),
    timelineList(earlier.timeline),
    file("input_reference", `${IMAGE},${VIDEO}`, { hint: "An image, or a video to continue." }),
    file("end_image", IMAGE),
    keyframeList(earlier.keyframes),
    file("reference_images", IMAGE, { multiple: true, hint: "A character or an object to keep." }),
    field(select("generate_sound", sound, { value: String(earlier.generate_sound ?? true) })),
    file("audio_reference", `audio/*,${VIDEO}`, { hint: "The picture follows it, and the video keeps it." }),
    group("loras", labelOf("loras"), loras),
    h(
      "details",
      { open: [...SETTINGS, "negative_prompt", "video_reference", "color_anchor"].some((name) => name in earlier) },
      h("summary", {}, "More"),
      h(
        ".fields",
        {},
        row(SETTINGS.map((name) => field(own(name)))),
        field(input("negative_prompt", { value: earlier.negative_prompt, placeholder: "the model's own" })),
        earlier.negative_prompt === "" &&
          h(
            ".field",
            { "data-param": "no_negative" },
            checkbox("no_negative", "Turn the model's own negative prompt off", { checked: true }),
          ),
        file("video_reference", VIDEO, { hint: "The model renders this video anew, as the prompt says." }),
        field(own("strength"), { hint: "0 keeps the source video, and 1 changes it most." }),
        h(
          ".field",
          { "data-param": "color_anchor" },
          checkbox("color_anchor", labelOf("color_anchor"), { checked: Boolean(earlier.color_anchor) }),
        ),
        row(
          field(input("name", { maxlength: 200 })),
          field(select("priority", priorityChoices, { value: "normal" })),
          field(own("max_gpu_seconds"), { hint: "In seconds of device time" }),
        ),
      ),
    ),
  );

  function fitToModel(hasChanged) {
    const control = (name) => element.querySelector(`[name=${name}]`);
    const model = models.find(({ id }) => id === control("model").value);
    const hasFile = (name) =>
      [...element.querySelectorAll(`[name=${name}]`)].some((each) => each.files?.length || each.checked);
    // What suited the earlier job's model would ruin another's picture.
    for (const name of hasChanged && model.id !== earlier.model ? ["size", ...SETTINGS] : []) {
      if (control(name).value === String(earlier[name])) control(name).value = "";
    }
    const guidance = (!model.distilled && control("guidance_scale").value.trim()) || model.guidance_scale;
    for (const [name, isOffered] of Object.entries(offeredBy(model, guidance > 1, hasFile))) {
      for (const each of element.querySelectorAll(`[data-param=${name}]`)) offer(each, isOffered);
    }
    if (!hasChanged) return;
    for (const name of ["seconds", "size", ...SETTINGS]) control(name).placeholder = model[name] ?? "the model's";
    const licence = model.licence && ` Licence: ${model.licence}`;
    update(
      about,
      model.description,
      licence,
      !model.workers && h("b", {}, " No worker serves it now, so its jobs will wait."),
    );
    loras.replaceChildren(...model.loras.map((lora) => loraChoice(lora, earlier.loras ?? [])));
  }

  fitToModel(true);
  return element;
}

function offeredBy(model, isGuided, hasFile) {
  const can = (capability) => model.capabilities.includes(capability);
  const plain = ["timeline", "keyframes", "reference_images", "audio_reference", "fps", "flow_shift", "boundary_ratio"];
  return {
    ...Object.fromEntries(plain.map((name) => [name, can(name)])),
    input_reference: can("image_to_video") || can("continuation"),
    color_anchor: can("color_anchor") && !hasFile("video_reference"),
    end_image: can("keyframes"),
    video_reference: can("video_to_video"),
    strength: can("strength") && hasFile("video_reference"),
    generate_sound: can("sound") && !hasFile("audio_reference"),
    loras: model.loras.length > 0,
    num_inference_steps: !model.distilled,
    guidance_scale: !model.distilled,
    guidance_scale_2: can("guidance_scale_2") && isGuided,
    negative_prompt: isGuided,
    no_negative: isGuided,
  };
}

/** The earlier seed is only offered, because with it an unchanged form would make the very same video again. */
function seedField(earlierSeed) {
  const control = number("seed", { placeholder: "random" });
  const onclick = () => {
    control.value = earlierSeed;
    announceChange(control);
  };
  return field(control, {
    hint: earlierSeed != null && h("button.small", { type: "button", onclick }, "Use the earlier seed"),
  });
}

function timeField(name, value) {
  return field(number(name, { ...SECONDS, required: true, value }), { label: "At second" });
}

function timelineList(values) {
  const makeEntry = ({ at, prompt }) => [
    timeField("timeline_at", at),
    field(textarea("timeline_prompt", { rows: 1, required: true, value: prompt, oninput: refuseBlank }), {
      label: "New prompt",
    }),
  ];
  return entryList("timeline", { noun: "change of prompt", values, makeEntry });
}

function refuseBlank({ target }) {
  target.setCustomValidity(target.value.trim() ? "" : "Write a prompt, or remove this change.");
}

function keyframeList(values) {
  const makeEntry = ({ at, image }) => {
    if (!image)
      return [
        timeField("keyframe_at", at),
        fileField("keyframe_image", { label: "Image", accept: IMAGE, required: true }),
      ];
    const kept = input("keyframe_image", { type: "hidden", value: image });
    return [timeField("keyframe_at", at), h("p.muted", {}, kept, "The earlier job's image")];
  };
  return entryList("keyframes", { noun: "keyframe", values, makeEntry });
}

function loraChoice({ name, scale, description }, chosen) {
  const earlier = chosen.find((each) => each.name === name);
  return h(
    ".beside",
    {},
    checkbox("loras", [name, description && h("span.muted", {}, ` ${description}`)], {
      value: name,
      checked: Boolean(earlier),
    }),
    number(`scale ${name}`, {
      inputmode: null,
      "aria-label": `Scale of ${name}`,
      value: earlier?.scale,
      placeholder: scale,
    }),
  );
}

/** Uploads the form's files, and returns the request for the API. */
export async function requestOf(data) {
  const request = { ...(data.has("no_negative") && { negative_prompt: "" }), ...valuesOf(data, ...TEXTS, ...SETTINGS) };
  const timed = (list, name, values) =>
    values.map((value, index) => ({ at: data.getAll(`${list}_at`)[index], [name]: value }));
  for (const name of FILES) request[name] = await idOf(data.get(name), name);
  request.reference_images = await idsOf(data.getAll("reference_images"), "reference_images");
  request.timeline = timed("timeline", "prompt", data.getAll("timeline_prompt"));
  request.keyframes = timed("keyframe", "image", await idsOf(data.getAll("keyframe_image"), "keyframes"));
  request.loras = data.getAll("loras").map((name) => ({ name, scale: data.get(`scale ${name}`) }));
  if (data.get("generate_sound") === "false") request.generate_sound = false;
  if (data.has("color_anchor")) request.color_anchor = true;
  // An owner may be capped below the default priority, which then is lowered only if it was not asked for.
  if (request.priority === "normal") request.priority = null;
  return request;
}
