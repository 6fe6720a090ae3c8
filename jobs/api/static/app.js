// Opens the page that the address names.

import { isAdmin, Refusal, savedKey, saveKey, whoAmI } from "./api.js";
import { h, update } from "./dom.js";
import { inWords } from "./labels.js";
import { batchPage } from "./pages/batch.js";
import { batchesPage } from "./pages/batches.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { keysPage } from "./pages/keys.js";
import { newBatchPage } from "./pages/new_batch.js";
import { newStillPage } from "./pages/new_still.js";
import { newVideoPage } from "./pages/new_video.js";
import { scheduleFormPage } from "./pages/schedule_form.js";
import { schedulePage, schedulesPage } from "./pages/schedules.js";
import { signInPage } from "./pages/sign_in.js";
import { usagePage } from "./pages/usage.js";
import { workersPage } from "./pages/workers.js";
import { badge, heading } from "./parts.js";
import { changePlaces, returnTo } from "./places.js";
import { followEvents } from "./stream.js";
import { View } from "./view.js";

const HEALTH_MS = 10_000;
const PAGES = [
  [/^jobs$/, jobsPage],
  [/^jobs\/(\w+)$/, jobPage],
  [/^batches$/, batchesPage],
  [/^batches\/(\w+)$/, batchPage],
  [/^schedules$/, schedulesPage],
  [/^schedules\/(\w+)$/, schedulePage],
  [/^schedules\/(\w+)\/edit$/, scheduleFormPage],
  [/^workers$/, workersPage],
  [/^usage$/, usagePage],
  [/^keys$/, keysPage],
  [/^new(?:\/like\/(\w+))?$/, newVideoPage],
  [/^new\/still(?:\/like\/(\w+))?$/, newStillPage],
  [/^new\/batch$/, newBatchPage],
  [/^new\/schedule$/, scheduleFormPage],
  [/^/, ({ root }) => showDeadEnd(root, "Not found", "There is no such page.")],
];

const main = document.querySelector("main");
const byId = (id) => document.getElementById(id);
const [offline, signOut, keysLink, signedInAs] = ["offline", "sign-out", "keys-link", "me"].map(byId);
const firstKey = savedKey();
let current, stopFollowing;

async function open() {
  const [path, query] = (location.hash.slice(2) || "jobs").split("?");
  const [params, isNewPage] = [Object.fromEntries(new URLSearchParams(query)), current?.path !== path];
  const isOnlyFiltered = !isNewPage && ["after", "before"].every((name) => params[name] === current.params[name]);
  const place = changePlaces(path) ?? { top: isOnlyFiltered ? scrollY : 0 };
  if (isNewPage) start(path);
  const view = current;
  view.params = params;
  await view.refresh();
  if (!view.isOpen) return;
  returnTo(place, view.root);
  if (isNewPage) view.keepFresh();
}

function start(path) {
  const [pattern, page] = PAGES.find(([each]) => each.test(path));
  const isFirst = !main.firstChild;
  close();
  current = new View(path, path.match(pattern)[1], page, report);
  main.replaceChildren(current.root);
  if (!isFirst) main.focus({ preventScroll: true });
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = path.startsWith(link.hash.slice(2)) ? "page" : null;
  }
  signOut.hidden = !savedKey();
  // The page's own requests show whatever makes this one fail.
  whoAmI().then(showWhoIsSignedIn, () => {});
  followWhileSeen();
}

function showWhoIsSignedIn({ name, role }) {
  keysLink.hidden = !isAdmin();
  signedInAs.hidden = !savedKey();
  signedInAs.textContent = name === role ? name : `${name} (${role})`;
  signedInAs.title = `Signed in as ${signedInAs.textContent}`;
}

function close() {
  if (current) current.isOpen = false;
  current = null;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/** A hidden tab gives its stream up, because a browser allows only about six connections to one server. */
function followWhileSeen() {
  if (current && !document.hidden) {
    const onEvent = (event) => current?.concerns(event) && current.refreshSoon();
    stopFollowing ??= followEvents(onEvent, () => current?.refreshSoon());
  } else {
    stopFollowing?.();
    stopFollowing = null;
  }
}

function report(view, error) {
  offline.hidden = true;
  if (!error) return;
  if (["after", "before"].includes(error.param) && view.params[error.param]) {
    // This page of a list starts at a job that has been deleted, so go back to the first page.
    location.replace(view.withParams({ after: null, before: null }));
  } else if ([400, 403, 404].includes(error.status)) {
    close();
    showDeadEnd(view.root, error.status === 404 ? "Not found" : "This page cannot be shown", inWords(error.message));
  } else {
    offline.hidden = false;
    offline.textContent = `${error.message} Trying again.`;
    if (!(error instanceof Refusal || error instanceof DOMException)) reportError(error);
  }
}

function showDeadEnd(root, title, message) {
  root.replaceChildren(heading(title, message, h("a.button", { href: "#/jobs" }, "All jobs")));
}

function askForKey() {
  if (main.querySelector(".sign-in")) return;
  const hadKey = Boolean(savedKey());
  close();
  saveKey(null);
  followWhileSeen();
  offline.hidden = signOut.hidden = keysLink.hidden = signedInAs.hidden = true;
  document.getElementById("toasts").replaceChildren();
  // Whoever signs in gets a page that is loaded anew, so that nothing is left of what the last person had typed.
  signInPage(main, hadKey, () => location.reload());
}

async function showHealth() {
  const reply = await fetch("readyz").catch(() => null);
  const link = h(
    "a",
    { href: "#/workers", title: "Whether jobs can finish" },
    badge(reply?.ok ? "ready" : "not_ready"),
  );
  update(document.getElementById("health"), link);
}

/** The second click of a double click would land on whatever the first has put there, and a held key would repeat. */
function ignoreRepeats(event) {
  const isRepeat = event.type === "click" ? event.detail > 1 : event.repeat && event.key === "Enter";
  if (!isRepeat || !event.target.closest("button:not(.repeats), a")) return;
  event.preventDefault();
  event.stopPropagation();
}

signOut.onclick = () => {
  saveKey(null);
  askForKey();
};
document.getElementById("skip").onclick = () => main.focus();
history.scrollRestoration = "manual";
addEventListener("hashchange", open);
addEventListener("keyrefused", askForKey);
// Another tab may have signed out, or in as somebody else, also while this page lay in the browser's history.
for (const type of ["storage", "pageshow"]) addEventListener(type, () => savedKey() === firstKey || location.reload());
addEventListener("click", ignoreRepeats, { capture: true });
addEventListener("keydown", ignoreRepeats, { capture: true });
document.addEventListener("visibilitychange", followWhileSeen);
setInterval(() => document.hidden || showHealth(), HEALTH_MS);
showHealth();
open();
