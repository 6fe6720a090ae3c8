// The list of jobs, with its filters.

import { byOwner, get, isAdmin } from "../api.js";
import { input } from "../controls.js";
import { h, update } from "../dom.js";
import { ago, dotted, sizeOf, timecode } from "../format.js";
import { choiceFilter, dayFilter, pager, searchFilter, statusTabs } from "../lists.js";
import { empty, heading } from "../parts.js";
import { fullName, jobStatus, lengthOf, titleOf } from "../states.js";
import { thumbnail } from "../thumbnail.js";
import { Selection } from "./selection.js";

const PAGE_SIZE = 24;
const KINDS = [
  ["video", "Videos"],
  ["still", "Stills"],
  ["film", "Films"],
];

export async function jobsPage(view) {
  const [models, owners] = await Promise.all([get("models"), isAdmin() ? get("owners") : { data: [] }]);
  const selection = new Selection(view, draw);
  let page;

  function draw() {
    const cards = page.data.map((job) =>
      jobCard(job, selection.has(job), ({ target }) => selection.set([job], target.checked)),
    );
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
      cards.length > 0 && selection.bar(page),
      cards.length ? h(".grid", { "data-key": "grid" }, cards) : nothingFound(view),
      pager(view, page, { goesBack: true }),
    );
  }

  return async () => {
    const { status, q, model, kind, owner, from, to, after, before } = view.params;
    const days = { created_after: from && startOfDay(from), created_before: to && startOfDay(to, 1) };
    const filters = { status, q, model, kind, owner, ...days };
    page = await get("videos", { ...filters, after, before, limit: PAGE_SIZE, with_total: true });
    selection.follow(filters, page.data);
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
          (job.take > 1 || (job.batch_position && !job.picked)) && `Take ${job.take}`,
          job.branched_from && (job.from_seconds ? `anew from ${timecode(job.from_seconds)}` : "a redo"),
          job.batch_position && job.picked && "picked",
          job.model,
          sizeOf(job),
          !job.film && `seed ${job.seed}`,
          byOwner(job),
          job.priority !== "normal" && `${job.priority} priority`,
          ago(job.created_at),
        ),
      ),
      jobStatus(job),
    ),
    h(
      "label.select",
      {},
      input("job", { type: "checkbox", checked, onchange, "aria-label": `Select ${fullName(job)}` }),
    ),
  );
}
