import { get } from "../api.js";
import { h, update } from "../dom.js";
import { empty, heading, jobCard, pager, statusTabs } from "../parts.js";

export const PAGE_SIZE = 24;

export function jobsPage(view) {
  const { status, after } = view.params;
  return async () => {
    const page = await get("videos", { status, after, limit: PAGE_SIZE });
    const none = status
      ? empty("No such jobs")
      : empty(
          "No jobs yet",
          h("p.muted", {}, "Describe a video, and follow it here as it renders."),
          h("a.button.primary", { href: "#/new" }, "Render the first"),
        );
    const cards = page.data.length ? h(".grid", {}, page.data.map(jobCard)) : none;
    update(view.root, heading("Jobs"), statusTabs(view), cards, pager(view, page));
  };
}
