// The fields for a shot list's stills and for its cast.

import { Refusal } from "../api.js";
import {
  checkbox,
  entryList,
  field,
  fileField,
  forStills,
  input,
  modelChoices,
  number,
  row,
  select,
} from "../controls.js";
import { h } from "../dom.js";
import { valuesOf } from "../forms.js";
import { idsOf } from "../uploads.js";

let lastCharacter = 0;

export function stillFields(models, { still_model, still_takes, chain_stills, cast = {} }) {
  const choices = [["", "The default"], ...modelChoices(forStills(models))];
  const values = Object.entries(cast).map(([name, character]) => ({ name, ...character }));
  const hint = "{Mara} in a prompt becomes her description. A character without a picture gets a portrait first.";
  return h(
    "details",
    { open: values.length > 0 },
    h("summary", {}, "Stills and a cast"),
    h(
      ".fields",
      {},
      row(
        field(select("still_model", choices, { value: still_model ?? "" })),
        field(number("still_takes", { value: still_takes, placeholder: "as its shot" })),
      ),
      h(
        ".checks",
        {},
        checkbox("stills_only", "Hold the shots until I have looked at the stills"),
        checkbox("chain_stills", "Give each still the one before as a reference", { checked: Boolean(chain_stills) }),
      ),
      entryList("cast", { noun: "character", hint, values, makeEntry: characterFields }),
    ),
  );
}

function characterFields({ name, description, images }) {
  // A character may have any number of pictures, so each has a field of its own for them.
  const pictures = `cast_images_${++lastCharacter}`;
  const filledIn = { required: true, pattern: ".*\\S.*" };
  return h(
    ".fields",
    {},
    field(input("cast_name", { ...filledIn, maxlength: 50, value: name }), { label: "Character" }),
    field(input("cast_description", { ...filledIn, value: description }), { label: "Description" }),
    input("cast_pictures", { type: "hidden", value: pictures }),
    fileField(pictures, {
      label: "Pictures",
      accept: "image/*,.heic",
      multiple: true,
      kept: images,
      keepLabel: "Keep the earlier",
    }),
  );
}

/** Uploads the cast's pictures, and returns the fields for the API's form. */
export async function stillsOf(data) {
  const cast = new Map();
  for (const [index, name] of data
    .getAll("cast_name")
    .map((each) => each.trim())
    .entries()) {
    if (cast.has(name))
      throw new Refusal(400, {
        param: "cast",
        entry: index + 1,
        message: `Two characters are called ${name}. Rename one.`,
      });
    const images = await idsOf(data.getAll(data.getAll("cast_pictures")[index]), "cast", index + 1);
    cast.set(name, { description: data.getAll("cast_description")[index], images });
  }
  const options = valuesOf(data, "still_model", "still_takes", "stills_only", "chain_stills");
  return { ...options, ...(cast.size > 0 && { cast: JSON.stringify(Object.fromEntries(cast)) }) };
}
