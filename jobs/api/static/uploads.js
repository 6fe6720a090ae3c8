// Uploads each chosen file once, for a form's previews and for its submit. A job keeps its own hold on an input, so the
// uploads are deleted again afterwards.

import { call, Refusal, request } from "./api.js";

const uploads = new Map();

/** Returns the id for a value of the form's field `param`. The value is a file, or an id already. */
export async function idOf(value, param, entry) {
  if (!(value instanceof File)) return value;
  if (!uploads.has(value)) {
    const body = new FormData();
    body.set("file", value);
    uploads.set(value, call("POST", "files", { body }));
  }
  try {
    return (await uploads.get(value)).id;
  } catch ({ status, message }) {
    uploads.delete(value);
    throw new Refusal(status, { param, entry, message: message.replace(" in `file`", ` in ${value.name}`) });
  }
}

/**
 * Uploads one file after another, which leaves the browser's other connections free. Unless they all belong
 * to one `entry` of a list, each is an entry.
 */
export async function idsOf(values, param, entry) {
  const ids = [];
  for (const value of values) ids.push(await idOf(value, param, entry ?? ids.length + 1));
  return ids;
}

export function dropUploads(values) {
  for (const value of values) {
    // Nobody waits for this, and an upload that stays costs only its space.
    uploads
      .get(value)
      ?.then(({ id }) => request("DELETE", `files/${id}`, { keepalive: true }))
      .catch(() => {});
    uploads.delete(value);
  }
}

addEventListener("pagehide", () => dropUploads(uploads.keys()));
