// Picks the page that the address names, and keeps it fresh.
//
// A page is a function that takes a `view` and fills `view.root`. It may return a function, which is then called at
// every poll.

import { saveKey, savedKey } from "./api.js";
import { h, update } from "./dom.js";
import { batchPage, batchesPage } from "./pages/batches.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { newBatchPage, newSchedulePage, newVideoPage } from "./pages/new.js";
import { schedulePage, schedulesPage } from "./pages/schedules.js";
import { signInPage } from "./pages/sign_in.js";
import { workersPage } from "./pages/workers.js";
import { badge, empty, withParams } from "./parts.js";

const POLL_MS = 1000;
const HEALTH_MS = 10_000;
const PAGES = [
  [/^jobs$/, jobsPage],
  [/^jobs\/(\w+)$/, jobPage],
  [/^batches$/, batchesPage],
  [/^batches\/(\w+)$/, batchPage],
  [/^schedules$/, schedulesPage],
  [/^schedules\/(\w+)$/, schedulePage],
  [/^workers$/, workersPage],
  [/^new$/, newVideoPage],
  [/^new\/batch$/, newBatchPage],
  [/^new\/schedule$/, newSchedulePage],
];

const offline = document.getElementById("offline");
const signOut = document.getElementById("sign-out");
let current;

function open() {
  const [path, query] = (location.hash.slice(2) || "jobs").split("?");
  const [pattern, page] = PAGES.find(([each]) => each.test(path)) ?? [/^/, (view) => notFound(view.root)];
  const view = { path, id: path.match(pattern)[1], params: Object.fromEntries(new URLSearchParams(query)), root: h("") };
  let poll;
  let last = Promise.resolve();
  // Run the refreshes one after another, so that an older answer is never drawn over a newer one.
  view.refresh = () => (last = last.then(draw));

  async function draw() {
    if (current !== view) return;
    try {
      poll ??= (await page(view)) ?? (() => {});
      await poll();
      offline.hidden = true;
    } catch (error) {
      if (current === view) showFailure(error, view);
    }
  }

  current = view;
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  document.querySelector("main").replaceChildren(view.root);
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = path.startsWith(link.hash.slice(2)) ? "page" : null;
  }
  signOut.hidden = !savedKey();
  scrollTo(0, 0);
  keepFresh(view);
}

async function keepFresh(view) {
  await view.refresh();
  while (current === view) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (!document.hidden) await view.refresh();
  }
}

function showFailure(error, view) {
  // This page of a list starts after a job that has been deleted, so go back to the first page.
  if (error.param === "after" && view.params.after) return location.replace(withParams(view, { after: null }));
  const passing = ![400, 401, 404].includes(error.status);
  offline.hidden = !passing;
  offline.textContent = `${error.message} Trying again.`;
  if (passing) return;
  current = null;
  if (error.status === 401) signInPage(view.root, open);
  else notFound(view.root, error.message);
}

function notFound(root, message = "There is no such page.") {
  root.replaceChildren(empty("Not found", h("p.muted", {}, message), h("a.button", { href: "#/jobs" }, "All jobs")));
}

async function showHealth() {
  const reply = await fetch("readyz").catch(() => null);
  const state = reply?.ok ? badge("ready") : h("span.badge.bad", {}, "Not ready");
  update(document.getElementById("health"), h("a", { href: "#/workers", title: "Whether jobs can finish" }, state));
}

signOut.onclick = () => {
  saveKey(null);
  open();
};
addEventListener("hashchange", open);
setInterval(() => document.hidden || showHealth(), HEALTH_MS);
showHealth();
open();
