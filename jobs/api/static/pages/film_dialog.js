// The dialog that orders a batch's film, in one of its versions.

import { call, getIfThere, submitJob } from "../api.js";
import { field, fileField, input, number, row, select } from "../controls.js";
import { h } from "../dom.js";
import { dotted, duration, plural, sizeOf } from "../format.js";
import { dialog, valuesOf } from "../forms.js";
import { notice, warnings } from "../parts.js";
import { idOf } from "../uploads.js";

export const MAIN = "main";

const FORMATS = [
  ["mp4", "MP4, to watch"],
  ["mov", "ProRes, to edit"],
];
const FITS = [
  ["pad", "Add black bars"],
  ["crop", "Crop to fill the frame"],
];
const MOTIONS = [
  ["repeat", "Repeat or drop frames"],
  ["interpolate", "Interpolate, which is slow"],
];
const SAME = "same";
// The server keeps the last film's value for a field that is left out, so an empty one is sent as this.
const EMPTY = { crossfade: 0, soundtrack_gain_db: 0, loudness: false, size: false, fps: false };

/** Without `version`, it asks for the name of a new one, and starts from the options of the batch's first film. */
export async function filmDialog(batch, version) {
  const own = batch.films.find((film) => film.version === version);
  const like = own ?? (version ? null : batch.films[0]);
  const found = like && (await getIfThere(`videos/${like.id}`));
  const last = found?.film ?? {};
  const keep = (name) => ({
    kept: last[name] ? [own ? SAME : inputOf(found, name)] : [],
    keepLabel: "Keep the last film's",
  });
  const typed = (value, placeholder) => ({ value: value || "", placeholder, inputmode: null });
  const fields = [
    h(
      "p.muted",
      {},
      "The film joins the picked takes as the sheet cuts them. It waits for those that are not finished.",
    ),
    batch.draft_shots.length > 0 &&
      notice("busy", `The film would mix the finals with ${plural(batch.draft_shots.length, "draft")}.`),
    !version && field(input("version", { required: true, maxlength: 40 }), { hint: "A name, such as vertical." }),
    row(
      field(input("size", typed(last.asked_size, "the first shot's"))),
      field(select("fit", FITS, { value: last.fit })),
      field(select("format", FORMATS, { value: last.format })),
    ),
    row(
      field(number("fps", typed(last.asked_fps && found.fps, "the first shot's")), { hint: "Such as 25 or 29.97." }),
      field(select("motion", MOTIONS, { value: last.motion })),
      field(number("crossfade", { value: last.crossfade || "", placeholder: "0" }), {
        hint: "In seconds. 0 is a cut.",
      }),
    ),
    fileField("soundtrack", { accept: "audio/*,video/*", ...keep("soundtrack") }),
    row(
      field(number("soundtrack_gain_db", typed(last.soundtrack_gain_db, "0")), { hint: "In decibels, such as -6." }),
      field(number("loudness", typed(last.loudness, "as it is")), { hint: "In LUFS, such as -16 or -23." }),
    ),
    fileField("subtitles", {
      accept: ".srt,.vtt",
      hint: "SRT or WebVTT, in place of the sheet's own.",
      ...keep("subtitles"),
    }),
  ];
  const bodyOf = async (data) => {
    const file = (name) => (data.get(name) === SAME ? null : idOf(data.get(name) ?? false, name));
    const options = { ...EMPTY, ...valuesOf(data, ...Object.keys(EMPTY), "version", "format", "fit", "motion") };
    return {
      batch_id: batch.id,
      version,
      ...options,
      soundtrack: await file("soundtrack"),
      subtitles: await file("subtitles"),
    };
  };
  const preview = async (data) => {
    const film = await call("POST", "films", { body: { ...(await bodyOf(data)), dry_run: true } });
    const summary = dotted(`A film of ${duration(film.seconds)}`, sizeOf(film), `${film.fps} fps`);
    return h("", {}, notice("good", summary), warnings(film.warnings));
  };
  const send = async (data, headers) => {
    await submitJob("films", await bodyOf(data), headers);
  };
  const title = version ? (version === MAIN ? "Make film" : `Make film: ${version}`) : "Make another version";
  return dialog(title, { fields, label: "Make the film", preview, send });
}

/** A film's soundtrack and its subtitles follow its clips among its inputs. */
function inputOf({ id, film }, name) {
  return `${id.replace("video_", "input_")}_${film.clips + (name === "subtitles" && film.soundtrack ? 1 : 0)}`;
}
