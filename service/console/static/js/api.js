// Requests to the public API. Paths are relative, so the console works under any prefix.

import { askForKey, authorization } from "./key.js";

const TRY_AGAIN = [0, 408, 429, 502, 503, 504];
/** For the errors whose own text speaks to programmers. */
const PLAIN_WORDS = {
  session_not_found: "This session does not exist. It may have been deleted.",
  job_not_found: "This video has been removed.",
  unauthorized: "This server needs a key. Press “Key” to enter one.",
  nothing_to_track: "There is nothing to track. Draw a box, or choose a detector.",
};
const FIELD_PATHS = /\b(lines|zones|ground|time_zone|detector_options)(\.\w+)*: (Value error, )?/g;

class ApiError extends Error {
  constructor(status, body) {
    let problem = {};
    try {
      problem = JSON.parse(body);
    } catch {
      // A proxy answered, or nothing did.
    }
    const unexplained = status ? `The server answered ${status}.` : "The server cannot be reached.";
    super(PLAIN_WORDS[problem.code] ?? problem.detail?.replace(FIELD_PATHS, "") ?? unexplained);
    this.status = status;
    this.code = problem.code;
  }
}

export const sessionPath = (id) => `v1/sessions/${encodeURIComponent(id)}`;
export const jobPath = (id) => `v1/jobs/${encodeURIComponent(id)}`;

/** `crypto.randomUUID` is missing on pages that are not served securely. */
export const randomName = (bytes) =>
  [...crypto.getRandomValues(new Uint8Array(bytes))]
    .map((byte) => byte.toString(16).padStart(2, "0"))
    .join("");

/** The response, if it is a success. Asks for a key when the server wants one. */
export async function request(path, { json, headers = {}, ...options } = {}) {
  if (json) {
    options.body = JSON.stringify(json);
    headers = { ...headers, "Content-Type": "application/json" };
  }
  for (;;) {
    const sent = authorization();
    const response = await fetch(path, { ...options, headers: { ...headers, ...sent } }).catch(
      (error) => {
        throw error.name === "AbortError" ? error : new ApiError(0);
      },
    );
    if (response.ok) return response;
    const error = new ApiError(response.status, await response.text());
    if (error.status !== 401) throw error;
    if (sent.Authorization === authorization().Authorization && !(await askForKey(true)))
      throw error;
  }
}

export const call = async (path, options) => (await request(path, options)).json();

/** Reads a whole body, and waits for a server that is restarting or overloaded. */
function readText(path, signal) {
  const brokenOff = () => Promise.reject(signal?.aborted ? signal.reason : new ApiError(0));
  return patiently(async () => (await request(path, { signal })).text().catch(brokenOff), signal);
}

export const read = async (path, signal) => JSON.parse(await readText(path, signal));

/** All items of a list that comes in pages. */
export async function readAll(path, signal) {
  const items = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await read(
      `${path}?limit=1000${cursor && `&cursor=${encodeURIComponent(cursor)}`}`,
      signal,
    );
    items.push(...page.items);
    cursor = page.next_cursor;
  }
  return items;
}

/** A picture, or null if there is none to be had now. */
export const readPicture = (path, signal) =>
  request(path, { signal })
    .then((response) => response.blob())
    .catch(() => null);

/** Deletes something, which may be gone already. */
export async function remove(path, options) {
  await request(path, { method: "DELETE", ...options }).catch((error) => {
    if (error.status !== 404) throw error;
  });
}

export async function readResults(path, from, to, signal) {
  return (await readText(`${path}/results?from=${from}&to=${to}`, signal))
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** The stored events after the id `after`. `whole` is false if some are no longer kept. */
export async function readEvents(id, after, signal) {
  const query = after ? `&after=${after}` : "";
  const lines = (await readText(`${sessionPath(id)}/events?follow=false${query}`, signal)).split(
    "\n",
  );
  const data = lines
    .filter((line) => line.startsWith("data:"))
    .map((line) => JSON.parse(line.slice(5)));
  const events = data.filter((event) => event.id);
  return { events, whole: !events.length || events[0].id === (after ?? 0) + 1 };
}

/** An address that needs no header, for a video element or a download. */
export async function withToken(address) {
  if (!authorization().Authorization) return address;
  const { token } = await patiently(() => call("v1/tokens", { method: "POST" }));
  return `${address}${address.includes("?") ? "&" : "?"}token=${encodeURIComponent(token)}`;
}

/** Waits until the server has made a job's video, and returns its address. */
export async function renderedVideo(id, tracks, signal) {
  const address = `${jobPath(id)}/video?tracks=${tracks}`;
  const probe = () => request(`${address}&wait=false`, { signal, headers: { Range: "bytes=0-0" } });
  while ((await patiently(probe, signal)).status === 202) await pause(400, signal);
  return withToken(address);
}

/** `fetch` cannot report the progress of a body. */
export function upload(path, body, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const sender = new XMLHttpRequest();
    sender.open("POST", path);
    for (const header of Object.entries(authorization())) sender.setRequestHeader(...header);
    sender.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    sender.onabort = () => reject(signal.reason);
    sender.onerror = sender.onload = () =>
      sender.status === 202
        ? resolve(JSON.parse(sender.response))
        : reject(new ApiError(sender.status, sender.response));
    signal.addEventListener("abort", () => sender.abort());
    sender.send(body);
  });
}

/** Repeats a request that is safe to repeat while the server restarts or is overloaded. */
export async function patiently(attempt, signal) {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!TRY_AGAIN.includes(error.status)) throw error;
      await pause(1000, signal);
    }
  }
}

/** Runs `step` again and again until `signal` aborts, but not while the tab is hidden. */
export async function poll(milliseconds, signal, step) {
  for (;;) {
    await step();
    do await pause(milliseconds, signal);
    while (document.hidden);
  }
}

export async function pause(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal?.throwIfAborted();
}
