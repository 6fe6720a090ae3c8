import { byOwner, get, getAll, request } from "../api.js";
import { h, update } from "../dom.js";
import { dateTime, dotted, duration, money, plural, recipeInWords, sizeOf, timecode, words } from "../format.js";
import { inWords, labelOf } from "../labels.js";
import { badge, heading, notice, progressBar, warnings } from "../parts.js";
import { boardOf } from "../places.js";
import { jobProgress, jobState, titleOf } from "../states.js";
import { givenPictures } from "../thumbnail.js";
import { differences } from "./differences.js";
import { Events } from "./events.js";
import { describeFilm } from "./film_panel.js";
import { jobActions } from "./job_actions.js";
import { Player } from "./player.js";
import { Strip } from "./strip.js";

export function jobPage(view) {
  const [top, details, others, player, events] = [
    h(""),
    h("section.panel"),
    h("section.panel"),
    new Player(),
    new Events(),
  ];
  const picture = h(".player");
  const strip = new Strip(view, player);
  let [takes, areTakesStale] = [[], true];
  return async () => {
    const job = await get(`videos/${view.id}`);
    if (areTakesStale) [takes, areTakesStale] = [await getAll(`videos/${job.id}/takes`), false];
    view.concerns = ({ video_id, type }) => {
      const changesState = type.startsWith("video.") && type !== "video.progress";
      areTakesStale ||= changesState;
      // Another job may be a take of this one's shot, or may have moved this one up in the queue.
      return video_id === job.id || changesState;
    };
    view.quietMs = job.phase === "waiting" ? 3000 : 20_000;
    const subtitle = dotted((takes.length > 1 || job.take > 1) && `Take ${job.take}`, byOwner(job));
    update(top, heading(titleOf(job), subtitle, jobActions(view, job, takes)), status(job), notices(job));
    update(details, h("h2", {}, "Details"), facts(job));
    update(
      others,
      h("h2", {}, "Takes"),
      h(
        "ol.take-links",
        {},
        takes.map((take) => takeLink(take, takes, job)),
      ),
    );
    others.hidden = takes.length < 2;
    if (!view.root.firstChild) {
      const shown = job.kind === "still" ? picture : [player.element, strip.element];
      const [main, side] = [h("", {}, shown, others), h("", {}, details, events.element)];
      view.root.append(top, h(".columns", {}, main, side));
    }
    const showing = job.kind === "still" ? [showStill(picture, job)] : [player.show(job), strip.show(job)];
    await Promise.all([...showing, events.show(job)]);
  };
}

async function showStill(element, { id, status, prompt, completed_at }) {
  if (status !== "completed") {
    update(element, h(".player-note", {}, completed_at ? "It has no picture." : "The still will show here."));
  } else if (!element.querySelector("img")) {
    const reply = await request("GET", `videos/${id}/content`);
    update(element, h(".screen", {}, h("img", { src: URL.createObjectURL(await reply.blob()), alt: prompt })));
  }
}

function status(job) {
  const text = job.completed_at ? dateTime(job.completed_at) : jobProgress(job);
  return h(
    ".status.large",
    {},
    badge(jobState(job)),
    h("span.muted", {}, text),
    !job.completed_at && progressBar(job.progress),
  );
}

function notices(job) {
  const { error, wait_reason, waits_for } = job;
  const link = waits_for.length
    ? h("a", { href: `#/jobs/${waits_for[0]}` }, "See that job")
    : h("a", { href: "#/workers" }, "See the workers");
  return [
    error && notice("bad", h("b", {}, `${words(error.code)}. `), inWords(error.message)),
    wait_reason && notice("busy", inWords(wait_reason), "\n", link),
    warnings([
      job.out_of_date &&
        (job.film
          ? "The shots or the cut have changed since this was made."
          : "This went on from a take or a still that is no longer picked."),
      ...job.warnings,
    ]),
  ];
}

function takeLink(take, takes, current) {
  const name = `Take ${take.take}`;
  return h(
    "li",
    {},
    take.id === current.id ? h("b", {}, `${name} (this one)`) : h("a", { href: `#/jobs/${take.id}` }, name),
    take.picked && badge("picked"),
    take.status !== "completed" && badge(take.status),
    h("span.muted.cause", {}, dotted(take.name !== current.name && take.name, ...differences(take, takes))),
  );
}

function facts(job) {
  const jobLink = (id, text) => id && h("a", { href: `#/jobs/${id}` }, text);
  const given = (input) =>
    input && dotted(input.type, input.size !== "0x0" && sizeOf(input), input.seconds && duration(input.seconds));
  const from = (at, text) => h("p", {}, h("b", {}, `${timecode(at)} `), text);
  const inputs = ["input_reference", "end_image", "video_reference", "audio_reference"].map((name) => [
    labelOf(name),
    given(job[name]),
  ]);
  const rows = {
    Prompt:
      !job.film &&
      h(
        ".scrolls",
        { tabindex: 0 },
        h("p", {}, job.prompt),
        job.timeline.map(({ at, prompt }) => from(at, prompt)),
      ),
    Model: !job.film && dotted(job.model, ...job.loras.map(({ name }) => `LoRA ${name}`)),
    Film: job.film && dotted(plural(job.film.clips, "clip"), describeFilm(job.film)),
    ...(job.kind === "still"
      ? { Still: sizeOf(job) }
      : { Video: dotted(duration(+job.seconds), sizeOf(job), `${job.fps} fps`) }),
    Sampling: !job.film && dotted(`${job.num_inference_steps} steps`, `guidance ${job.guidance_scale}`),
    Seed: job.seeds.length === 1 && String(job.seed),
    Seeds: job.seeds.length > 1 && job.seeds.map(({ at, seed }) => from(at, String(seed))),
    ...Object.fromEntries(inputs),
    Pictures: givenPictures(job),
    Keyframes: job.keyframes.map(({ at }) => timecode(at)).join(", "),
    Priority: job.priority !== "normal" && job.priority,
    Speed:
      job.recipe &&
      recipeInWords(job.recipe) + (job.recipe.speed === "fast" ? ", which changes the picture a little" : ""),
    "Device time": job.gpu_seconds > 0 && duration(job.gpu_seconds),
    Cost: job.cost && money(job.cost),
    Batch:
      job.batch_id &&
      h("a", { href: boardOf(job.batch_id) }, job.batch_position ? `Shot #${job.batch_position}` : "Its batch"),
    "Branch of": jobLink(job.branched_from, `An earlier take, from ${timecode(job.from_seconds)}`),
    Submitted: dateTime(job.created_at),
    Expires: job.expires_at && dateTime(job.expires_at),
    Id: h("code", {}, job.id),
  };
  return h(
    "dl",
    {},
    Object.entries(rows).map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]),
  );
}
