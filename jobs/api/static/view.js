// One open page, which is drawn again whenever an event concerns it.
//
// A page is a function that takes a view and fills `view.root`. It may return a function, which is then called at every
// refresh. `view.params` can change between two refreshes.

import { whoAmI } from "./api.js";
import { h } from "./dom.js";
import { sleep } from "./stream.js";

// However many events come, a page rests this long between two refreshes.
const REST_MS = 300;
const RETRY_MS = 2000;

export class View {
  root = h("");
  isOpen = true;
  /** A page replaces this, to be refreshed for fewer events. */
  concerns = (_event) => true;
  /** A delete or a rename is no event, so a page is also refreshed after this long without one. */
  quietMs = 20_000;
  #page;
  #report;
  #draw;
  #last = Promise.resolve();
  #hasFailed = false;
  #isStale = false;
  #wake;

  /** `report` is called after each refresh, with the error if it failed. */
  constructor(path, id, page, report) {
    Object.assign(this, { path, id });
    [this.#page, this.#report] = [page, report];
  }

  /** Refreshes run one after another, so that an older answer is never drawn over a newer one. */
  refresh() {
    this.#last = this.#last.then(() => this.isOpen && this.#drawOnce());
    return this.#last;
  }

  refreshSoon() {
    this.#isStale = true;
    this.#wake?.();
  }

  async keepFresh() {
    while (this.isOpen) {
      await sleep(REST_MS);
      if (!this.#isStale) await this.#untilWoken(this.#hasFailed ? RETRY_MS : this.quietMs);
      this.#isStale = false;
      if (!document.hidden) await this.refresh();
    }
  }

  /** Returns the address of this page, with these parameters changed. */
  withParams(changes) {
    const pairs = Object.entries({ ...this.params, ...changes }).filter(([, value]) => value);
    return `#/${this.path}${pairs.length ? `?${new URLSearchParams(pairs)}` : ""}`;
  }

  #untilWoken(ms) {
    return new Promise((resolve) => {
      this.#wake = resolve;
      setTimeout(resolve, ms);
    });
  }

  async #drawOnce() {
    let failure;
    try {
      await whoAmI();
      this.#draw ??= (await this.#page(this)) ?? (() => {});
      await this.#draw();
    } catch (error) {
      failure = error;
    }
    this.#hasFailed = Boolean(failure);
    if (this.isOpen) this.#report(this, failure);
  }
}
