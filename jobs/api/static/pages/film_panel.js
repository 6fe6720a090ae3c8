// The film of one of a batch's versions.

import { linkTo } from "../api.js";
import { h, update } from "../dom.js";
import { dotted, duration, sizeOf } from "../format.js";
import { action, download, notice, warnings } from "../parts.js";
import { jobStatus } from "../states.js";
import { filmDialog, MAIN } from "./film_dialog.js";
import { Player } from "./player.js";

const LOST = { failed: "has failed", cancelled: "was cancelled" };

export class FilmPanel {
  #about = h(".film-about");
  #player;
  #filmId;

  constructor(view, version) {
    this.view = view;
    this.title = version === MAIN ? "The film" : `The film: ${version}`;
    const label = version === MAIN ? "Film" : `Film: ${version}`;
    this.element = h("section.panel.film", { "aria-label": label, "data-key": version });
  }

  /** `state` is the version's entry in the batch's `films`. */
  async show(batch, state, film) {
    if (!film) return;
    if (film.id !== this.#filmId) {
      [this.#filmId, this.#player] = [film.id, new Player()];
      this.element.replaceChildren(this.#player.element, this.#about);
    }
    const again = action(this.view, "Make it again", () => filmDialog(batch, state.version), { style: "small" });
    update(
      this.#about,
      h("h2", {}, h("a", { href: `#/jobs/${film.id}` }, this.title)),
      h("p.muted", {}, dotted(duration(+film.seconds), sizeOf(film), `${film.fps} fps`, describeFilm(film.film))),
      h("", {}, jobStatus(film)),
      h(
        "",
        {},
        state.out_of_date && notice("busy", "The shots or the cut have changed since it was made. ", again),
        state.last_status !== state.status &&
          notice("busy", `A newer film ${LOST[state.last_status]}, so this one is back.`),
        warnings(film.warnings),
      ),
      h(
        ".actions",
        {},
        film.status === "completed" && [saver(this.view, film, "Download film", "video"), extrasOf(this.view, film)],
      ),
    );
    await this.#player.show(film);
  }
}

function saver(view, { id }, label, variant, title) {
  return action(view, label, async () => download(await linkTo(`videos/${id}`, { variant })), { title });
}

/** Returns the buttons for what a finished film has beside its video. */
export function extrasOf(view, film) {
  return [
    film.film.has_subtitles && saver(view, film, "Download subtitles", "subtitles", "As SRT"),
    saver(
      view,
      film,
      "Download for an editor",
      "package",
      "The film, its OpenTimelineIO timeline, and all that this names",
    ),
  ];
}

export function describeFilm({ crossfade, soundtrack, format, fit, motion, loudness, has_subtitles }) {
  return dotted(
    crossfade && `crossfades of ${+crossfade.toFixed(2)} s`,
    soundtrack && "a soundtrack",
    loudness && `${loudness} LUFS`,
    has_subtitles && "subtitles",
    fit === "crop" && "cropped",
    motion === "interpolate" && "interpolated",
    format === "mov" && "ProRes",
  );
}
