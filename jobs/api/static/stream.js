// Follows the server's events. We read the stream ourselves, because an EventSource cannot send the API key.

import { request } from "./api.js";

const RECONNECT_MS = 1000;

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Calls `onEvent` with each event until the returned function is called. It calls `onGap` whenever the stream opens or
 * breaks, since events may have been missed then.
 */
export function followEvents(onEvent, onGap) {
  const stopper = new AbortController();
  (async () => {
    while (!stopper.signal.aborted) {
      // The refresh after the gap meets the same fault, and shows it.
      await readEvents(stopper.signal, onEvent, onGap).catch(() => {});
      onGap();
      await sleep(RECONNECT_MS);
    }
  })();
  return () => stopper.abort();
}

async function readEvents(signal, onEvent, onOpen) {
  const reader = (await request("GET", "events", { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  onOpen();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data:")) onEvent(JSON.parse(line.slice(5)));
  }
}
