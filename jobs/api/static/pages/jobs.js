// The list of jobs, with its filters, and what can be done to several jobs at once.

import { call, get, isAdmin } from "../api.js";
import { field, input, priorityChoices, select } from "../controls.js";
import { h, update } from "../dom.js";
import { ago, dotted, plural, sizeOf } from "../format.js";
import { confirmed, dialog } from "../forms.js";
import { choiceFilter, dayFilter, pager, searchFilter, statusTabs } from "../lists.js";
import { action, empty, heading } from "../parts.js";
import { jobStatus, lengthOf, titleOf } from "../states.js";
import { thumbnail } from "../thumbnail.js";

const PAGE_SIZE = 24;
const KINDS = [
  ["video", "Videos"],
  ["still", "Stills"],
  ["film", "Films"],
];

export async function jobsPage(view) {
  const [models, owners] = await Promise.all([
    get("models"),
    isAdmin().then((admin) => (admin ? get("owners") : { data: [] })),
  ]);
  const selected = new Set();
  let page;

  function draw() {
    const select = (jobs, isOn) => {
      for (const { id } of jobs) selected[isOn ? "add" : "delete"](id);
      draw();
    };
    const chosen = page.data.filter(({ id }) => selected.has(id));
    const cards = page.data.map((job) =>
      jobCard(job, selected.has(job.id), ({ target }) => select([job], target.checked)),
    );
    const all = input("all", {
      type: "checkbox",
      checked: chosen.length === cards.length,
      onchange: ({ target }) => select(page.data, target.checked),
    });
    update(
      view.root,
      heading("Jobs"),
      h(
        ".filters",
        {},
        searchFilter(view),
        choiceFilter(
          view,
          "Model",
          "model",
          models.data.map(({ id }) => [id, id]),
        ),
        choiceFilter(view, "Kind", "kind", KINDS),
        owners.data.length > 1 &&
          choiceFilter(
            view,
            "Owner",
            "owner",
            owners.data.map(({ name }) => [name, name]),
          ),
        dayFilter(view, "From", "from"),
        dayFilter(view, "To", "to"),
      ),
      statusTabs(view),
      cards.length > 0 &&
        h(
          ".selection",
          { "data-key": "selection" },
          h("label.check", {}, all, "Select all"),
          selectionActions(view, chosen),
        ),
      cards.length ? h(".grid", { "data-key": "grid" }, cards) : nothingFound(view),
      pager(view, page, { goesBack: true }),
    );
  }

  return async () => {
    const { status, q, model, kind, owner, from, to, after, before } = view.params;
    const days = { created_after: from && startOfDay(from), created_before: to && startOfDay(to, 1) };
    page = await get("videos", { status, q, model, kind, owner, after, before, ...days, limit: PAGE_SIZE });
    view.concerns = (event) => event.type !== "video.progress" || page.data.some(({ id }) => id === event.video_id);
    draw();
  };
}

/** Returns the Unix time at which a day, or the one so many days later, starts where the user is. */
function startOfDay(day, daysLater = 0) {
  const date = new Date(`${day}T00:00`);
  return date.setDate(date.getDate() + daysLater) / 1000;
}

function nothingFound({ params }) {
  if (Object.keys(params).length) return empty("No such jobs", h("a.button", { href: "#/jobs" }, "Show all jobs"));
  return empty(
    "No jobs yet",
    h("p.muted", {}, "Describe a video and follow it here as it renders, or upload a shot list for a film."),
    h(
      ".actions",
      {},
      h("a.button.primary", { href: "#/new" }, "Render the first"),
      h("a.button", { href: "#/new/batch" }, "Upload a shot list"),
    ),
  );
}

function jobCard(job, checked, onchange) {
  const title = titleOf(job).slice(0, 500);
  return h(
    "article.card.job",
    { "data-key": job.id },
    h(".frame", {}, job.segments_done > 0 && thumbnail(job.id), h("span.length", {}, lengthOf(job))),
    h(
      ".card-body",
      {},
      h(
        "h2",
        {},
        h(
          "a",
          { href: `#/jobs/${job.id}` },
          job.batch_position && h("span.muted", {}, `${job.batch_position}. `),
          title,
        ),
      ),
      h(
        "p.muted",
        {},
        dotted(
          job.model,
          sizeOf(job),
          job.batch_position && (job.picked ? "picked" : `another take, seed ${job.seed}`),
          job.priority !== "normal" && `${job.priority} priority`,
          ago(job.created_at),
        ),
      ),
      jobStatus(job),
    ),
    h(
      "label.select",
      {},
      input("job", { type: "checkbox", checked, onchange, "aria-label": `Select ${title.slice(0, 80)}` }),
    ),
  );
}

function selectionActions(view, jobs) {
  const unfinished = jobs.filter((job) => !job.completed_at);
  const [all, open] = [jobs, unfinished].map(({ length }) => plural(length, "job"));
  const change = (title, changed, control) => () => {
    const send = (data) => callForEach(changed, "PATCH", "", Object.fromEntries(data));
    return dialog(title, { fields: field(control()), label: "Save", send, sendsOnEnter: true });
  };
  const rename = change("Rename the job", jobs, () =>
    input("name", { required: true, maxlength: 200, value: jobs[0].name }),
  );
  const rank = change(`Change the priority of ${open}`, unfinished, () =>
    select("priority", priorityChoices, { value: unfinished[0].priority }),
  );
  const cancel = () =>
    confirmed(`Cancel ${open}?`, "What is rendered is kept.", `Cancel ${open}`, () =>
      callForEach(unfinished, "POST", "/cancel"),
    );
  const remove = () =>
    confirmed(`Delete ${all}?`, "Videos and segments are removed for good.", `Delete ${all}`, () =>
      callForEach(jobs, "DELETE", ""),
    );
  return [
    h("span.muted", { role: "status" }, jobs.length > 0 && `${jobs.length} selected`),
    jobs.length === 1 && action(view, "Rename", rename, { style: "small" }),
    unfinished.length > 0 && [
      action(view, "Priority", rank, { style: "small" }),
      action(view, "Cancel", cancel, { style: "small.danger" }),
    ],
    jobs.length > 0 && action(view, "Delete", remove, { style: "small.danger" }),
  ];
}

/** Skips a job that is gone, so that the same request can be sent again after it has failed half-way. */
async function callForEach(jobs, method, suffix, body) {
  for (const { id } of jobs) {
    await call(method, `videos/${id}${suffix}`, { body }).catch(
      (error) => error.status === 404 || Promise.reject(error),
    );
  }
}
