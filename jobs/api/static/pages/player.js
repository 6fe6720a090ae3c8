// Plays the finished video, or what is rendered so far, and takes up newer segments without losing its place.

import { linkTo } from "../api.js";
import { h, update } from "../dom.js";
import { plural } from "../format.js";
import { toast } from "../parts.js";
import { sleep } from "../stream.js";

// A preview that nobody has started takes up newer segments this often.
const RELOAD_MS = 30_000;
const RETRY_MS = 2000;
const POSTER = { variant: "thumbnail" };
const AWAY = "The server does not answer. The video will load when it is back.";
const UNSENT = "The server could not send the video. Trying again.";
const UNPLAYABLE = "This browser cannot play the video. Download it instead.";

export class Player {
  #video = h("video", { controls: true, playsinline: true, preload: "metadata", hidden: true });
  #note = h(".player-note");
  #job;
  #loaded = null;
  #loadedAt = 0;
  #trouble = null;
  /** This is called with the time, as the video plays or is moved. */
  onTime = (_seconds) => {};
  element = h(".player", {}, h(".screen", {}, this.#video), this.#note);

  constructor() {
    this.#video.onended = () => this.#isBehind() && this.#resume(this.#video.currentTime);
    this.#video.ontimeupdate = () => this.#video.readyState && this.onTime(this.#video.currentTime);
    // A browser that lacks ProRes reports no error if it can play the sound.
    this.#video.onloadedmetadata = () => {
      if (this.#video.videoWidth) return;
      this.#trouble = UNPLAYABLE;
      this.#describe();
    };
    this.#video.onerror = () => this.#recover();
  }

  async show(job) {
    this.#job = job;
    const { paused, currentTime } = this.#video;
    // Load newer segments only while the video is paused. A new source would interrupt someone who is watching, and
    // each one makes the server join the segments again.
    const due = !this.#loaded || (paused && (job.completed_at || (!currentTime && this.#isOld())));
    if (this.#isBehind() && due) await this.#load();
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
    this.#video.src = await linkTo(`videos/${this.#job.id}`, wanted);
    if (this.#job.film?.format === "mov") this.#video.poster = await linkTo(`videos/${this.#job.id}`, POSTER);
    Object.assign(this.#video, { currentTime: seconds, hidden: false });
    [this.#loaded, this.#loadedAt, this.#trouble] = [wanted, Date.now(), null];
    this.#describe();
  }

  /** A browser reports a failed request as a format that it does not know, so we ask the server which it was. */
  async #recover() {
    const isNetworkFault = this.#video.error?.code === MediaError.MEDIA_ERR_NETWORK;
    const reply = await fetch(this.#video.src, { method: "HEAD", redirect: "manual", cache: "no-store" }).catch(
      () => null,
    );
    // If the video comes from the storage, we cannot ask there, and go by the format: every browser plays an MP4.
    const wasSent = reply?.ok || (reply?.type === "opaqueredirect" && this.#job.film?.format === "mov");
    this.#trouble = !reply ? AWAY : wasSent && !isNetworkFault ? UNPLAYABLE : UNSENT;
    this.#describe();
    if (this.#trouble === UNPLAYABLE) return;
    await sleep(RETRY_MS);
    if (this.element.isConnected) await this.#load().catch(() => this.#recover());
  }

  #resume(seconds) {
    this.#load(seconds).then(
      () => this.#play(),
      (error) => toast(error.message),
    );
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
      const awaited = job.film ? "The film will play here." : "The first segment will play here.";
      return update(this.#note, job.completed_at ? "No segment was finished." : awaited);
    }
    const more =
      job.status === "completed" ? "the finished video" : plural(job.segments_done - segments, "new segment");
    update(
      this.#note,
      this.#trouble && h("span", {}, this.#trouble),
      segments && h("span", {}, `Preview: ${segments} of ${plural(job.segments_total, "segment")}`),
      this.#isBehind() &&
        h("button.small", { type: "button", onclick: () => this.#resume(this.#video.currentTime) }, `Play ${more}`),
    );
  }
}
