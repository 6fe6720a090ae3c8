// A batch, as a board of its shots with their takes, and its film.

import { byOwner, call, get, getIfThere } from "../api.js";
import { h, update } from "../dom.js";
import { dotted, duration, money, plural } from "../format.js";
import { pager, searchFilter, statusTabs } from "../lists.js";
import { action, empty, heading, notice, progressBar, warnings } from "../parts.js";
import { batchStatus, tally } from "../states.js";
import { batchActions, filmSteps } from "./batch_actions.js";
import { clipsAfter } from "./cut.js";
import { FilmPanel } from "./film_panel.js";
import { redoDrafts, redoOutOfDate } from "./redo_dialogs.js";
import { Shot } from "./shot.js";
import { Still } from "./still.js";

const PAGE_SIZE = 24;

export function batchPage(view) {
  const [top, versions, filters, board, foot] = [h(""), h(""), h(".filters"), h(""), h("")];
  let [shots, stills, films, cut, sheet, revision] = [new Map(), new Map(), new Map(), [], null, 0];
  view.concerns = (event) => event.batch_id === view.id;
  return async () => {
    const { status, q, after, before } = view.params;
    const [batch, page] = await Promise.all([
      get(`batches/${view.id}`),
      get("videos", { batch_id: view.id, status, q, after, before, order: "asc", limit: PAGE_SIZE }),
    ]);
    if (revision !== batch.revision) {
      const hasStills = Object.values(batch.still_counts).some(Boolean);
      [{ data: cut }, sheet] = await Promise.all([
        get(`batches/${view.id}/cut`),
        hasStills && get(`batches/${view.id}/shots`),
      ]);
      revision = batch.revision;
    }
    const around = stillsAround(sheet, page.data);
    const shownStills = [...around.values()].flat(2);
    stills = new Map(shownStills.map(({ id }) => [id, stills.get(id) ?? new Still(view, id)]));
    films = new Map(batch.films.map(({ version }) => [version, films.get(version) ?? new FilmPanel(view, version)]));
    const hasTakes = Object.values(batch.take_counts).some(Boolean);
    const hasRendered = batch.counts.completed + batch.take_counts.completed > 0;
    shots = new Map(page.data.map(({ shot_id: id }) => [id, shots.get(id) ?? new Shot(view, id)]));
    if (!view.root.firstChild) view.root.append(top, versions, filters, board, foot);
    update(top, summary(view, batch, page.data));
    update(filters, statusTabs(view), searchFilter(view));
    update(
      versions,
      [...films.values()].map((film) => film.element),
    );
    const clips = (position) => (status || q ? [] : clipsAfter(cut, position));
    const panels = page.data.map(({ shot_id, batch_position: at }) => [
      at === 1 && clips(0),
      around.get(shot_id)[0].map(({ id }) => stills.get(id).element),
      shots.get(shot_id).element,
      around.get(shot_id)[1].map(({ id }) => stills.get(id).element),
      clips(at),
    ]);
    update(board, shots.size ? panels : empty("No such shots"));
    const editOf = (job) => cut.find(({ shot_id }) => shot_id === job.shot_id);
    update(foot, pager(view, page, { goesBack: true }));
    await Promise.all([
      ...page.data.map((job) => {
        const isHeld = batch.stills_only && job.phase === "paused" && !hasRendered;
        return shots.get(job.shot_id).show(job, { hasTakes, marks: marksOf(batch, job), edit: editOf(job), isHeld });
      }),
      ...shownStills.map((still) => stills.get(still.id).show(still)),
      ...batch.films.map(async (state) => {
        const panel = films.get(state.version);
        await panel.show(batch, state, await getIfThere(`videos/${state.id}`));
      }),
    ]);
  };
}

/** Returns, for each of these shots, the stills that stand above it and those that stand below it. Each stands once. */
function stillsAround(sheet, jobs) {
  const [shots, unseen] = [sheet?.data ?? [], sheet?.stills ?? []].map(
    (all) => new Map(all.map((each) => [each.id, each])),
  );
  const take = (...ids) => ids.flatMap((id) => [unseen.get(id)].filter(() => unseen.delete(id)));
  const portraits = [...unseen.values()].filter(({ is_portrait }) => is_portrait).map(({ id }) => id);
  return new Map(
    jobs.map(({ shot_id: id, batch_position: at }) => [
      id,
      [take(...(at === 1 ? portraits : []), shots.get(id)?.start_still), take(shots.get(id)?.end_still)],
    ]),
  );
}

function approval(view, { id, stills_only, status }) {
  const text =
    status === "paused" ? "Look at the stills, and pick the ones that you like." : "The stills are rendering.";
  const start = action(view, "Render the shots", () => call("POST", `batches/${id}/resume`), {
    style: "small.primary",
  });
  return stills_only && notice("busy", `${text} The shots wait for you. `, start);
}

function summary(view, batch, jobs) {
  const otherTakes = Object.values(batch.take_counts).reduce((sum, count) => sum + count, 0);
  const spent = batch.gpu_seconds + batch.take_gpu_seconds + batch.still_gpu_seconds;
  const subtitle = dotted(
    byOwner(batch),
    tally(batch),
    otherTakes && plural(otherTakes, "other take"),
    batch.still_counts.completed && plural(batch.still_counts.completed, "still"),
    spent && `${duration(spent)} of device time`,
    batch.cost && `a cost of ${money(batch.cost)}`,
  );
  const deleted = batch.total - Object.values(batch.counts).reduce((sum, count) => sum + count);
  const refill = `The takes of ${plural(deleted, "shot")} were deleted. “Upload edited sheet” renders them again, even with the same sheet.`;
  const heldBy = new Set(jobs.filter((job) => !job.waits_for.length).map((job) => job.wait_reason));
  return [
    heading(batch.name ?? "Batch", subtitle, batchActions(view, batch)),
    h(".status.large", {}, batchStatus(batch), !batch.completed_at && progressBar(batch.progress)),
    h("", {}, approval(view, batch)),
    h("", {}, warnings([...heldBy, deleted > 0 && refill]), behind(batch), drafts(view, batch), outOfDate(view, batch)),
    h("", {}, warnings(batch.warnings)),
    h(".actions.steps", {}, filmSteps(view, batch)),
  ];
}

function marksOf({ draft_shots, behind_shots }, { batch_position: at }) {
  return [draft_shots.includes(at) && "draft", behind_shots.includes(at) && "behind"].filter(Boolean);
}

function behind({ behind_shots: shots, to_retry }) {
  const advice = to_retry.failed + to_retry.cancelled ? "A retry tries again." : "“Upload edited sheet” renders it.";
  const text = `An older take fills ${plural(shots.length, "shot")}, because the new one was lost. ${advice}`;
  return shots.length > 0 && notice("busy", text);
}

function drafts(view, batch) {
  const count = batch.draft_shots.length;
  const text = `Beside the finals, the batch has ${plural(count, "draft")}. `;
  const render = action(view, "Render as finals", () => redoDrafts(batch), { style: "small" });
  return count > 0 && notice("busy", text, render);
}

/** The stills come first, because their new takes renew their shots too. */
function outOfDate(view, batch) {
  const { out_of_date_stills: stills, out_of_date_shots: shots } = batch;
  const text = stills.length
    ? `${plural(stills.length, "still")} went on from a portrait or a still that is no longer picked. `
    : `${plural(shots.length, "shot")} went on from a take or a still that is no longer picked. `;
  const stale = stills.length ? stills : shots;
  const renew = action(view, "Bring up to date", () => redoOutOfDate(batch, stale), { style: "small" });
  return stale.length > 0 && notice("busy", text, renew);
}
