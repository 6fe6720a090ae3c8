import { call, get, linkTo } from "../api.js";
import { h, update } from "../dom.js";
import { dateTime, dotted, duration, timecode, words } from "../format.js";
import { confirmed, dialog, field, input } from "../forms.js";
import { action, badge, download, heading, jobProgress, jobState, notice, progressBar } from "../parts.js";
import { Events } from "./events.js";
import { Player } from "./player.js";
import { Strip } from "./strip.js";

// An ended job never changes. We still poll it, slowly, to notice when it is deleted.
const ENDED_POLL_MS = 10_000;

export function jobPage(view) {
  const [top, details, player, events] = [h(""), h("section.panel"), new Player(), new Events()];
  const strip = new Strip(view, player);
  let [ended, askedAt] = [false, 0];
  return async () => {
    if (ended && Date.now() - askedAt < ENDED_POLL_MS) return Promise.all([player.show(ended), strip.show(ended)]);
    const job = await get(`videos/${view.id}`);
    update(top, heading(job.name ?? (job.prompt || "Film"), null, actions(view, job)), status(job), notices(job));
    update(details, h("h2", {}, "Details"), facts(job));
    if (!view.root.firstChild) {
      const [main, side] = [h("", {}, player.element, strip.element), h("", {}, details, events.element)];
      view.root.append(top, h(".columns", {}, main, side));
    }
    await Promise.all([player.show(job), strip.show(job), events.show(job)]);
    [ended, askedAt] = [job.completed_at && job, Date.now()];
  };
}

function status(job) {
  const text = job.completed_at ? dateTime(job.completed_at) : jobProgress(job);
  return h(".status.large", {}, badge(jobState(job)), h("span.muted", {}, text), !job.completed_at && progressBar(job.progress));
}

function notices({ error, wait_reason, warnings }) {
  return [
    error && notice("bad", h("b", {}, `${words(error.code)}. `), error.message),
    [wait_reason, ...warnings].map((text) => text && notice("busy", text)),
  ];
}

function actions(view, job) {
  const path = `videos/${job.id}`;
  const done = job.status === "completed";
  const save = async () => download(await linkTo(job.id, { variant: done ? "video" : "partial" }));
  const remove = async () => {
    await call("DELETE", path);
    location.hash = "/jobs";
  };
  const warning = "Its video and its segments are removed for good. Jobs that branched from it keep theirs.";
  return [
    job.segments_done > 0 && action(view, done ? "Download" : "Download so far", save, done ? "primary" : ""),
    done && !job.film && action(view, "Extend", () => extend(job)),
    job.completed_at && !done && action(view, "Retry", () => retry(job), "primary"),
    !job.completed_at && action(view, "Cancel", () => call("POST", `${path}/cancel`), "danger"),
    job.completed_at && action(view, "Delete", () => confirmed("Delete this job?", warning, "Delete", remove), "quiet"),
  ];
}

async function branch(job, body, headers) {
  location.hash = `/jobs/${(await call("POST", `videos/${job.id}/branch`, { body, headers })).id}`;
}

async function retry(job) {
  return branch(job, { replace: await isCurrentShot(job) });
}

/** Tells whether this job still fills its shot. A retry of an old take must not replace a newer one in the batch. */
async function isCurrentShot({ id, batch_id }) {
  if (!batch_id) return false;
  const shots = await get(`batches/${batch_id}/manifest`, { format: "json" });
  return shots.data.some((shot) => shot.id === id);
}

function extend(job) {
  const fields = [
    field("Seconds to add", input("more", { type: "number", min: 0.1, step: "any", value: 5, required: true })),
    field("Prompt for the new part", h("textarea", { name: "prompt", rows: 3 }), "Leave it empty to keep the last one."),
  ];
  return dialog("Extend the video", fields, "Extend", (data, headers) => {
    const seconds = job.num_frames / job.fps + +data.get("more");
    return branch(job, { seconds, prompt: data.get("prompt").trim() || null }, headers);
  });
}

function facts(job) {
  const link = (section, id, text) => id && h("a", { href: `#/${section}/${id}` }, text);
  const given = (input) => input && `${input.type}, ${input.size.replace("x", "×")}`;
  const rows = {
    Prompt: !job.film && [h("p", {}, job.prompt), job.timeline.map(({ at, prompt }) => h("p", {}, h("b", {}, `${timecode(at)} `), prompt))],
    Model: dotted(job.model, ...job.loras.map(({ name }) => `LoRA ${name}`)),
    Video: dotted(duration(+job.seconds), job.size.replace("x", "×"), `${job.fps} fps`),
    Sampling: !job.film && dotted(`${job.num_inference_steps} steps`, `guidance ${job.guidance_scale}`),
    Seed: !job.film && String(job.seed),
    "Starts from": given(job.input_reference),
    Source: given(job.video_reference),
    Priority: job.priority !== "normal" && job.priority,
    "Device time": job.gpu_seconds > 0 && duration(job.gpu_seconds),
    Batch: link("batches", job.batch_id, job.batch_position ? `Shot ${job.batch_position}` : "Its batch"),
    "Branch of": link("jobs", job.branched_from, `An earlier take, from ${timecode(job.from_seconds)}`),
    Submitted: dateTime(job.created_at),
    Expires: job.expires_at && dateTime(job.expires_at),
    Id: h("code", {}, job.id),
  };
  return h("dl", {}, Object.entries(rows).map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]));
}
