// What can be done to one job.

import { call, idempotencyKey, linkTo, Refusal, submitJob } from "../api.js";
import { checkbox, field, number, textarea } from "../controls.js";
import { h } from "../dom.js";
import { timecode } from "../format.js";
import { confirmed, dialog, valuesOf } from "../forms.js";
import { action, download } from "../parts.js";
import { boardOf } from "../places.js";
import { changeDialog } from "./changes.js";
import { extrasOf } from "./film_panel.js";

export function jobActions(view, job, takes) {
  const path = `videos/${job.id}`;
  const done = job.status === "completed";
  const save = async () => download(await linkTo(path, { variant: done ? "video" : "partial" }));
  const remove = async () => {
    await call("DELETE", path);
    location.hash = job.batch_id ? boardOf(job.batch_id) : "/jobs";
  };
  const which = takes.length > 1 ? `take ${job.take}` : "this job";
  const warning = "Its video and its segments are removed for good. Other takes, and jobs that branched from it, stay.";
  return [
    job.segments_done > 0 &&
      action(view, done ? "Download" : "Download so far", save, { style: done && "primary", key: "save" }),
    done && job.film && extrasOf(view, job),
    done && job.kind === "video" && action(view, "Extend", () => extendDialog(job)),
    job.completed_at && !done && retryAction(view, job, takes),
    !job.film &&
      h(
        "a.button",
        { href: `#/new${job.kind === "still" ? "/still" : ""}/like/${job.id}`, "data-key": "like" },
        "Make another like this",
      ),
    action(view, "Change", () => changeDialog("Change the job", path, job)),
    !job.completed_at && action(view, "Cancel", () => call("POST", `${path}/cancel`), { style: "danger" }),
    job.completed_at &&
      action(view, "Delete", () => confirmed(`Delete ${which}?`, warning, "Delete", remove), { style: "quiet" }),
  ];
}

async function branch(job, body, headers) {
  location.hash = `/jobs/${await submitJob(`videos/${job.id}/branch`, body, headers)}`;
}

/** A job has only one retry, so that no work is done twice. If that fails too, it is the one to retry. */
function retryAction(view, job, takes) {
  const wish = ({ seed, prompt, timeline, num_frames }) => JSON.stringify([seed, prompt, timeline, num_frames]);
  const made = takes.find((take) => take.branched_from === job.id && wish(take) === wish(job));
  if (made) return h("a.button", { href: `#/jobs/${made.id}`, "data-key": "retried" }, "See its retry");
  const send = (body) => branch(job, body, idempotencyKey(`retry-${job.id}`));
  const retry = () => (job.error?.code === "time_limit" && job.max_gpu_seconds ? limitDialog(job, send) : send({}));
  return action(view, "Retry", retry, { style: "primary" });
}

function limitDialog(job, send) {
  const limit = number("max_gpu_seconds", { required: true, value: 2 * job.max_gpu_seconds });
  const fields = field(limit, { hint: `In seconds of device time. It was ${job.max_gpu_seconds}.` });
  return dialog("Retry", { fields, label: "Retry", send: (data) => send(valuesOf(data, "max_gpu_seconds")) });
}

function replaceChoice(job) {
  return (
    job.batch_position &&
    checkbox("replace", `Let it fill shot #${job.batch_position}. Otherwise it becomes a job outside the batch.`, {
      checked: true,
    })
  );
}

function extendDialog(job) {
  const fields = [
    field(number("seconds", { value: 5, required: true }), {
      label: "Seconds to add",
    }),
    field(textarea("prompt"), { label: "Prompt for the new part", hint: "Leave it empty to keep the last one." }),
    replaceChoice(job),
  ];
  const send = (data, headers) => {
    if (!(data.get("seconds") > 0)) {
      throw new Refusal(400, { param: "seconds", message: "`seconds` must be a number above 0, such as 2.5." });
    }
    const seconds = job.num_frames / job.fps + +data.get("seconds");
    return branch(job, { seconds, prompt: data.get("prompt"), replace: data.has("replace") }, headers);
  };
  return dialog("Extend the video", { fields, label: "Extend", send });
}

export function redoFromDialog(job, { from_seconds, prompt }) {
  const later = job.timeline.find(({ at }) => at > from_seconds);
  const fields = [
    h(
      "p.muted",
      {},
      "A new job keeps everything before this point, and renders the rest anew. This job stays as it is.",
    ),
    field(textarea("prompt", { rows: 4, required: true, value: prompt }), { label: "Prompt from here on" }),
    later && checkbox("keep_timeline", `Keep the later changes of prompt, from ${timecode(later.at)}`),
    checkbox("new_seed", "Draw a new seed", { checked: true }),
    replaceChoice(job),
  ];
  const send = (data, headers) => {
    const body = {
      from_seconds,
      prompt: data.get("prompt"),
      seed: data.has("new_seed") ? -1 : null,
      replace: data.has("replace"),
    };
    return branch(job, data.has("keep_timeline") ? body : { ...body, timeline: [] }, headers);
  };
  return dialog(`Redo from ${timecode(from_seconds)}`, { fields, label: "Redo", send });
}
