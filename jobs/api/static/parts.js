// Elements that several pages share.

import { request } from "./api.js";
import { h } from "./dom.js";
import { plural, words } from "./format.js";
import { inWords } from "./labels.js";

const NOTE = "Note: ";
const TOAST_MS = 8000;
const TONES = {
  good: ["completed", "ready"],
  bad: ["failed", "not_ready"],
  busy: [
    "in_progress",
    "loading",
    "rendering",
    "assembling",
    "busy",
    "partly_completed",
    "out_of_date",
    "draining",
    "draft",
    "behind",
  ],
};

export function badge(state) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(state)) ?? "plain";
  return h(`span.badge.${tone}`, {}, words(state));
}

export function progressBar(value, label = "Progress") {
  return h("progress", { max: 100, value, "aria-label": label });
}

export function heading(title, subtitle, ...actions) {
  document.title = `${title.slice(0, 60)} · Longtake`;
  const text = h("", {}, h("h1", {}, title), subtitle && h("p.muted", {}, subtitle));
  return h("header.heading", {}, text, h(".actions", {}, actions));
}

export const empty = (title, ...rest) => h(".empty", {}, h("h2", {}, title), rest);

export const notice = (tone, ...content) => h(`p.notice.${tone}`, {}, content);

/** The server's notes on how it has read a file are folded away, so that they hide no warning that matters. */
export function warnings(texts) {
  const { notes = [], others = [] } = Object.groupBy(texts.filter(Boolean), (text) =>
    text.startsWith(NOTE) ? "notes" : "others",
  );
  const summary = h("summary.muted", {}, `${plural(notes.length, "note")} on how the file was read`);
  const folded = notes.map((text) => h("p.muted", {}, inWords(text.slice(NOTE.length))));
  return [
    others.map((text) => notice("busy", inWords(text))),
    notes.length > 0 && h("details.notes", {}, summary, folded),
  ];
}

/** `tabs` has a text, an address, and whether that is the current one. */
export function tabBar(label, tabs) {
  const links = tabs.map(([text, href, isCurrent]) => h("a", { href, "aria-current": isCurrent && "true" }, text));
  return h("nav.tabs", { "aria-label": label }, links);
}

/** On a narrow screen each row becomes a block, in which a cell shows its heading from `data-heading`. */
export function table(headings, rows) {
  const head = headings.map((text) => h(text ? "th" : "td", {}, text));
  const cell = (content, column) => h("td", { "data-heading": headings[column] }, h("", {}, content));
  const body = rows.map((cells) => h("tr", {}, cells.map(cell)));
  return h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
}

const pressed = new WeakSet();

/**
 * Makes a button that ignores clicks while `run` is under way, reports a failure, and then refreshes the page. Buttons
 * with the same `key` take each other's place, and so keep the focus.
 */
export function action(view, label, run, { style, key = label, ...attributes } = {}) {
  const onclick = async ({ currentTarget: button }) => {
    if (pressed.has(button)) return;
    pressed.add(button);
    try {
      await run();
    } catch (error) {
      toast(inWords(error.message));
    }
    await view.refresh();
    pressed.delete(button);
  };
  return h(style ? `button.${style}` : "button", { type: "button", onclick, "data-key": key, ...attributes }, label);
}

export function toast(message, tone = "bad") {
  const element = notice(tone, message);
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), TOAST_MS);
}

export function download(href, name = "") {
  h("a", { href, download: name }).click();
}

/** Saves a small reply of the API, which has no signed link. */
export async function downloadReply(name, path, params) {
  download(URL.createObjectURL(await (await request("GET", path, { params })).blob()), name);
}
