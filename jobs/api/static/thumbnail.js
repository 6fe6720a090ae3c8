// <job-thumbnail job="ID" [segment="N"]> loads its picture once it is in view. We fetch the picture ourselves, because
// a plain <img> cannot send the API key.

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
    const params = { variant: "thumbnail", segment: this.getAttribute("segment") };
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
