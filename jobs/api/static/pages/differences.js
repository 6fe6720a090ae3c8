// Says in words how a take differs from the others of its shot.

import { duration, timecode } from "../format.js";
import { labelOf } from "../labels.js";

const INPUTS = ["input_reference", "end_image", "video_reference", "audio_reference", "reference_images", "keyframes"];

/** Returns a line for each field in which the takes are not all alike. */
export function differences(take, takes) {
  return Object.entries(take.differs ?? {}).map(([name, value]) => {
    if (name === "num_frames") return `Length: ${duration(+take.seconds)}`;
    if (value == null || value.length === 0) return `${labelOf(name)}: none`;
    if (!INPUTS.includes(name)) return `${labelOf(name)}: ${inShort(value)}`;
    // An input is known by its checksum, which says nothing to a person, so we number those that occur.
    const versions = [...new Set(takes.map((each) => JSON.stringify(each.differs?.[name])))];
    return `${labelOf(name)}: version ${versions.indexOf(JSON.stringify(value)) + 1}`;
  });
}

function inShort(value) {
  if (Array.isArray(value)) return value.map(inShort).join("; ");
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "object") return String(value);
  return "at" in value ? `${value.prompt ?? value.seed} from ${timecode(value.at)}` : Object.values(value).join(" ");
}
