import { byOwner, call, get, getIfThere, idempotencyKey } from "../api.js";
import { h, update } from "../dom.js";
import { dateTime, dotted, plural } from "../format.js";
import { confirmed } from "../forms.js";
import { inWords } from "../labels.js";
import { pager } from "../lists.js";
import { action, badge, empty, heading, table, warnings } from "../parts.js";
import { batchState, tally } from "../states.js";
import { settingsOf } from "./schedule_form.js";

const [RUNS_SHOWN, RUNS_KEPT] = [20, 1000];

const concernsARun = ({ batch_id, type }) =>
  Boolean(batch_id) && type.startsWith("video.") && type !== "video.progress";

/** A run only says that it submitted a batch, so its result is that batch's. */
async function withResult(run) {
  const batch = run.batch_id && (await getIfThere(`batches/${run.batch_id}`));
  return { ...run, batch, result: badge(batch ? batchState(batch) : run.status) };
}

export function schedulesPage(view) {
  view.concerns = concernsARun;
  return async () => {
    const page = await get("schedules", { after: view.params.after, limit: 20 });
    const rowOf = async ({ id, name, owner, cron_in_words, timezone, total, next_runs: [next], runs: [last] }) => [
      [h("a", { href: `#/schedules/${id}` }, name), h("p.muted", {}, byOwner({ owner }))],
      [cron_in_words, h("p.muted", {}, timezone)],
      total,
      next ? h("time", {}, dateTime(next)) : badge("disabled"),
      last ? (await withResult(last)).result : "None yet",
    ];
    const rows = await Promise.all(page.data.map(rowOf));
    const none = empty(
      "No schedules yet",
      h("p.muted", {}, "A schedule submits a batch again and again, such as every night."),
    );
    update(
      view.root,
      heading("Schedules", null, h("a.button", { href: "#/new/schedule" }, "New schedule")),
      rows.length ? h(".panel", {}, table(["Name", "When", "Shots", "Next run", "Last run"], rows)) : none,
      pager(view, page),
    );
  };
}

export function schedulePage(view) {
  view.concerns = concernsARun;
  return async () => {
    const skipped = Math.max(0, Math.min(Math.trunc(view.params.after) || 0, RUNS_KEPT - 1));
    const [schedule, models] = await Promise.all([
      get(`schedules/${view.id}`, { runs: Math.min(skipped + RUNS_SHOWN + 1, RUNS_KEPT) }),
      get("models"),
    ]);
    const { name, cron_in_words, timezone, total, enabled, next_runs, runs } = schedule;
    const unserved = schedule.models
      .filter((id) => !models.data.some((model) => model.id === id && model.workers))
      .map((id) => `No worker serves ${id} now, so a run will wait for one.`);
    const end = skipped + RUNS_SHOWN;
    const past = (await Promise.all(runs.slice(skipped, end).map(withResult))).map(
      ({ due_at, result, message, batch }) => [
        h("time", {}, dateTime(due_at)),
        result,
        batch
          ? [h("a", { href: `#/batches/${batch.id}` }, "Its batch"), h("p.muted", {}, tally(batch))]
          : inWords(message ?? "Its batch was deleted."),
      ],
    );
    const coming = enabled
      ? next_runs.map((due) => h("p", {}, dateTime(due)))
      : h("p.muted", {}, "None: it is disabled.");
    update(
      view.root,
      heading(
        name,
        dotted(byOwner(schedule), cron_in_words, timezone, `${plural(total, "shot")} a run`),
        actions(view, schedule),
      ),
      h("", {}, warnings([...unserved, ...schedule.warnings])),
      whatItRenders(schedule),
      h(
        ".columns",
        {},
        h(
          ".panel",
          {},
          h("h2", {}, "Past runs"),
          past.length ? table(["Due", "Result", ""], past) : h("p.muted", {}, "None yet."),
          pager(view, { has_more: runs.length > end, last_id: end }),
        ),
        h(".panel", {}, h("h2", {}, "Next runs", h("span.muted", {}, " in your time")), coming),
      ),
    );
  };
}

function whatItRenders(schedule) {
  const { rows, total, models } = schedule;
  const cells = rows.map(({ name, prompt }) => [name ?? "None", h("p.cause", {}, prompt ?? "None")]);
  return h(
    ".panel",
    {},
    h("h2", {}, "What it renders"),
    h(
      "p.muted",
      {},
      dotted(models.join(", "), settingsOf(schedule), total > rows.length && `the first ${plural(rows.length, "row")}`),
    ),
    table(["Name", "Prompt"], cells),
  );
}

function actions(view, { id, enabled }) {
  const path = `schedules/${id}`;
  // The key outlasts a refresh of the page, so that a second click after a lost reply makes no second batch.
  view.runHeaders ??= idempotencyKey();
  const run = async () => {
    location.hash = `/batches/${(await call("POST", `${path}/run`, { headers: view.runHeaders })).id}`;
  };
  const remove = async () => {
    await call("DELETE", path);
    location.hash = "/schedules";
  };
  return [
    action(view, "Run now", run),
    h("a.button", { href: `#/${path}/edit`, "data-key": "edit" }, "Edit"),
    action(view, enabled ? "Disable" : "Enable", () => call("PATCH", path, { body: { enabled: !enabled } }), {
      key: "enable",
    }),
    action(
      view,
      "Delete",
      () => confirmed("Delete this schedule?", "The batches that it made stay.", "Delete", remove),
      { style: "quiet" },
    ),
  ];
}
