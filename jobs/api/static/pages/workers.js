import { get } from "../api.js";
import { h, update } from "../dom.js";
import { plural } from "../format.js";
import { badge, empty, heading, notice, progressBar, table } from "../parts.js";

const READINESS_MS = 5000;

export function workersPage(view) {
  let [trouble, askedAt] = [null, 0];
  return async () => {
    const [workers, models] = await Promise.all([get("workers"), get("models")]);
    if (Date.now() - askedAt > READINESS_MS) {
      [trouble, askedAt] = [(await (await fetch("readyz")).json()).error?.message, Date.now()];
    }
    const rows = models.data.map((model) => [
      [h("b", {}, model.id), h("p.muted", {}, model.description)],
      model.workers ? h("span.whole", {}, plural(model.workers, "worker")) : h("span.muted", {}, "none"),
    ]);
    const none = empty("No worker is alive", h("p.muted", {}, "Start one with ", h("code", {}, "longtake worker --model MODEL")));
    const gpuFirst = workers.data.toSorted((one, other) => other.role.localeCompare(one.role));
    update(
      view.root,
      heading("Workers"),
      h("", {}, trouble && notice("bad", h("b", {}, "Jobs cannot finish. "), trouble)),
      gpuFirst.length ? h(".grid.wide", {}, gpuFirst.map(workerCard)) : none,
      h(".panel", {}, h("h2", {}, "Models"), table(["Model", "Served by"], rows)),
    );
  };
}

function workerCard({ id, role, models, error, errors, video_ids, busy_share, card, memory_bytes, placement, version }) {
  const device = card ? `${card}, ${Math.round(memory_bytes / 2 ** 30)} GB` : role === "gpu" && "No GPU";
  const about = [device, placement?.replace("_", " "), version && `Longtake ${version}`].filter(Boolean).join(" · ");
  const percent = Math.round(100 * busy_share);
  return h(
    ".card.card-body",
    { "data-key": id },
    h("h3", {}, id),
    h("p.muted", {}, role === "gpu" ? `Renders ${models.join(", ") || "nothing"}` : "Joins videos, rescues jobs, sends webhooks"),
    h("p.muted", {}, about),
    [...new Set([error, ...Object.values(errors)])].filter(Boolean).map((cause) => notice("bad", cause)),
    h(".status", {}, badge(video_ids.length ? "busy" : "idle"), video_ids.map((job) => h("a", { href: `#/jobs/${job}` }, "Its job"))),
    role === "gpu" && [progressBar(percent, "Busy share"), h("p.muted", {}, `Device busy for ${percent}% of the last minute`)],
  );
}
