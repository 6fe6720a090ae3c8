// The filters and the pages of a list. They live in the address, so that Back, a reload and a bookmark keep them.

import { input, select } from "./controls.js";
import { h } from "./dom.js";
import { words } from "./format.js";
import { tabBar } from "./parts.js";

const FIRST_PAGE = { after: null, before: null };
const STATUSES = ["in_progress", "queued", "completed", "failed", "cancelled"];
const SEARCH_AFTER_MS = 250;

let searchTimer;

export function filterTo(view, changes) {
  location.hash = view.withParams({ ...changes, ...FIRST_PAGE });
}

const labelled = (label, control) => h("label.filter", { "data-key": label }, h("span.muted", {}, label), control);

export function searchFilter(view) {
  const search = (q) => {
    const address = view.withParams({ q, ...FIRST_PAGE });
    // A whole search makes one entry in the history, and not one for each letter.
    if (view.params.q) location.replace(address);
    else location.hash = address;
  };
  const oninput = ({ target }) => {
    clearTimeout(searchTimer);
    view.typed = target.value;
    searchTimer = setTimeout(() => {
      if (view.isOpen) search(view.typed);
      view.typed = null;
    }, SEARCH_AFTER_MS);
  };
  const value = view.typed ?? view.params.q ?? "";
  return labelled(
    "Search",
    input("q", { type: "search", maxlength: 200, placeholder: "Name, prompt or id", value, oninput }),
  );
}

export function choiceFilter(view, label, name, choices) {
  const onchange = ({ target }) => filterTo(view, { [name]: target.value });
  return labelled(label, select(name, [["", "All"], ...choices], { value: view.params[name] ?? "", onchange }));
}

export function dayFilter(view, label, name) {
  // While a year is being typed, the control reports years such as 20, which are out of its range.
  const onchange = ({ target }) => target.validity.valid && filterTo(view, { [name]: target.value });
  const range = { min: "2000-01-01", max: "2999-12-31" };
  return labelled(label, input(name, { type: "date", value: view.params[name] ?? "", onchange, ...range }));
}

export function statusTabs(view) {
  const tab = (status) => [
    words(status ?? "all"),
    view.withParams({ status, ...FIRST_PAGE }),
    view.params.status === status,
  ];
  return tabBar("Status", [undefined, ...STATUSES].map(tab));
}

/** Only the list of jobs can go a page back. For the others, leave `goesBack` out. */
export function pager(view, page, { goesBack = false } = {}) {
  const { after, before } = view.params;
  const [hasEarlier, hasLater] = before ? [page.has_more, page.last_id] : [after, page.has_more];
  const onclick = () => document.querySelector("main").focus({ preventScroll: true });
  const link = (text, place) => h("a.button", { href: view.withParams({ ...FIRST_PAGE, ...place }), onclick }, text);
  const links = [
    (hasEarlier || (before && !page.first_id)) && link("First page"),
    hasEarlier && goesBack && page.first_id && link("Previous page", { before: page.first_id }),
    hasLater && link("Next page", { after: page.last_id }),
  ];
  return links.some(Boolean) && h("nav.pager", { "aria-label": "Pages", "data-key": "pager" }, links);
}
