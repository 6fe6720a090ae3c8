// A job's log.

import { get } from "../api.js";
import { h, update } from "../dom.js";
import { clock, dateTime, plural } from "../format.js";
import { inWords } from "../labels.js";

const SHOWN = 100;
const REASONS = {
  yield: "The worker shut down",
  worker_outdated: "The worker is too old for this job",
  paused: "Paused",
  preempted: "Made way for a more urgent job",
  crash: "The attempt crashed",
  lease_expired: "Rescued from a silent worker",
  out_of_memory: "Out of memory",
  model_unavailable: "The worker could not load the model",
  service_unavailable: "A service was unavailable",
};
const TITLES = {
  "video.queued": ({ segments_kept }) =>
    `Queued${segments_kept ? `, keeping ${plural(segments_kept, "segment")}` : ""}`,
  "needs.met": () => "What it waited for is finished",
  "attempt.started": ({ attempt }) => `Attempt ${attempt} started`,
  "model.loaded": ({ model, seconds, placement }) => `Loaded ${model} in ${seconds} s (${placement.replace("_", " ")})`,
  "attempt.ended": ({ reason }) => REASONS[reason] ?? reason,
  "segment.committed": ({ from, index }) =>
    `${from < index ? `Segments ${from + 1} to` : "Segment"} ${index + 1} saved`,
  "segments.rewound": ({ index }) => `Rendering again from segment ${index + 1}`,
  "assembly.started": () => "Joining the segments",
  "video.recovered": () => "Adopted after a restore",
  "video.completed": () => "Completed",
  "video.failed": () => "Failed",
  "video.cancelled": () => "Cancelled",
};

export class Events {
  #rows = [];
  element = h("section.panel");

  async show(job) {
    for (const event of (await get(`videos/${job.id}/events`, { after: this.#rows.at(-1)?.seq })).data) {
      // Merge consecutive segments into one line, or those of a long video would bury every other event.
      if (event.type === "segment.committed" && this.#rows.at(-1)?.type === event.type) {
        const { from, index } = this.#rows.pop().data;
        event.data.from = from ?? index;
      }
      this.#rows.push(event);
    }
    update(this.element, h("h2", {}, "Events"), h("ol.events", {}, this.#rows.slice(-SHOWN).map(line)));
  }
}

function line({ type, created_at, data }) {
  const detail = data.message ?? data.worker;
  return h(
    "li",
    {},
    h("time.muted", { title: dateTime(created_at) }, clock(created_at)),
    h("", {}, TITLES[type]?.(data) ?? type, detail && h("p.muted", {}, inWords(detail))),
  );
}
