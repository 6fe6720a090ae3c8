// One shot of a batch, with its takes side by side.

import { h, update } from "../dom.js";
import { action, badge } from "../parts.js";
import { describeEdit } from "./cut.js";
import { drawTakes, newTakeDialog, takesLike, whenNearView } from "./takes.js";
import { TakesPlayer } from "./takes_player.js";

export class Shot {
  #header = h("header.heading");
  #list = h("ol.takes");
  #player = new TakesPlayer(this.#list);
  #takes = [];
  #isNearView = false;

  constructor(view, id) {
    this.view = view;
    this.element = h("section.panel.shot", { "data-key": id }, this.#header, this.#list, this.#player.element);
    whenNearView(this.element, (isNear) => {
      this.#isNearView = isNear;
      if (isNear && this.hasTakes) view.refreshSoon();
    });
  }

  /** `job` fills the shot. Its other takes are fetched only while the shot is near the view. */
  async show(job, { hasTakes, marks, edit, isHeld }) {
    Object.assign(this, { hasTakes, marks, edit });
    // A shot that waits for the approval of its stills has nothing to show, and would push those apart.
    this.#list.hidden = isHeld;
    if (!hasTakes) this.#takes = [];
    if (!this.#list.firstChild || !(hasTakes && this.#isNearView)) this.#draw(job, this.#takesWith(job));
    if (!(hasTakes && this.#isNearView)) return;
    this.#takes = await takesLike(job.id, [job]);
    this.#draw(job, this.#takes);
  }

  #takesWith(job) {
    const takes = this.#takes.map((take) => (take.id === job.id ? { ...take, ...job } : { ...take, picked: false }));
    return takes.some(({ picked }) => picked) ? takes : [...takes, job];
  }

  #draw(job, takes) {
    this.element.setAttribute("aria-label", `Shot ${job.batch_position}`);
    const title = h("h2", {}, h("span.muted", {}, `#${job.batch_position} `), job.shot_name ?? job.prompt);
    const again = () => newTakeDialog(`New take of shot #${job.batch_position}`, job);
    update(
      this.#header,
      h(
        "",
        {},
        title,
        job.shot_name && h("p.muted.cause", {}, job.prompt),
        this.edit && h("p.muted.edit", {}, describeEdit(this.edit)),
      ),
      h(".actions", {}, this.marks.map(badge), action(this.view, "New take", again, { style: "small" })),
    );
    drawTakes(this.view, this.#list, takes);
    this.#player.show(takes);
  }
}
