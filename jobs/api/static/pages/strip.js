// A job's segments, each with "Redo from here". The strip follows the player.

import { get } from "../api.js";
import { h, update } from "../dom.js";
import { timecode } from "../format.js";
import { action } from "../parts.js";
import { thumbnail } from "../thumbnail.js";
import { redoFromDialog } from "./job_actions.js";

const AT_ONCE = 60;

export class Strip {
  #job;
  #first = 0;
  #segments = [];
  #playing;
  // This is the time that the player has gone to, for as long as the segments in the strip do not cover it.
  #sought;
  element = h("section.panel");

  constructor(view, player) {
    Object.assign(this, { view, player });
    player.onTime = (seconds) => this.#follow(seconds);
  }

  async show(job) {
    this.#job = job;
    if (this.#segments[0]?.index !== this.#first) {
      this.#segments = (await get(`videos/${job.id}/segments`, { after: this.#first - 1, limit: AT_ONCE })).data;
    }
    this.#draw();
    if (this.#sought != null) this.#follow(this.#sought);
  }

  #follow(seconds) {
    if (!this.#segments.length) return;
    const [first, last] = [this.#segments[0], this.#segments.at(-1)];
    const [start, end] = [first.from_seconds, last.from_seconds + last.seconds];
    // A seek to the start of a segment can land a little before it.
    const time = seconds + 0.001;
    const isCovered = time >= start && (time < end || last.index === this.#job.segments_total - 1);
    this.#sought = isCovered ? null : seconds;
    if (isCovered) return this.#mark(this.#segments.findLast(({ from_seconds }) => from_seconds <= time).index);
    // Segments differ in length, so this is a guess, which the next refresh corrects.
    const mean = +this.#job.seconds / this.#job.segments_total;
    const guess =
      time < start ? first.index - Math.ceil((start - time) / mean) : last.index + 1 + Math.floor((time - end) / mean);
    const index = Math.max(0, Math.min(guess, this.#job.segments_total - 1));
    this.#first = index - (index % AT_ONCE);
    this.view.refreshSoon();
  }

  #mark(index) {
    if (index === this.#playing) return;
    this.#playing = index;
    this.#draw();
    const tile = this.element.querySelector("[aria-current]");
    // `scrollIntoView` would move the whole page too.
    tile.parentNode.scrollTo({ left: tile.offsetLeft - (tile.parentNode.clientWidth - tile.clientWidth) / 2 });
  }

  #draw() {
    const job = this.#job;
    const count = h("span.muted", {}, ` ${job.segments_done} of ${job.segments_total}`);
    const tiles = this.#segments.map((segment, place) => this.#tile(job, segment, this.#segments[place - 1]));
    update(
      this.element,
      h("header.heading", {}, h("h2", {}, "Segments", count), job.segments_total > AT_ONCE && this.#chooser(job)),
      h("ol.strip", { "data-key": `from ${this.#segments[0].index}`, tabindex: 0, "aria-label": "Segments" }, tiles),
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
    return h("select", { onchange, value: this.#first, "aria-label": "Segments to show" }, options);
  }

  #tile(job, segment, before) {
    const { index, from_seconds, prompt } = segment;
    const [done, time] = [index < job.segments_done, timecode(from_seconds)];
    const play = {
      type: "button",
      onclick: () => this.player.playFrom(from_seconds),
      "aria-label": `Play from ${time}`,
    };
    const step = index === job.segment && !job.film && h("span", {}, `Step ${job.step} of ${job.num_inference_steps}`);
    return h(
      "li",
      { "data-key": index, title: prompt.slice(0, 500), "aria-current": index === this.#playing && "time" },
      done ? h("button.frame", play, thumbnail(job.id, index)) : h(step ? ".frame.rendering" : ".frame", {}, step),
      h("p", {}, h("b", {}, time), prompt !== before?.prompt && h("span.muted", {}, ` ${prompt.slice(0, 200)}`)),
      done && !job.film && action(this.view, "Redo from here", () => redoFromDialog(job, segment), { style: "small" }),
    );
  }
}
