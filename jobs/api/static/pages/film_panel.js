// A batch's film, and the dialog that orders it.

import { getIfThere, linkTo, submitJob } from "../api.js";
import { field, fileField, input, number, row, select } from "../controls.js";
import { h, update } from "../dom.js";
import { dotted, duration, plural, sizeOf } from "../format.js";
import { dialog, valuesOf } from "../forms.js";
import { action, download, notice, warnings } from "../parts.js";
import { jobStatus } from "../states.js";
import { idOf } from "../uploads.js";
import { Player } from "./player.js";

const FORMATS = [
  ["mp4", "MP4, to watch"],
  ["mov", "ProRes, to edit"],
];
const LOST = { failed: "has failed", cancelled: "was cancelled" };
const SAME_SOUNDTRACK = "same";

export class FilmPanel {
  #about = h(".film-about");
  #player;
  #filmId;
  element = h("section.panel.film", { hidden: true, "aria-label": "Film" });

  constructor(view) {
    this.view = view;
  }

  async show(batch, film) {
    this.element.hidden = !film;
    if (!film) return;
    if (film.id !== this.#filmId) {
      [this.#filmId, this.#player] = [film.id, new Player()];
      this.element.replaceChildren(this.#player.element, this.#about);
    }
    const save = (variant) => async () => download(await linkTo(`videos/${film.id}`, { variant }));
    const downloads = [
      action(this.view, "Download film", save("video")),
      action(this.view, "Download the cut", save("timeline"), { title: "As OpenTimelineIO, for an editor" }),
    ];
    update(
      this.#about,
      h("h2", {}, h("a", { href: `#/jobs/${film.id}` }, "The film")),
      h("p.muted", {}, dotted(duration(+film.seconds), sizeOf(film), `${film.fps} fps`, describeFilm(film.film))),
      h("", {}, jobStatus(film)),
      h(
        "",
        {},
        batch.film_out_of_date &&
          notice("busy", "The shots have changed since it was made. “Make film” makes it again."),
        batch.last_film_status !== batch.film_status &&
          notice("busy", `A newer film ${LOST[batch.last_film_status]}, so this one is back.`),
        warnings(film.warnings),
      ),
      h(".actions", {}, film.status === "completed" && downloads),
    );
    await this.#player.show(film);
  }
}

export function describeFilm({ crossfade, soundtrack, format }) {
  return dotted(
    crossfade ? `crossfades of ${+crossfade.toFixed(2)} s` : "cuts",
    soundtrack && "a soundtrack",
    format === "mov" && "ProRes",
  );
}

export async function filmDialog(batch) {
  const last = batch.film_id && (await getIfThere(`videos/${batch.film_id}`));
  const unless = last ? "as asked for last time" : "the first shot's";
  const fields = [
    h("p.muted", {}, "The film joins the picked takes in order. It waits for those that are not finished."),
    batch.draft_shots.length > 0 &&
      notice("busy", `The film would mix the finals with ${plural(batch.draft_shots.length, "draft")}.`),
    row(
      field(number("crossfade", { value: last?.film.crossfade || "", placeholder: "0" }), {
        hint: "In seconds. 0 is a cut.",
      }),
      field(select("format", FORMATS, { value: last?.film.format })),
    ),
    fileField("soundtrack", { accept: "audio/*,video/*", kept: last?.film.soundtrack ? [SAME_SOUNDTRACK] : [] }),
    row(field(input("size", { placeholder: unless })), field(number("fps", { placeholder: unless }))),
  ];
  const send = async (data, headers) => {
    // The server keeps the last film's soundtrack if none is given, and drops it for `false`.
    const chosen = data.get("soundtrack") ?? false;
    const soundtrack = chosen === SAME_SOUNDTRACK ? null : await idOf(chosen, "soundtrack");
    await submitJob(
      "films",
      { batch_id: batch.id, crossfade: 0, soundtrack, ...valuesOf(data, "crossfade", "format", "size", "fps") },
      headers,
    );
  };
  return dialog("Make film", { fields, label: "Make the film", send });
}
