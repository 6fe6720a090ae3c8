// The takes of a shot or of a still, side by side.

import { call, getAll } from "../api.js";
import { checkbox, field, textarea } from "../controls.js";
import { h, update } from "../dom.js";
import { action } from "../parts.js";
import { jobStatus, lengthOf } from "../states.js";
import { givenPictures, thumbnail } from "../thumbnail.js";
import { differences } from "./differences.js";
import { redoDialog } from "./redo_dialogs.js";

export function drawTakes(view, list, takes) {
  const isEmpty = (take) => Boolean(take.completed_at) && take.status !== "completed" && !take.segments_done;
  update(
    list,
    takes.toSorted((one, other) => isEmpty(one) - isEmpty(other)).map((take) => card(view, take, takes)),
  );
}

/** The take may have been deleted since it was listed, and then the next refresh has its successor. */
export function takesLike(id, otherwise) {
  return getAll(`videos/${id}/takes`).catch((error) => (error.status === 404 ? otherwise : Promise.reject(error)));
}

/** Calls `onChange` with true when the element comes near the view, and with false when it leaves. */
export function whenNearView(element, onChange) {
  new IntersectionObserver((entries) => onChange(entries.at(-1).isIntersecting), { rootMargin: "400px" }).observe(
    element,
  );
}

function card(view, take, takes) {
  const name = `Take ${take.take}`;
  const pick = () => take.picked || call("POST", `videos/${take.id}/pick`);
  const canPick = takes.length > 1 && (take.picked || !["failed", "cancelled"].includes(take.status));
  const pickOptions = {
    key: "pick",
    style: take.picked ? "small.primary" : "small",
    "aria-pressed": String(take.picked),
  };
  return h(
    take.picked && takes.length > 1 ? "li.card.picked" : "li.card",
    { "data-key": take.id, "aria-label": name },
    h(
      ".frame",
      {},
      take.segments_done > 0 && thumbnail(take.id),
      h("take-screen", { "data-key": "screen", job: take.id }),
      h("span.length", { "data-key": "length" }, lengthOf(take)),
    ),
    h(
      ".card-body",
      {},
      h(
        ".beside",
        {},
        h("h3", {}, h("a", { href: `#/jobs/${take.id}` }, name)),
        canPick && action(view, take.picked ? "Picked" : "Pick", pick, pickOptions),
      ),
      take.name !== take.shot_name && take.name && h("p.cause", {}, take.name),
      h(
        "ul.differs",
        {},
        differences(take, takes).map((text) => h("li.cause", { title: text }, text)),
      ),
      givenPictures(take),
      (take.status !== "completed" || take.out_of_date) && jobStatus(take),
    ),
  );
}

export function newTakeDialog(title, { batch_id, shot_id, prompt }) {
  const fields = [
    field(textarea("prompt", { required: true, value: prompt })),
    checkbox("new_seed", "Draw a new seed", { checked: true }),
  ];
  const requestFor = (data) => ({
    shots: [shot_id],
    set: { prompt: data.get("prompt"), ...(data.has("new_seed") && { seed: -1 }) },
  });
  return redoDialog(title, batch_id, { fields, requestFor });
}
