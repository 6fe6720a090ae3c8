// One shot of a batch, with its takes side by side.

import { call, getAll } from "../api.js";
import { checkbox, field, textarea } from "../controls.js";
import { h, update } from "../dom.js";
import { duration, timecode } from "../format.js";
import { labelOf } from "../labels.js";
import { action, badge } from "../parts.js";
import { jobStatus } from "../states.js";
import { thumbnail } from "../thumbnail.js";
import { describeEdit } from "./cut.js";
import { redoDialog } from "./redo_dialogs.js";
import { TakesPlayer } from "./takes_player.js";

const INPUTS = ["input_reference", "end_image", "video_reference", "audio_reference", "reference_images", "keyframes"];

export class Shot {
  #header = h("header.heading");
  #list = h("ol.takes");
  #player = new TakesPlayer(this.#list);
  #takes = [];
  #isNearView = false;

  constructor(view, id) {
    this.view = view;
    this.element = h("section.panel.shot", { "data-key": id }, this.#header, this.#list, this.#player.element);
    const onChange = (entries) => {
      this.#isNearView = entries.at(-1).isIntersecting;
      if (this.#isNearView && this.hasTakes) view.refreshSoon();
    };
    new IntersectionObserver(onChange, { rootMargin: "400px" }).observe(this.element);
  }

  /** `job` fills the shot. Its other takes are fetched only while the shot is near the view. */
  async show(job, hasTakes, marks, edit) {
    Object.assign(this, { hasTakes, marks, edit });
    if (!hasTakes) this.#takes = [];
    if (!this.#list.firstChild || !(hasTakes && this.#isNearView)) this.#draw(job, this.#takesWith(job));
    if (!(hasTakes && this.#isNearView)) return;
    // The take may have been deleted since the shots were listed, and then the next refresh has its successor.
    this.#takes = await getAll(`videos/${job.id}/takes`).catch((error) =>
      error.status === 404 ? [job] : Promise.reject(error),
    );
    this.#draw(job, this.#takes);
  }

  #takesWith(job) {
    const takes = this.#takes.map((take) => (take.id === job.id ? { ...take, ...job } : { ...take, picked: false }));
    return takes.some(({ picked }) => picked) ? takes : [...takes, job];
  }

  #draw(job, takes) {
    this.element.setAttribute("aria-label", `Shot ${job.batch_position}`);
    const title = h("h2", {}, h("span.muted", {}, `#${job.batch_position} `), job.shot_name ?? job.name ?? job.prompt);
    const again = action(this.view, "New take", () => newTakeDialog(job), { style: "small" });
    update(
      this.#header,
      h(
        "",
        {},
        title,
        job.name && h("p.muted.cause", {}, job.prompt),
        this.edit && h("p.muted.edit", {}, describeEdit(this.edit)),
      ),
      h(".actions", {}, this.marks.map(badge), again),
    );
    update(
      this.#list,
      takes.map((take, index) => this.#card(take, index, takes)),
    );
    this.#player.show(takes);
  }

  #card(take, index, takes) {
    const name = `Take ${index + 1}`;
    const pick = () => take.picked || call("POST", `videos/${take.id}/pick`);
    const canPick = takes.length > 1 && (take.picked || !["failed", "cancelled"].includes(take.status));
    const style = take.picked ? "small.primary" : "small";
    return h(
      take.picked && takes.length > 1 ? "li.card.picked" : "li.card",
      { "data-key": take.id, "aria-label": name },
      h(
        ".frame",
        {},
        take.segments_done > 0 && thumbnail(take.id),
        h("take-screen", { "data-key": "screen", job: take.id }),
        h("span.length", { "data-key": "length" }, duration(+take.seconds)),
      ),
      h(
        ".card-body",
        {},
        h(
          ".beside",
          {},
          h("h3", {}, h("a", { href: `#/jobs/${take.id}` }, name)),
          canPick &&
            action(this.view, take.picked ? "Picked" : "Pick", pick, {
              key: "pick",
              style,
              "aria-pressed": String(take.picked),
            }),
        ),
        h(
          "ul.differs",
          {},
          differences(take, takes).map((text) => h("li.cause", { title: text }, text)),
        ),
        (take.status !== "completed" || take.out_of_date) && jobStatus(take),
      ),
    );
  }
}

/** Returns a line for each field in which the takes are not all alike. */
export function differences(take, takes) {
  return Object.entries(take.differs ?? {}).map(([name, value]) => {
    if (name === "num_frames") return `Length: ${duration(+take.seconds)}`;
    if (value == null || value.length === 0) return `${labelOf(name)}: none`;
    if (!INPUTS.includes(name)) return `${labelOf(name)}: ${inShort(value)}`;
    // An input is known by its checksum, which says nothing to a person, so we number those that occur.
    const versions = [...new Set(takes.map((each) => JSON.stringify(each.differs?.[name])))];
    return `${labelOf(name)}: version ${versions.indexOf(JSON.stringify(value)) + 1}`;
  });
}

function inShort(value) {
  if (Array.isArray(value)) return value.map(inShort).join("; ");
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "object") return String(value);
  return "at" in value ? `${value.prompt ?? value.seed} from ${timecode(value.at)}` : Object.values(value).join(" ");
}

function newTakeDialog({ batch_id, batch_position, shot_id, prompt }) {
  const fields = [
    field(textarea("prompt", { required: true, value: prompt })),
    checkbox("new_seed", "Draw a new seed", { checked: true }),
  ];
  const requestFor = (data) => ({
    shots: [shot_id],
    set: { prompt: data.get("prompt"), ...(data.has("new_seed") && { seed: -1 }) },
  });
  return redoDialog(`New take of shot #${batch_position}`, batch_id, { fields, requestFor });
}
