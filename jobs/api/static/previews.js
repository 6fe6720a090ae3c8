// Says what a dry run would render.

import { h } from "./dom.js";
import { dotted, duration, money, plural, sizeOf, words } from "./format.js";
import { notice, table, warnings } from "./parts.js";

const SHOTS_LISTED = 10;
const LOSSES = { set_aside: "sets aside", cancelled: "cancels the unfinished takes of" };

export function costOf({ gpu_hours, cost }) {
  if (gpu_hours == null) return "the device time is unknown until the model has rendered something";
  return `about ${duration(gpu_hours * 3600)} of device time${cost ? `, which costs ${money(cost)}` : ""}`;
}

export function nameShots(shots, most = SHOTS_LISTED) {
  const names = shots
    .slice(0, most)
    .map(({ position, name, is_still }) =>
      [is_still ? "a still" : position && `#${position}`, name].filter(Boolean).join(" "),
    );
  return names.join(", ") + (shots.length > most ? ", and more" : "");
}

/** Says which finished shots a change would set aside, and whose unfinished takes it would cancel. */
export function lossesOf({ losses }) {
  return Object.entries(LOSSES).flatMap(([effect, what]) => {
    const shots = losses.filter(({ effects }) => effects.includes(effect));
    return shots.length ? [`This ${what} ${plural(shots.length, "shot")}: ${nameShots(shots)}.`] : [];
  });
}

export function batchPreview(preview) {
  const { total, takes, seconds, kept_shots, changes, revision, losses, film_seconds, jobs, stills, still_takes } =
    preview;
  const summary = dotted(
    total
      ? `${plural(total, "shot")} to render${takes > total ? `, in ${plural(takes, "take")}` : ""}`
      : still_takes
        ? "No shot to render"
        : "Nothing to render",
    total && `${duration(seconds)} of video`,
    still_takes && plural(still_takes, "still"),
    (total || still_takes) && costOf(preview),
    kept_shots && `${plural(kept_shots, "shot")} kept`,
    film_seconds && `a film of ${duration(film_seconds)}`,
  );
  const rows = jobs
    .slice(0, SHOTS_LISTED)
    .map((job) => [h("p.cause", {}, job.prompt), job.model, dotted(duration(+job.seconds), sizeOf(job))]);
  return h(
    "",
    {},
    notice(losses.length ? "busy" : "good", summary),
    revision > 0 && h("p.muted", {}, `${words(changes.description)}.`),
    lossesOf(preview).map((text) => notice("busy", text)),
    warnings(preview.warnings),
    total > rows.length && h("p.muted", {}, `These are the first ${rows.length} of ${plural(total, "shot")}.`),
    total > 0 && table(["Prompt", "Model", "Video"], rows),
    stills.length > 0 &&
      table(
        ["Still", "Model", "Size"],
        stills.slice(0, SHOTS_LISTED).map((job) => [job.prompt, job.model, sizeOf(job)]),
      ),
  );
}
