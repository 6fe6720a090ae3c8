import { call, get } from "../api.js";
import { h, update } from "../dom.js";
import { dateTime, dotted, plural } from "../format.js";
import { confirmed } from "../forms.js";
import { action, badge, empty, heading, notice, pager, table } from "../parts.js";

export function schedulesPage(view) {
  return async () => {
    const page = await get("schedules", { after: view.params.after, limit: 20 });
    const rows = page.data.map(({ id, name, cron, cron_in_words, timezone, total, next_runs: [next], runs: [last] }) => [
      h("a", { href: `#/schedules/${id}` }, name),
      [h("code", {}, cron), h("p.muted", {}, dotted(cron_in_words, timezone))],
      total,
      next ? h("time", {}, dateTime(next)) : badge("disabled"),
      last && badge(last.status),
    ]);
    const none = empty("No schedules yet", h("p.muted", {}, "A schedule submits a batch again and again, such as every night."));
    update(
      view.root,
      heading("Schedules", null, h("a.button", { href: "#/new/schedule" }, "New schedule")),
      rows.length ? h(".panel", {}, table(["Name", "When", "Jobs", "Next run", "Last run"], rows)) : none,
      pager(view, page),
    );
  };
}

export function schedulePage(view) {
  return async () => {
    const schedule = await get(`schedules/${view.id}`);
    const { name, cron, cron_in_words, timezone, total, enabled, warnings, next_runs, runs } = schedule;
    const past = runs.map(({ due_at, status, message, batch_id }) => [
      h("time", {}, dateTime(due_at)),
      badge(status),
      batch_id ? h("a", { href: `#/batches/${batch_id}` }, "Its batch") : message,
    ]);
    const coming = enabled ? next_runs.map((due) => h("p", {}, dateTime(due))) : h("p.muted", {}, "None: it is disabled.");
    update(
      view.root,
      heading(name, dotted(cron, cron_in_words, timezone, `${plural(total, "job")} a run`), actions(view, schedule)),
      h("", {}, warnings.map((text) => notice("busy", text))),
      h(
        ".columns",
        {},
        h(".panel", {}, h("h2", {}, "Past runs"), past.length ? table(["Due", "Result", ""], past) : h("p.muted", {}, "None yet.")),
        h(".panel", {}, h("h2", {}, "Next runs", h("span.muted", {}, " in your time")), coming),
      ),
    );
  };
}

function actions(view, { id, enabled }) {
  const path = `schedules/${id}`;
  const remove = async () => {
    await call("DELETE", path);
    location.hash = "/schedules";
  };
  return [
    action(view, "Run now", () => call("POST", `${path}/run`)),
    action(view, enabled ? "Disable" : "Enable", () => call("PATCH", path, { body: { enabled: !enabled } })),
    action(view, "Delete", () => confirmed("Delete this schedule?", "The batches that it made stay.", "Delete", remove), "quiet"),
  ];
}
