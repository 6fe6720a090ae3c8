// Plays the finished takes of one shot in step, each in its own card. No video is loaded before it is asked for.

import { linkTo } from "../api.js";
import { h, update } from "../dom.js";
import { timecode } from "../format.js";
import { toast } from "../parts.js";
import { sleep } from "../stream.js";

// A take that has drifted from the longest one by more than this is put back. A smaller drift is evened out by speed.
const MOST_DRIFT_SECONDS = 0.15;
// One take that does not load must not keep the others from playing.
const LOADING_MS = 5000;

let lastPlayed;

export class TakesPlayer {
  #list;
  #takes = [];
  #isPlaying = false;
  #seconds = 0;
  // This counts the plays, pauses and seeks, so that one which waited for its videos gives way to a later one.
  #turn = 0;
  element = h(".transport");

  /** `list` has a <take-screen job="ID"> for each take. */
  constructor(list) {
    this.#list = list;
  }

  show(takes) {
    this.#takes = takes.filter(({ status }) => status === "completed");
    for (const video of this.#videos())
      video.muted = !this.#takes.some(({ id, picked }) => picked && id === video.dataset.job);
    this.#draw();
  }

  pause() {
    this.#turn += 1;
    this.#isPlaying = false;
    for (const video of this.#videos()) video.pause();
    this.#draw();
  }

  #videos() {
    return [...this.#list.querySelectorAll("video")];
  }

  #length() {
    return Math.max(...this.#takes.map((take) => +take.seconds));
  }

  #draw() {
    if (!this.#takes.length) return update(this.element);
    const play = this.#takes.length > 1 ? "Play together" : "Play";
    const onclick = () => this.#goTo(this.#seconds, !this.#isPlaying);
    const oninput = ({ target }) => this.#goTo(+target.value, false);
    const range = { type: "range", min: 0, max: this.#length(), step: 1 / this.#takes[0].fps, value: this.#seconds };
    update(
      this.element,
      h("button.small", { type: "button", onclick }, this.#isPlaying ? "Stop" : play),
      h("input", { ...range, oninput, "aria-label": "Time", "aria-valuetext": timecode(this.#seconds) }),
      h("span.muted", {}, timecode(this.#seconds)),
    );
  }

  async #goTo(seconds, shouldPlay) {
    if (lastPlayed !== this) lastPlayed?.pause();
    lastPlayed = this;
    this.#seconds = seconds;
    this.pause();
    const turn = this.#turn;
    this.#isPlaying = shouldPlay;
    this.#draw();
    try {
      await Promise.all(this.#takes.map((take) => this.#prepare(take)));
    } catch (error) {
      this.pause();
      return toast(error.message);
    }
    if (turn !== this.#turn || !shouldPlay) return;
    // `play` fails if a pause comes first, which is no fault.
    for (const video of this.#videos()) if (!(seconds >= video.duration)) video.play().catch(() => {});
    this.#keepInStep(turn);
  }

  async #prepare({ id, picked }) {
    const screen = this.#list.querySelector(`take-screen[job=${id}]`);
    if (!screen.firstChild) {
      const src = await linkTo(`videos/${id}`);
      const onerror = ({ target }) => {
        target.remove();
        this.pause();
        toast("A take could not be played. Its own page says why.");
      };
      if (!screen.firstChild)
        screen.append(h("video", { src, playsinline: true, preload: "auto", "data-job": id, onerror }));
    }
    const video = screen.firstChild;
    Object.assign(video, { muted: !picked, currentTime: this.#seconds, playbackRate: 1 });
    const ready = new Promise((resolve) => {
      for (const type of ["seeked", "canplay", "error"]) video.addEventListener(type, resolve, { once: true });
    });
    await Promise.race([ready, sleep(LOADING_MS)]);
  }

  #keepInStep(turn) {
    if (turn !== this.#turn) return;
    const [longest, ...others] = this.#videos().toSorted((one, other) => (other.duration || 0) - (one.duration || 0));
    if (!longest?.isConnected) return this.pause();
    if (longest.ended) return this.#goTo(0, true);
    this.#seconds = longest.currentTime;
    for (const video of others.filter((each) => !each.seeking && this.#seconds < each.duration)) {
      const behind = this.#seconds - video.currentTime;
      if (Math.abs(behind) > MOST_DRIFT_SECONDS) video.currentTime = this.#seconds;
      video.playbackRate = Math.abs(behind) > 0.02 ? 1 + 0.1 * Math.sign(behind) : 1;
    }
    this.#draw();
    requestAnimationFrame(() => this.#keepInStep(turn));
  }
}
