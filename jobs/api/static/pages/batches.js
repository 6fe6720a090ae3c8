import { byOwner, get } from "../api.js";
import { h, update } from "../dom.js";
import { ago, dotted, plural } from "../format.js";
import { pager } from "../lists.js";
import { empty, heading, progressBar } from "../parts.js";
import { batchStatus, tally } from "../states.js";
import { thumbnail } from "../thumbnail.js";

const COVER_SHOTS = 4;

export function batchesPage(view) {
  const covers = new Map();
  view.concerns = (event) => Boolean(event.batch_id);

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
    const none = empty("No batches yet", h("p.muted", {}, "A shot list becomes a batch, and its shots become a film."));
    const create = h("a.button", { href: "#/new/batch" }, "New batch");
    update(view.root, heading("Batches", null, create), cards.length ? h(".grid", {}, cards) : none, pager(view, page));
  };
}

function batchCard(batch, shots) {
  const frames = shots.map((job) => h(".frame", {}, job.segments_done > 0 && thumbnail(job.id)));
  return h(
    "a.card",
    { href: `#/batches/${batch.id}`, "data-key": batch.id },
    h(".cover", {}, frames),
    h(
      ".card-body",
      {},
      h("h2", {}, batch.name ?? `Batch of ${plural(batch.total, "shot")}`),
      h("p.muted", {}, dotted(byOwner(batch), tally(batch), ago(batch.created_at))),
      h(".status", {}, batchStatus(batch)),
      !batch.completed_at && progressBar(batch.progress),
    ),
  );
}
