// One still of a batch, or a portrait of its cast, with its takes.

import { h, update } from "../dom.js";
import { dotted } from "../format.js";
import { action } from "../parts.js";
import { drawTakes, newTakeDialog, takesLike, whenNearView } from "./takes.js";

export class Still {
  #header = h("header.heading");
  #list = h("ol.takes");
  #isNearView = false;

  constructor(view, id) {
    this.view = view;
    this.element = h("section.panel.still", { "data-key": id }, this.#header, this.#list);
    whenNearView(this.element, (isNear) => {
      this.#isNearView = isNear;
      if (isNear) view.refreshSoon();
    });
  }

  /** `still` is its entry in the batch's list of shots. */
  async show({ is_portrait, position, name, picked }) {
    const label = is_portrait ? `Portrait of ${name}` : `Still #${position}`;
    this.element.setAttribute("aria-label", label);
    const title = h("h2", {}, is_portrait ? label : dotted(label, name));
    if (!this.#header.firstChild) update(this.#header, h("", {}, title));
    if (!this.#isNearView) return;
    const takes = picked ? await takesLike(picked, []) : [];
    const filler = takes.find((take) => take.picked);
    const again = () => newTakeDialog(`New take: ${label}`, filler);
    update(
      this.#header,
      h(
        "",
        {},
        title,
        h("p.muted.cause", {}, filler?.prompt ?? "Its takes were deleted. “Upload edited sheet” renders it again."),
      ),
      h(".actions", {}, filler && action(this.view, "New take", again, { style: "small" })),
    );
    drawTakes(this.view, this.#list, takes);
  }
}
