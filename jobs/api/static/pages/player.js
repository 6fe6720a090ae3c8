// Plays the finished video, or what is rendered so far, and takes up newer segments without losing its place.

import { linkTo } from "../api.js";
import { h, update } from "../dom.js";
import { plural } from "../format.js";
import { toast } from "../parts.js";

// The player waits this long before it reloads by itself. It must reload after an error, since a link can expire and
// the network can fail, but it must not keep fetching a file that the browser cannot play.
const RELOAD_MS = 30_000;

export class Player {
  #video = h("video", { controls: true, playsinline: true, preload: "metadata", hidden: true });
  #note = h(".player-note");
  #job;
  #loaded = null;
  #loadedAt = 0;
  element = h(".player", {}, h(".screen", {}, this.#video), this.#note);

  constructor() {
    this.#video.onended = () => this.#isBehind() && this.#resume(this.#video.currentTime);
  }

  async show(job) {
    this.#job = job;
    const { paused, error, currentTime } = this.#video;
    // Load newer segments only while the video is paused. A new source would interrupt someone who is watching, and
    // each one makes the server join the segments again.
    const due = !this.#loaded || (paused && (job.completed_at || (!currentTime && this.#isOld())));
    if ((this.#isBehind() && due) || (error && this.#isOld())) await this.#load();
    this.#describe();
  }

  playFrom(seconds) {
    if (seconds + 0.01 >= this.#video.duration && this.#isBehind()) return this.#resume(seconds);
    this.#video.currentTime = seconds;
    this.#play();
  }

  #wanted() {
    const { status, segments_done } = this.#job;
    if (status === "completed") return { variant: "video" };
    return segments_done ? { variant: "partial", segments: segments_done } : null;
  }

  #isBehind() {
    return this.#wanted() && JSON.stringify(this.#wanted()) !== JSON.stringify(this.#loaded);
  }

  #isOld() {
    return Date.now() - this.#loadedAt > RELOAD_MS;
  }

  async #load(seconds = this.#video.currentTime) {
    const wanted = this.#wanted();
    if (!wanted) return;
    this.#video.src = await linkTo(this.#job.id, wanted);
    Object.assign(this.#video, { currentTime: seconds, hidden: false });
    [this.#loaded, this.#loadedAt] = [wanted, Date.now()];
    this.#describe();
  }

  #resume(seconds) {
    this.#load(seconds).then(() => this.#play(), (error) => toast(error.message));
  }

  #play() {
    // `play` fails if the source changes meanwhile, or if the browser wants a click first. We ignore that, because the
    // user can still press play.
    this.#video.play().catch(() => {});
  }

  #describe() {
    const job = this.#job;
    const segments = this.#loaded?.segments;
    this.element.classList.toggle("blank", !this.#loaded);
    this.element.classList.toggle("ended", !!job.completed_at);
    if (!this.#loaded) {
      return update(this.#note, job.completed_at ? "No segment was finished." : "The first segment will play here.");
    }
    const more = job.status === "completed" ? "the finished video" : plural(job.segments_done - segments, "new segment");
    update(
      this.#note,
      this.#video.error && "This browser could not play the video. Download it instead. ",
      segments && h("span", {}, `Preview: ${segments} of ${plural(job.segments_total, "segment")}`),
      this.#isBehind() && h("button.small", { onclick: () => this.#resume(this.#video.currentTime) }, `Play ${more}`),
    );
  }
}
