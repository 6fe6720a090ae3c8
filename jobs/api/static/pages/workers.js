import { call, get, isAdmin } from "../api.js";
import { h, update } from "../dom.js";
import { dotted, duration, money, plural, recipeInWords } from "../format.js";
import { action, badge, empty, heading, notice, progressBar, table } from "../parts.js";

// A worker's heartbeat is no event.
const QUIET_MS = 3000;

export function workersPage(view) {
  view.quietMs = QUIET_MS;
  view.concerns = ({ type }) => type === "attempt.started";
  return async () => {
    const [workers, models] = await Promise.all([get("workers"), get("models")]);
    const canDrain = isAdmin();
    const readiness = await fetch("readyz")
      .then((reply) => reply.json())
      .catch(() => ({}));
    const demand = canDrain ? (await get("demand")).data : [];
    const rows = models.data.map((model) => [
      [h("b", {}, model.id), h("p.muted", {}, model.description)],
      model.workers ? h("span.whole", {}, plural(model.workers, "worker")) : h("span.muted", {}, "none"),
      ...demand.filter((row) => row.model === model.id).map(describeDemand),
    ]);
    const none = empty(
      "No worker is alive",
      h("p.muted", {}, "Start one with ", h("code", {}, "longtake worker --model MODEL")),
    );
    const gpuFirst = workers.data.toSorted((one, other) => other.role.localeCompare(one.role));
    update(
      view.root,
      heading("Workers"),
      h("", {}, trouble(readiness, workers.data)),
      h(
        "",
        {},
        workers.unserved_models.map((model) => notice("busy", `Jobs wait for ${model}, which no worker serves.`)),
      ),
      gpuFirst.length
        ? h(
            ".grid.wide",
            {},
            gpuFirst.map((worker) => workerCard(view, worker, canDrain)),
          )
        : none,
      h(".panel", {}, h("h2", {}, "Models"), table(["Model", "Served by", ...(canDrain ? ["Wants"] : [])], rows)),
    );
  };
}

/** A drain is somebody's decision and no fault, and the jobs that have started still finish. */
function trouble({ error, checks = {} }, workers) {
  const isAble = (role) =>
    workers.some((each) => each.role === role && !each.error && !Object.keys(each.errors).length);
  const isOnlyWorkers = Object.entries(checks).every(([name, result]) => name === "workers" || result === "ok");
  if (!error) return null;
  return isOnlyWorkers && workers.some(({ drained }) => drained) && ["gpu", "control"].every(isAble)
    ? notice("busy", "Workers are drained, so they finish the jobs that they hold, and all others wait.")
    : notice("bad", h("b", {}, "Jobs cannot finish. "), error.message);
}

function describeDemand({ workers_wanted: wanted, waiting_gpu_seconds: seconds }) {
  if (!wanted) return h("span.muted", {}, "none");
  return [
    h("span.whole", {}, plural(wanted, "worker")),
    seconds > 0 && h("p.muted", {}, `${duration(seconds)} waiting`),
  ];
}

function workerCard(view, worker, canDrain) {
  const {
    id,
    role,
    offered_models: models,
    error,
    errors,
    video_ids,
    running,
    drained,
    busy_share,
    card,
    memory_bytes,
    placement,
    recipe,
    version,
    price_per_hour: price,
  } = worker;
  const state = drained ? (running ? "draining" : "drained") : running ? "busy" : "idle";
  const steer = () => call("POST", `workers/${encodeURIComponent(id)}/${drained ? "resume" : "drain"}`);
  const title = "A drained worker finishes its job and takes no other.";
  const device = card ? `${card}, ${Math.round(memory_bytes / 2 ** 30)} GB` : role === "gpu" && "No GPU";
  const about = dotted(
    device,
    placement?.replace("_", " "),
    recipeInWords(recipe),
    price && `${money(price)} an hour`,
    version && `Longtake ${version}`,
  );
  const percent = Math.round(100 * busy_share);
  return h(
    ".card.card-body",
    { "data-key": id },
    h(
      ".beside",
      {},
      h("h2", {}, id),
      canDrain && action(view, drained ? "Resume" : "Drain", steer, { style: "small", key: "drain", title }),
    ),
    h("p.muted", {}, role === "gpu" ? `Renders ${models.join(", ")}` : "Joins videos, rescues jobs, sends webhooks"),
    h("p.muted", {}, about),
    drained &&
      h("p", {}, running ? "It finishes its job, and takes no other." : "It takes no job until it is resumed."),
    [...new Set([error, ...Object.values(errors)])].filter(Boolean).map((cause) => notice("bad", cause)),
    Object.entries(recipe?.left_out ?? {}).map(([part, reason]) => notice("busy", `Runs without ${part}. ${reason}`)),
    h(
      ".status",
      {},
      badge(state),
      video_ids.map((job) => h("a", { href: `#/jobs/${job}` }, "Its job")),
    ),
    role === "gpu" && [
      progressBar(percent, "Busy share"),
      h("p.muted", {}, `Device busy for ${percent}% of the last minute`),
    ],
  );
}
