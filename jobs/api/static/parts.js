// Elements that several pages share.

import { h } from "./dom.js";
import { ago, dotted, duration, timeLeft, words } from "./format.js";
import { thumbnail } from "./thumbnail.js";

const TOAST_MS = 8000;
const TONES = {
  good: ["completed", "submitted", "enabled", "ready"],
  bad: ["failed"],
  busy: ["in_progress", "loading", "rendering", "assembling", "busy"],
};

export function badge(state) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(state)) ?? "plain";
  return h(`span.badge.${tone}`, {}, words(state));
}

export const jobState = (job) => (job.phase === "paused" || job.status === "in_progress" ? job.phase : job.status);

export function jobProgress(job) {
  const place = job.queue_position && `No. ${job.queue_position} in the queue`;
  return dotted(place || `${job.progress}%`, timeLeft(job));
}

export const progressBar = (percent, label = "Progress") => h("progress", { max: 100, value: percent, "aria-label": label });

export function heading(title, subtitle, ...actions) {
  document.title = `${title.slice(0, 60)} · Longtake`;
  const text = h("", {}, h("h1", {}, title), subtitle && h("p.muted", {}, subtitle));
  return h("header.heading", {}, text, h(".actions", {}, actions));
}

export const empty = (title, ...rest) => h(".empty", {}, h("h2", {}, title), rest);

export const notice = (tone, ...content) => h(`p.notice.${tone}`, {}, content);

export function jobCard(job) {
  const title = job.name ?? (job.prompt || "Film");
  return h(
    "a.card.job",
    { href: `#/jobs/${job.id}`, "data-key": job.id },
    h(".frame", {}, job.segments_done > 0 && thumbnail(job.id), h("span.length", {}, duration(+job.seconds))),
    h(
      ".card-body",
      {},
      h("h3", { title: job.prompt.slice(0, 500) }, job.batch_position && h("span.muted", {}, `${job.batch_position}. `), title),
      h("p.muted", {}, dotted(job.model, job.size.replace("x", "×"), ago(job.created_at))),
      h(".status", {}, badge(jobState(job)), !job.completed_at && h("span.muted", {}, jobProgress(job))),
      job.status === "in_progress" && progressBar(job.progress),
    ),
  );
}

/** Returns the address of the same page, with these parameters changed. */
export function withParams(view, changes) {
  const pairs = Object.entries({ ...view.params, ...changes }).filter(([, value]) => value != null);
  return `#/${view.path}${pairs.length ? `?${new URLSearchParams(pairs)}` : ""}`;
}

export function pager(view, page) {
  if (!page.has_more && !view.params.after) return null;
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    view.params.after && h("a.button", { href: withParams(view, { after: null }) }, "First page"),
    page.has_more && h("a.button", { href: withParams(view, { after: page.last_id }) }, "Next page"),
  );
}

export function statusTabs(view) {
  const tab = (status) => {
    const current = (view.params.status ?? null) === status;
    const href = withParams(view, { status, after: null });
    return h("a", { href, "aria-current": current && "true" }, words(status ?? "all"));
  };
  const statuses = [null, "in_progress", "queued", "completed", "failed", "cancelled"];
  return h("nav.tabs", { "aria-label": "Status" }, statuses.map(tab));
}

export function table(headings, rows) {
  const head = h("thead", {}, h("tr", {}, headings.map((text) => h("th", {}, text))));
  const body = h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell)))));
  return h(".scrolls", {}, h("table", {}, head, body));
}

const pressed = new Set();

/** Makes a button that ignores clicks while `run` is under way, reports a failure, and then refreshes the page. */
export function action(view, label, run, style = "") {
  const onclick = async () => {
    if (pressed.has(label)) return;
    pressed.add(label);
    try {
      await run();
    } catch (error) {
      toast(error.message);
    }
    await view.refresh();
    pressed.delete(label);
  };
  return h(`button${style && `.${style}`}`, { type: "button", onclick, "data-key": label }, label);
}

export function toast(message) {
  const element = notice("bad", message);
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), TOAST_MS);
}

export function download(href, name = "") {
  h("a", { href, download: name }).click();
}
