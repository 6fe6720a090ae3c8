// Remembers where the user was on each page, so that the way back leads to the same shot or card.

const SETTLING_MS = 3000;
const MOVES = ["wheel", "touchstart", "keydown", "pointerdown", "hashchange"];

const [byEntry, byPath] = [new Map(), new Map()];
let here;

/** Notes the place on the page that is being left. Returns the one that the user had on the new page, if any. */
export function changePlaces(path) {
  if (here) {
    const place = { ...placeNow(), address: here.address };
    byEntry.set(here.entry, place);
    byPath.set(here.path, place);
  }
  const isBackOnBoard = here?.path.startsWith("jobs/") && path.startsWith("batches/");
  here = { entry: history.state ?? Math.random(), path, address: location.hash };
  history.replaceState(here.entry, "");
  const last = isBackOnBoard && byPath.get(path)?.address === here.address ? byPath.get(path) : null;
  return byEntry.get(here.entry) ?? last;
}

/** Returns the address of a batch's board, with the page and the filters that it last had. */
export const boardOf = (batchId) => byPath.get(`batches/${batchId}`)?.address ?? `#/batches/${batchId}`;

/** A board loads only the takes that are near the view, so a distance from the top would lead to another shot. */
function placeNow() {
  const panels = scrollY ? [...document.querySelectorAll("main section[data-key]")] : [];
  const first = panels.find((panel) => panel.getBoundingClientRect().bottom > 0);
  return { top: scrollY, key: first?.dataset.key, offset: first?.getBoundingClientRect().top };
}

/** Holds the place while the page still grows, until the user moves. */
export function returnTo({ top, key, offset }, root) {
  const panel = key && root.querySelector(`section[data-key="${CSS.escape(key)}"]`);
  if (!panel) return scrollTo(0, top);
  const hold = () => scrollBy(0, panel.getBoundingClientRect().top - offset);
  const growth = new ResizeObserver(hold);
  const signal = AbortSignal.timeout(SETTLING_MS);
  for (const type of MOVES) addEventListener(type, () => growth.disconnect(), { signal });
  signal.onabort = () => growth.disconnect();
  hold();
  growth.observe(root);
}
