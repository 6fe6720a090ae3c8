// The jobs that are selected in the list, on whichever of its pages, and what can be done to them at once.

import { call, getAll } from "../api.js";
import { field, input, priorityChoices, select } from "../controls.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { confirmed, dialog } from "../forms.js";
import { action } from "../parts.js";
import { fullName } from "../states.js";

const NAMES_SHOWN = 5;

export class Selection {
  #jobs = new Map();
  #filters;
  #view;
  #redraw;

  constructor(view, redraw) {
    [this.#view, this.#redraw] = [view, redraw];
  }

  has({ id }) {
    return this.#jobs.has(id);
  }

  set(jobs, isOn) {
    for (const job of jobs) isOn ? this.#jobs.set(job.id, job) : this.#jobs.delete(job.id);
    this.#redraw();
  }

  /** Other filters end the selection, so that nobody deletes what the list no longer shows. */
  follow(filters, jobs) {
    if (JSON.stringify(filters) !== JSON.stringify(this.#filters)) [this.#filters, this.#jobs] = [filters, new Map()];
    for (const job of jobs) if (this.has(job)) this.#jobs.set(job.id, job);
  }

  bar({ data, total }) {
    const [{ size }, isWholePage] = [this.#jobs, data.every((job) => this.has(job))];
    const onchange = ({ target }) => this.set(data, target.checked);
    const selectAll = async () => {
      const filters = this.#filters;
      const jobs = await getAll("videos", filters);
      if (filters === this.#filters) this.set(jobs, true);
    };
    const small = (label, run, key) => action(this.#view, label, run, { style: "small", key });
    return h(
      ".selection",
      { "data-key": "selection" },
      h("label.check", {}, input("all", { type: "checkbox", checked: isWholePage, onchange }), "Select this page"),
      h("span.muted", { role: "status" }, size > 0 && `${size.toLocaleString()} selected of `, plural(total, "job")),
      isWholePage && size < total && small(`Select all ${total.toLocaleString()} that match`, selectAll, "all"),
      size > 0 && [small("Select none", () => this.#jobs.clear()), this.#actions()],
    );
  }

  #actions() {
    const [view, jobs] = [this.#view, [...this.#jobs.values()]];
    const unfinished = jobs.filter((job) => !job.completed_at);
    const open = plural(unfinished.length, "job");
    const change = (title, changed, control) => () => {
      const own = control();
      const send = (data) => this.#callForEach(changed, "PATCH", "", { [own.name]: data.get(own.name) ?? "" });
      return dialog(title, { fields: field(own), label: "Save", send, sendsOnEnter: true });
    };
    const rename = change("Rename the job", jobs, () => input("name", { maxlength: 200, value: jobs[0].name }));
    const rank = change(`Change the priority of ${open}`, unfinished, () =>
      select("priority", priorityChoices, { value: unfinished[0].priority }),
    );
    const cancel = () =>
      confirmed(`Cancel ${open}?`, "What is rendered is kept.", `Cancel ${open}`, () =>
        this.#callForEach(unfinished, "POST", "/cancel"),
      );
    return [
      jobs.length === 1 && action(view, "Rename", rename, { style: "small" }),
      unfinished.length > 0 && [
        action(view, "Priority", rank, { style: "small" }),
        action(view, "Cancel", cancel, { style: "small.danger" }),
      ],
      action(view, "Delete", () => this.#confirmDelete(), { style: "small.danger" }),
    ];
  }

  async #confirmDelete() {
    // A job that was selected as queued may have finished since, and have left the list with its video.
    if (this.#filters.status) {
      const listed = await getAll("videos", this.#filters);
      this.#jobs = new Map(listed.filter((job) => this.has(job)).map((job) => [job.id, job]));
    }
    const jobs = [...this.#jobs.values()];
    if (!jobs.length) throw new Error("The selected jobs have left this list, so nothing was deleted.");
    const all = plural(jobs.length, "job");
    const names = jobs.slice(0, NAMES_SHOWN).map(fullName).join("; ") + (jobs.length > NAMES_SHOWN ? "; and more" : "");
    await confirmed(`Delete ${all}?`, `These are removed for good, with their videos: ${names}.`, `Delete ${all}`, () =>
      this.#callForEach(jobs, "DELETE", ""),
    );
  }

  /** Skips a job that is gone, so that the same request can be sent again after it has failed half-way. */
  async #callForEach(jobs, method, suffix, body) {
    for (const { id } of jobs) {
      const reply = await call(method, `videos/${id}${suffix}`, { body }).catch((error) =>
        error.status === 404 ? { deleted: true } : Promise.reject(error),
      );
      if (reply.deleted) this.#jobs.delete(id);
      else if (this.has(reply)) this.#jobs.set(id, reply);
    }
  }
}
