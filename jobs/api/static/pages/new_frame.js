// What stands around the forms for a video, a still, a batch and a schedule.

import { h } from "../dom.js";
import { heading, tabBar } from "../parts.js";

const KINDS = { Video: "#/new", Still: "#/new/still", Batch: "#/new/batch", Schedule: "#/new/schedule" };

export function showNew(view, kind, form) {
  const tabs = Object.entries(KINDS).map(([text, href]) => [text, href, text === kind]);
  view.root.append(
    h(".narrow", {}, heading(`New ${kind.toLowerCase()}`), tabBar("What to submit", tabs), h(".panel", {}, form)),
  );
}
