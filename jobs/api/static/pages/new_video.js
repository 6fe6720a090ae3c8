import { call, get, submitJob } from "../api.js";
import { forVideo } from "../controls.js";
import { h } from "../dom.js";
import { draftOf } from "../drafts.js";
import { dotted, duration, plural, sizeOf } from "../format.js";
import { form } from "../forms.js";
import { notice, warnings } from "../parts.js";
import { costOf } from "../previews.js";
import { showNew } from "./new_frame.js";
import { requestOf, videoFields } from "./video_fields.js";

/** With an id, the form starts as the request that made that job. */
export async function newVideoPage(view) {
  const make = async (leaveFor) => {
    const [models, earlier] = await Promise.all([get("models"), view.id ? get(`videos/${view.id}/request`) : {}]);
    return form({
      fields: videoFields(forVideo(models.data), earlier),
      buttons: h("button.primary", {}, "Render"),
      preview: estimate,
      send: async (data, headers) => leaveFor(`/jobs/${await submitJob("videos", await requestOf(data), headers)}`),
    });
  };
  showNew(view, "Video", await draftOf(view, make));
}

async function estimate(data) {
  const request = await requestOf(data);
  const body = { jobs: [request], dry_run: true };
  const preview = await call("POST", "batches", { body }).catch((error) => {
    throw error.problems ? new Error(error.problems[0].message) : error;
  });
  const shape = `Estimate: ${duration(preview.seconds)} at ${sizeOf(preview.jobs[0])}`;
  return h(
    "",
    {},
    notice("good", dotted(shape, plural(preview.segments, "segment"), costOf(preview))),
    warnings([...movedPrompts(request.timeline, preview.jobs[0].prompt_times), ...preview.warnings]),
  );
}

/** Each change of prompt moves to the nearest start of a segment, which may be the video's own start. */
function movedPrompts(timeline, times) {
  return timeline.flatMap(({ at }) => {
    const [moved] = [0, ...times].toSorted((one, other) => Math.abs(one - at) - Math.abs(other - at));
    const text = `The change of prompt at ${+at} s moves to ${+moved.toFixed(2)} s, where a segment starts.`;
    return Math.abs(moved - at) > 0.05 ? [text] : [];
  });
}
