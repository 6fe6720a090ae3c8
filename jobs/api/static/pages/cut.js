// The cut in a batch's sheet, as the board shows it.

import { h } from "../dom.js";
import { dotted } from "../format.js";

export function describeEdit({ from_seconds, to_seconds, crossfade, voice, voice_at, subtitle }) {
  const trim = to_seconds ? `${from_seconds} to ${to_seconds} s` : from_seconds && `from ${from_seconds} s on`;
  return dotted(
    trim && `Uses ${trim}`,
    crossfade != null && (crossfade ? `Fades in for ${crossfade} s` : "Comes in with a cut"),
    voice && `Voice: ${voice}${voice_at ? ` at ${voice_at} s` : ""}`,
    subtitle && `Subtitle: “${subtitle}”`,
  );
}

/** Returns a panel for each row that is a clip, and has this many shots above it. */
export function clipsAfter(cut, position) {
  return cut
    .filter((entry) => entry.after_position === position)
    .map((entry, index) =>
      h(
        "section.panel.clip",
        { "data-key": `clip-${position}-${index}`, "aria-label": `Clip ${entry.name ?? entry.clip}` },
        h("h2", {}, h("span.muted", {}, "Clip "), entry.name ?? entry.clip),
        h("p.muted.edit", {}, dotted(entry.name && entry.clip, describeEdit(entry))),
      ),
    );
}
