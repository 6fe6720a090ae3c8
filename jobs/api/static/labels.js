// What the dashboard calls the API's fields.

import { words } from "./format.js";

const LABELS = {
  attachments: "Files that it names",
  audio_reference: "Sound to follow",
  batch_id: "The batch",
  boundary_ratio: "Boundary",
  color_anchor: "Hold the colours",
  fit: "Another shape",
  fps: "Frame rate",
  generate_sound: "Make sound",
  gpu_hours_per_month: "GPU hours a month",
  guidance_scale: "Guidance",
  guidance_scale_2: "Second guidance",
  input_reference: "Start from",
  lora: "LoRA",
  loras: "LoRAs",
  max_gpu_seconds: "Time limit",
  max_priority: "Highest priority",
  max_queued: "Most jobs unfinished",
  max_running: "Most jobs at once",
  motion: "Another rate",
  num_frames: "Frames",
  num_inference_steps: "Steps",
  soundtrack_gain_db: "Soundtrack gain",
  still_model: "Model for stills",
  still_takes: "Takes of each still",
  stills_only: "Hold the shots",
  timeline: "Changes of prompt",
  timezone: "Time zone",
  video_reference: "Source video",
};

export const labelOf = (name) => (Object.hasOwn(LABELS, name) ? LABELS[name] : words(name));

/** Rewrites a message of the API, which names fields in backticks. `ownLabel` gives a form's own label for a name. */
export function inWords(message, ownLabel = () => null) {
  return message.replace(
    /`([^`]+)`/g,
    (_, name) => `“${ownLabel(name) ?? (/^[a-z0-9_]+$/.test(name) ? labelOf(name) : name)}”`,
  );
}
