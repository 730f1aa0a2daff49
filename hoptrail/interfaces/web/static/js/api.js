// The public JSON API, which is all that the app uses.

import { h } from "./dom.js";
import { query } from "./route.js";

const SESSION = "hoptrail session";

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, { token = localStorage.getItem(SESSION), headers, ...options } = {}) {
  const response = await fetch(`api/${path}`, { ...options, headers: { Authorization: `Bearer ${token}`, ...headers } })
    .catch((error) => {
      throw error.name === "AbortError" ? error : new ApiError("The server cannot be reached. Is hoptrail serve still running?");
    });
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type") === "application/json";
  const reason = isJson ? (await response.json()).detail : `The server failed with status ${response.status}. Its console has the details.`;
  throw new ApiError(reason, response.status);
}

export const get = async (path, parameters, signal) => (await request(path + query(parameters), { signal })).json();
export const blob = async (path, parameters, signal) => (await request(path + query(parameters), { signal })).blob();
export const upload = async (body) => (await request("uploads", { method: "POST", body })).json();

export async function post(path, body = {}) {
  const response = await request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
  return response.status === 204 ? null : response.json();
}

export async function signIn(token) {
  localStorage.setItem(SESSION, (await (await request("session", { method: "POST", token })).json()).key);
}

export async function download(path, parameters, name) {
  const href = URL.createObjectURL(await blob(path, parameters));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

// Tells each event of a job from its start, and returns the finished job. EventSource cannot send a token.
export async function follow(id, onEvent = () => {}, signal) {
  const response = await request(`jobs/${encodeURIComponent(id)}/events`, { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const { value, done } = await reader.read();
    if (done) throw new ApiError("The connection to the server was lost. Reload the page.");
    const blocks = (rest + value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      const [, name, data] = block.match(/\nevent: (\w+)\ndata: (.*)$/s);
      if (name === "end") return JSON.parse(data);
      onEvent(name, JSON.parse(data));
    }
  }
}

// Makes a change, and waits for it.
export async function change(path, body) {
  const job = await follow((await post(path, body)).id);
  if (job.status !== "done") throw new ApiError(job.error ?? "The server stopped before it made the change.");
  return job.result;
}

// A URL may name a job that the server has forgotten.
export async function jobOrNone(id, signal) {
  return id && (await get("jobs", {}, signal)).find((job) => job.id === id);
}
