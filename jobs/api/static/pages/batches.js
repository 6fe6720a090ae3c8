import { call, get, request } from "../api.js";
import { h, update } from "../dom.js";
import { ago, dotted, duration, plural, timeLeft } from "../format.js";
import { confirmed } from "../forms.js";
import { action, badge, download, empty, heading, jobCard, notice, pager, progressBar, statusTabs } from "../parts.js";
import { thumbnail } from "../thumbnail.js";
import { PAGE_SIZE } from "./jobs.js";

const COVER_SHOTS = 4;

export function batchesPage(view) {
  const covers = new Map();

  /** Returns the batch's first shots. They are fetched again only while one of them may still get a thumbnail. */
  async function coverOf({ id }) {
    if (!covers.get(id)?.every((job) => job.completed_at || job.segments_done)) {
      covers.set(id, (await get("videos", { batch_id: id, order: "asc", limit: COVER_SHOTS })).data);
    }
    return covers.get(id);
  }

  return async () => {
    const page = await get("batches", { after: view.params.after, limit: 12 });
    const cards = await Promise.all(page.data.map(async (batch) => batchCard(batch, await coverOf(batch))));
    const none = empty("No batches yet", h("p.muted", {}, "A spreadsheet of prompts becomes a batch, a job for each row."));
    const create = h("a.button", { href: "#/new/batch" }, "New batch");
    update(view.root, heading("Batches", null, create), cards.length ? h(".grid", {}, cards) : none, pager(view, page));
  };
}

export function batchPage(view) {
  const { status, after } = view.params;
  return async () => {
    const [batch, shots] = await Promise.all([
      get(`batches/${view.id}`),
      get("videos", { batch_id: view.id, status, after, order: "asc", limit: PAGE_SIZE }),
    ]);
    const subtitle = dotted(tally(batch), batch.gpu_seconds > 0 && `${duration(batch.gpu_seconds)} of device time`);
    update(
      view.root,
      heading(batch.name ?? "Batch", subtitle, actions(view, batch)),
      h(".status.large", {}, progress(batch), !batch.completed_at && progressBar(batch.progress)),
      h("", {}, batch.warnings.map((text) => notice("busy", text))),
      statusTabs(view),
      shots.data.length ? h(".grid", {}, shots.data.map(jobCard)) : empty("No such shots"),
      pager(view, shots),
    );
  };
}

function batchCard(batch, shots) {
  return h(
    "a.card",
    { href: `#/batches/${batch.id}`, "data-key": batch.id },
    h(".cover", {}, shots.map((job) => h(".frame", {}, job.segments_done > 0 && thumbnail(job.id)))),
    h(
      ".card-body",
      {},
      h("h3", {}, batch.name ?? `Batch of ${plural(batch.total, "job")}`),
      h("p.muted", {}, dotted(tally(batch), ago(batch.created_at))),
      h(".status", {}, progress(batch)),
      !batch.completed_at && progressBar(batch.progress),
    ),
  );
}

function tally({ counts, total }) {
  const others = ["failed", "cancelled"].map((status) => counts[status] > 0 && `${counts[status]} ${status}`);
  return dotted(`${counts.completed} of ${total} completed`, ...others);
}

function progress(batch) {
  return [badge(batch.status), !batch.completed_at && h("span.muted", {}, dotted(`${batch.progress}%`, timeLeft(batch)))];
}

function actions(view, { id, name, status, counts, completed_at, film_status }) {
  const path = `batches/${id}`;
  const steer = (verb, params) => () => call("POST", `${path}/${verb}`, { params });
  const report = async () => {
    download(URL.createObjectURL(await (await request("GET", `${path}/manifest`)).blob()), `${name ?? id}.csv`);
  };
  const remove = async () => {
    await call("DELETE", path);
    location.hash = "/batches";
  };
  const cancel = () => confirmed("Cancel this batch?", "Its unfinished jobs stop. What is rendered is kept.", "Cancel batch", steer("cancel"));
  const warning = "All its jobs and their videos are removed for good.";
  return [
    !completed_at && (status === "paused" ? action(view, "Resume", steer("resume"), "primary") : action(view, "Pause", steer("pause"))),
    (counts.failed > 0 || film_status === "failed") && action(view, "Retry failed", steer("retry")),
    counts.cancelled > 0 && action(view, "Retry all unfinished", steer("retry", { cancelled: true })),
    action(view, "Manifest", report),
    !completed_at && action(view, "Cancel", cancel, "danger"),
    completed_at && action(view, "Delete", () => confirmed("Delete this batch?", warning, "Delete", remove), "quiet"),
  ];
}
