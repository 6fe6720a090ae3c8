// Says how a job or a batch stands.

import { h } from "./dom.js";
import { dotted, duration, timeLeft } from "./format.js";
import { inWords } from "./labels.js";
import { badge, progressBar } from "./parts.js";

export const titleOf = (job) => job.name ?? (job.prompt || "Film");

export const fullName = (job) => titleOf(job).slice(0, 80) + (job.take > 1 ? `, take ${job.take}` : "");

export const lengthOf = (job) => (job.kind === "still" ? "Still" : duration(+job.seconds));

export const jobState = (job) => (job.phase === "paused" || job.status === "in_progress" ? job.phase : job.status);

export function jobProgress(job) {
  const place = job.queue_position && `No. ${job.queue_position} in the queue`;
  return dotted(place || `${job.progress}%`, timeLeft(job));
}

/** Returns the lines at the foot of a job's card. */
export function jobStatus(job) {
  const cause = job.error?.message ?? (job.waits_for.length ? "It waits for a job that it needs." : job.wait_reason);
  return [
    cause && h("p.cause", { title: inWords(cause) }, inWords(cause)),
    h(
      ".status",
      {},
      badge(jobState(job)),
      job.out_of_date && badge("out_of_date"),
      !job.completed_at && h("span.muted", {}, jobProgress(job)),
    ),
    job.status === "in_progress" && progressBar(job.progress),
  ];
}

/** The API calls a batch completed once all its jobs have ended, in whatever way, so we go by how they ended. */
export function batchState({ status, counts, total, completed_at, to_retry }) {
  if (!completed_at) return status;
  const isWhole = counts.completed === total && !to_retry.failed && !to_retry.cancelled;
  if (counts.completed) return isWhole ? "completed" : "partly_completed";
  if (counts.failed) return "failed";
  return counts.cancelled ? "cancelled" : "empty";
}

export function batchStatus(batch) {
  const progress = !batch.completed_at && h("span.muted", {}, dotted(`${batch.progress}%`, timeLeft(batch)));
  return [badge(batchState(batch)), progress];
}

export function tally({ counts, total }) {
  const others = ["failed", "cancelled"].map((status) => counts[status] > 0 && `${counts[status]} ${status}`);
  return dotted(`${counts.completed.toLocaleString()} of ${total.toLocaleString()} completed`, ...others);
}
