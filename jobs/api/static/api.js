// Calls the API, with the key if there is one.

const KEY = "longtake.key";

export class Refusal extends Error {
  constructor(status, error) {
    super(error?.message ?? `The server answered ${status}.`);
    Object.assign(this, { status, param: error?.param, problems: error?.problems });
  }
}

export const savedKey = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export function saveKey(key, remember = false) {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
  if (key) (remember ? localStorage : sessionStorage).setItem(KEY, key);
}

export async function request(method, path, { params = {}, body, headers = {}, key = savedKey() } = {}) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value != null && value !== ""));
  const asJson = body && !(body instanceof FormData);
  if (body instanceof FormData) await checkFiles(body);
  // The URL is relative, so that the dashboard also works under a proxy's path prefix.
  const reply = await fetch(`v1/${path}${String(query) && `?${query}`}`, {
    method,
    body: asJson ? JSON.stringify(body) : body,
    headers: { ...headers, ...(key && { Authorization: `Bearer ${key}` }) },
    // Only a GET has a timeout, because one poll that hangs would stop all polling. An upload may take any time.
    signal: method === "GET" ? AbortSignal.timeout(60_000) : null,
  }).catch(() => {
    throw new Refusal(0, { message: "The server does not answer." });
  });
  if (!reply.ok) throw new Refusal(reply.status, (await reply.json().catch(() => ({}))).error);
  return reply;
}

/**
 * Checks that each chosen file can still be read. A browser will not send a file that changed after it was chosen, and
 * reports that with the same error as a server that is down.
 */
async function checkFiles(form) {
  for (const [param, value] of form) {
    await value.slice(0, 1).arrayBuffer?.().catch(() => {
      throw new Refusal(400, { param, message: `${value.name} has changed since it was chosen. Choose it again.` });
    });
  }
}

export async function call(method, path, options) {
  const text = await (await request(method, path, options)).text();
  // Keep a seed as its source text, because it may have more digits than a JavaScript number holds.
  return JSON.parse(text, (name, value, context) => (name === "seed" && value ? (context?.source ?? value) : value));
}

export const get = (path, params) => call("GET", path, { params });

/** Returns a signed link to a job's content, for a tag such as <video> that cannot send the API key. */
export async function linkTo(jobId, params) {
  return `.${(await get(`videos/${jobId}/link`, params)).url}`;
}

/** Returns a header with a new idempotency key. Repeating a request with the same header makes no second job. */
export function idempotencyKey() {
  return { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
}
