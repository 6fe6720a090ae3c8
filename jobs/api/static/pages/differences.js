// Says in words how a take differs from the others of its shot.

import { duration, timecode } from "../format.js";
import { labelOf } from "../labels.js";

const INPUTS = ["input_reference", "end_image", "video_reference", "audio_reference", "reference_images", "keyframes"];
const SHOWN_WHOLE = 50;
const segmenter = new Intl.Segmenter([], { granularity: "word" });
// A board is drawn again and again, and each take is compared with all the others.
const MOST_CACHED = 500;
const cache = new Map();

/** Returns a line for each field in which the takes are not all alike. */
export function differences(take, takes) {
  return Object.entries(take.differs ?? {}).map(([name, value]) => {
    if (name === "num_frames") return `Length: ${duration(+take.seconds)}`;
    if (value == null || value.length === 0) return `${labelOf(name)}: none`;
    const texts = takes.map((each) => inShort(each.differs?.[name] ?? ""));
    if (!INPUTS.includes(name)) return `${labelOf(name)}: ${wordsThatDiffer(inShort(value), texts)}`;
    // An input is known by its checksum, which says nothing to a person, so we number those that occur.
    const versions = [...new Set(takes.map((each) => JSON.stringify(each.differs?.[name])))];
    return `${labelOf(name)}: version ${versions.indexOf(JSON.stringify(value)) + 1}`;
  });
}

/** Keeps each pair of neighbouring words that some take lacks, and so a word of context around each difference. */
function wordsThatDiffer(text, texts) {
  if (text.length <= SHOWN_WHOLE) return text;
  const { words, pairs } = inPairs(text);
  // Beside a text that was written anew, every word would differ, and the one that matters would be cut off.
  const others = texts
    .map(inPairs)
    .filter(({ known }) => 2 * pairs.filter((pair) => known.has(pair)).length > pairs.length);
  const isOwn = pairs.map((pair) => others.some(({ known }) => !known.has(pair)));
  const shown = words.map(({ segment, index }, place) =>
    isOwn[place] || isOwn[place + 1] ? text.slice(index, words[place + 1]?.index ?? index + segment.length) : "\0",
  );
  return isOwn.includes(true) ? shown.join("").replace(/\0+/g, "… ").trim() : text;
}

/** The first pair holds the text's start with its first word, and the last one its last word with its end. */
function inPairs(text) {
  if (cache.size > MOST_CACHED) cache.clear();
  if (!cache.has(text)) {
    const words = [...segmenter.segment(text)].filter(({ segment }) => segment.trim());
    const pairs = [...words, {}].map((word, place) => `${words[place - 1]?.segment ?? ""} ${word.segment ?? ""}`);
    cache.set(text, { words, pairs, known: new Set(pairs) });
  }
  return cache.get(text);
}

function inShort(value) {
  if (Array.isArray(value)) return value.map(inShort).join("; ");
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "object") return String(value);
  return "at" in value ? `${value.prompt ?? value.seed} from ${timecode(value.at)}` : Object.values(value).join(" ");
}
