// <job-thumbnail job="ID" [segment="N"] [variant="V"]> loads its picture once it is in view. We fetch the picture
// ourselves, because a plain <img> cannot send the API key.

import { request } from "./api.js";
import { h } from "./dom.js";

const RETRY_MS = 10_000;
const nearView = new IntersectionObserver(
  (entries) => {
    for (const entry of entries) if (entry.isIntersecting) entry.target.load();
  },
  { rootMargin: "200px" },
);

class Thumbnail extends HTMLElement {
  connectedCallback() {
    if (!this.firstChild) nearView.observe(this);
  }

  disconnectedCallback() {
    nearView.unobserve(this);
  }

  async load() {
    nearView.unobserve(this);
    const params = { variant: this.getAttribute("variant") ?? "thumbnail", segment: this.getAttribute("segment") };
    try {
      const blob = await (await request("GET", `videos/${this.getAttribute("job")}/content`, { params })).blob();
      const image = h("img", { src: URL.createObjectURL(blob), alt: "" });
      image.onload = () => URL.revokeObjectURL(image.src);
      this.replaceChildren(image);
    } catch {
      setTimeout(() => this.isConnected && this.connectedCallback(), RETRY_MS);
    }
  }
}

customElements.define("job-thumbnail", Thumbnail);

export function thumbnail(jobId, segment) {
  return h("job-thumbnail", { job: jobId, segment, "data-key": `${jobId}/${segment}` });
}

/** Shows the images that a job starts from and ends on, as far as it has any and they are finished. */
export function givenPictures(job) {
  const figure = ([variant, caption, given]) =>
    given?.type === "image" &&
    given.sha256 &&
    h(
      "figure",
      { "data-key": `${variant}/${given.sha256}` },
      h(".frame", {}, h("job-thumbnail", { job: job.id, variant })),
      h("figcaption.muted", {}, caption),
    );
  const figures = [
    ["start_image", "Start", job.input_reference],
    ["end_image", "End", job.end_image],
  ].map(figure);
  return figures.some(Boolean) && h(".given", { "data-key": "given" }, figures);
}
