// A job's segments, each with "Redo from here".

import { call, get } from "../api.js";
import { h, update } from "../dom.js";
import { timecode } from "../format.js";
import { checkbox, dialog, field } from "../forms.js";
import { action } from "../parts.js";
import { thumbnail } from "../thumbnail.js";

const AT_ONCE = 60;

export class Strip {
  #first = 0;
  #segments = [];
  element = h("section.panel");

  constructor(view, player) {
    Object.assign(this, { view, player });
  }

  async show(job) {
    if (this.#segments[0]?.index !== this.#first) {
      this.#segments = (await get(`videos/${job.id}/segments`, { after: this.#first - 1, limit: AT_ONCE })).data;
    }
    const count = h("span.muted", {}, ` ${job.segments_done} of ${job.segments_total}`);
    const tiles = this.#segments.map((segment) => this.#tile(job, segment));
    update(
      this.element,
      h("header.heading", {}, h("h2", {}, "Segments", count), job.segments_total > AT_ONCE && this.#chooser(job)),
      h("ol.strip", { "data-key": `from ${this.#first}` }, tiles),
    );
  }

  #chooser(job) {
    const options = [];
    for (let first = 0; first < job.segments_total; first += AT_ONCE) {
      options.push(h("option", { value: first }, `${first + 1} to ${Math.min(first + AT_ONCE, job.segments_total)}`));
    }
    const onchange = (event) => {
      this.#first = +event.target.value;
      this.view.refresh();
    };
    return h("select", { onchange, "aria-label": "Segments to show" }, options);
  }

  #tile(job, segment) {
    const { index, from_seconds, prompt } = segment;
    const [done, time] = [index < job.segments_done, timecode(from_seconds)];
    const play = { onclick: () => this.player.playFrom(from_seconds), "aria-label": `Play from ${time}` };
    const step = index === job.segment && h("span", {}, `Step ${job.step} of ${job.num_inference_steps}`);
    const newPrompt = prompt !== this.#segments[index - this.#first - 1]?.prompt;
    return h(
      "li",
      { "data-key": index, title: prompt.slice(0, 500) },
      done ? h("button.frame", play, thumbnail(job.id, index)) : h(step ? ".frame.rendering" : ".frame", {}, step),
      h("p", {}, h("b", {}, time), newPrompt && h("span.muted", {}, ` ${prompt.slice(0, 200)}`)),
      done && !job.film && action(this.view, "Redo from here", () => redo(job, segment), "small"),
    );
  }
}

function redo(job, { from_seconds, prompt }) {
  const later = job.timeline.find(({ at }) => at > from_seconds);
  const fields = [
    h("p.muted", {}, "A new job keeps everything before this point, and renders the rest anew. This job stays as it is."),
    field("Prompt from here on", h("textarea", { name: "prompt", rows: 4, required: true }, prompt)),
    later && checkbox("keep_timeline", `Keep the later changes of prompt, from ${timecode(later.at)}`),
    checkbox("new_seed", "Draw a new seed", true),
    job.batch_id && checkbox("replace", "Take this shot's place in its batch", true),
  ];
  return dialog(`Redo from ${timecode(from_seconds)}`, fields, "Redo", async (data, headers) => {
    const body = { from_seconds, prompt: data.get("prompt"), seed: data.has("new_seed") ? -1 : null, replace: data.has("replace") };
    if (!data.has("keep_timeline")) body.timeline = [];
    location.hash = `/jobs/${(await call("POST", `videos/${job.id}/branch`, { body, headers })).id}`;
  });
}
