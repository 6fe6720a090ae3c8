// Calls the API, with the key if there is one.

const KEY = "longtake.key";
const AWAY = "The server does not answer.";

export class Refusal extends Error {
  constructor(status, error, location) {
    super(error?.message ?? `The server answered ${status}.`);
    const { code, param, entry, problems, default: badDefault } = error ?? {};
    Object.assign(this, { status, location, code, param, entry, problems, badDefault });
  }
}

let me;

export const savedKey = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export function saveKey(key, remember = false) {
  me = null;
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
  if (key) (remember ? localStorage : sessionStorage).setItem(KEY, key);
}

export async function request(
  method,
  path,
  { params = {}, body, headers = {}, key = savedKey(), signal, keepalive } = {},
) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value != null && value !== ""));
  const asJson = body && !(body instanceof FormData);
  if (body instanceof FormData) await checkFiles(body);
  // The URL is relative, so that the dashboard also works under a proxy's path prefix.
  const reply = await fetch(`v1/${path}${String(query) && `?${query}`}`, {
    method,
    keepalive,
    body: asJson ? JSON.stringify(body) : body,
    headers: { ...headers, ...(key && { Authorization: `Bearer ${key}` }) },
    // Only a GET has a timeout, because one that hangs would stop all refreshing. An upload may take any time.
    signal: signal ?? (method === "GET" ? AbortSignal.timeout(60_000) : null),
  }).catch(() => {
    throw new Refusal(0, { message: AWAY });
  });
  if (reply.ok) return reply;
  if (reply.status === 401 && key === savedKey()) dispatchEvent(new Event("keyrefused"));
  throw new Refusal(reply.status, (await reply.json().catch(() => ({}))).error, reply.headers.get("Location"));
}

/**
 * Checks that each chosen file can still be read. A browser will not send a file that changed after it was chosen, and
 * reports that with the same error as a server that is down.
 */
async function checkFiles(form) {
  for (const [param, value] of form) {
    if (!(value instanceof File)) continue;
    try {
      await value.slice(0, 1).arrayBuffer();
    } catch {
      throw new Refusal(400, { param, message: `${value.name} has changed since it was chosen. Choose it again.` });
    }
  }
}

export async function call(method, path, options) {
  const text = await (await request(method, path, options)).text();
  // Keep a seed as its source text, because it may have more digits than a JavaScript number holds.
  return JSON.parse(text, (name, value, context) => (name === "seed" && value ? (context?.source ?? value) : value));
}

export const get = (path, params) => call("GET", path, { params });

/** Returns every item of a list that comes in pages. */
export async function getAll(path, params) {
  const items = [];
  let page;
  do {
    page = await get(path, { ...params, limit: 100, after: page?.last_id });
    items.push(...page.data);
  } while (page.has_more);
  return items;
}

/** Returns null for something that has been deleted. */
export function getIfThere(path) {
  return get(path).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
}

export async function whoAmI() {
  me ??= await get("me");
  return me;
}

/** A page is drawn only once `whoAmI` has answered. */
export const isAdmin = () => me?.role === "admin";

/** Only an admin sees the work of several owners, and a server without keys has only one. */
export const byOwner = ({ owner }) => isAdmin() && savedKey() && `by ${owner}`;

/** Makes a job and returns its id. If the idempotency key has made a job already, this returns that one's. */
export async function submitJob(path, body, headers) {
  try {
    return (await call("POST", path, { body, headers })).id;
  } catch (error) {
    if (error.code === "idempotency_conflict" && error.location) return error.location.split("/").pop();
    throw error;
  }
}

/** Returns a signed link to a job's or a batch's content, for a tag such as <video> that cannot send the API key. */
export async function linkTo(path, params) {
  return `.${(await get(`${path}/link`, params)).url}`;
}

/** Returns a header with an idempotency key. Repeating a request with the same header makes no second job. */
export function idempotencyKey(key = crypto.getRandomValues(new Uint32Array(4)).join("-")) {
  return { "Idempotency-Key": key };
}
