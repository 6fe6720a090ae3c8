// Says what a dry run would render.

import { h } from "./dom.js";
import { dotted, duration, plural, sizeOf } from "./format.js";
import { notice, table, warnings } from "./parts.js";

const SHOTS_LISTED = 10;

export function costOf({ gpu_hours }) {
  if (gpu_hours == null) return "the device time is unknown until the model has rendered something";
  return `about ${duration(gpu_hours * 3600)} of device time`;
}

export function batchPreview(preview) {
  const { total, takes, seconds, kept_shots, removed_shots, film_seconds, jobs } = preview;
  const summary = dotted(
    total
      ? `${plural(total, "shot")} to render${takes > total ? `, in ${plural(takes, "take")}` : ""}`
      : "Nothing to render",
    total && `${duration(seconds)} of video`,
    total && costOf(preview),
    kept_shots && `${plural(kept_shots, "shot")} kept`,
    removed_shots && `${plural(removed_shots, "shot")} removed`,
    film_seconds && `a film of ${duration(film_seconds)}`,
  );
  const rows = jobs
    .slice(0, SHOTS_LISTED)
    .map((job) => [h("p.cause", {}, job.prompt), job.model, dotted(duration(+job.seconds), sizeOf(job))]);
  return h(
    "",
    {},
    notice(removed_shots ? "busy" : "good", summary),
    warnings(preview.warnings),
    total > rows.length && h("p.muted", {}, `These are the first ${rows.length} of ${plural(total, "shot")}.`),
    total > 0 && table(["Prompt", "Model", "Video"], rows),
  );
}
