// Sorts the files that were chosen as a shot list: a sheet with the files that it names, or pictures with captions.

import { Refusal } from "../api.js";
import { idsOf } from "../uploads.js";

const PICTURE = /\.(jpe?g|jpe|jfif|a?png|webp|hei[cf]|hif|avif|gif|tiff?|bmp)$/i;
const SHEET = /\.(csv|tsv|xls[xmb]?|ods|json|jsonl|ndjson)$/i;
// The server refuses a caption that is longer than a mebibyte, and needs no more than that to do so.
const CAPTION_BYTES = 2 ** 20 + 1;

/** Returns the sheet among the files, or nothing if they are pictures with captions. */
function sheetAmong(files) {
  const sheets = files.filter(({ name }) => (files.length > 1 ? SHEET.test(name) : !PICTURE.test(name)));
  if (sheets.length < 2) return sheets[0];
  throw new Refusal(400, { param: "file", message: `Choose either ${sheets[0].name} or ${sheets[1].name}.` });
}

/** Uploads the pictures and the other inputs, and returns the fields for the API's form. */
export async function shotFilesOf(data) {
  const [chosen, more] = [data.getAll("file"), data.getAll("attachments")];
  const file = sheetAmong(chosen);
  const own = chosen.filter((each) => (file ? each !== file : PICTURE.test(each.name)));
  const ids = [...(await idsOf(own, "file")), ...(await idsOf(more, "attachments"))];
  const attachments = byName([...own, ...more], ids);
  if (file) return { file, attachments };
  const others = chosen.filter((each) => !own.includes(each));
  return { attachments, captions: byName(others, await Promise.all(others.map(asCaption))) };
}

const byName = (files, values) =>
  JSON.stringify(Object.fromEntries(files.map(({ name }, index) => [name, values[index]])));

/** Of a file that is no caption, the server needs only the name, to say that it is skipped. */
function asCaption(file) {
  if (!/\.txt$/i.test(file.name)) return "";
  return new Promise((resolve, reject) => {
    const message = `${file.name} has changed since it was chosen. Choose it again.`;
    const reader = Object.assign(new FileReader(), {
      onload: () => resolve(reader.result.split(",")[1] ?? ""),
      onerror: () => reject(new Refusal(400, { param: "file", message })),
    });
    reader.readAsDataURL(file.slice(0, CAPTION_BYTES));
  });
}

export function nameOfSheet(data) {
  const name = sheetAmong(data.getAll("file"))?.name ?? (data.has("storyboard") ? "Storyboard" : "Pictures");
  return name.replace(/(?<=.)\.\w+$/, "").slice(0, 200);
}
