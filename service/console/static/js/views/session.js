// An existing session: its latest video, or its live tracks if frames came after that.
// The view opens afresh when the session becomes another one, and after an error.

import { pause, poll, read, readAll, sessionPath } from "../api.js";
import { detectorChoice, isNetwork } from "../detectors.js";
import { el, muted, problemNote, select } from "../dom.js";
import { createSession } from "../options.js";
import { go, hashOf, inHash, mayLeave, open, setHash, unsavedWork } from "../router.js";
import { refreshSessions } from "../sessions.js";
import { openWebcam } from "../webcam.js";
import { isPending, jobView } from "./job.js";
import { liveView } from "./live.js";

const LIVE = "live";
const POLL_MILLISECONDS = 2000;

export async function sessionView(page, startWebcam = false) {
  const id = inHash().get("session");
  const loading = el("div", { className: "page" }, el("h1", {}, id), muted("Opening…"));
  page.show(loading);
  try {
    const contents = await readContents(id, page.signal);
    await Promise.all([
      showContents(page, contents, startWebcam),
      reopenOnChange(contents, page.signal),
    ]);
  } catch (error) {
    if (!page.signal.aborted) open("unavailable", id, error);
  }
}

/** Says why a session cannot be shown, until it can. */
export async function unavailableView({ show, signal }, id, error) {
  const retry = el(
    "div",
    { className: "actions" },
    el("button", { onclick: () => go() }, "Try again"),
  );
  show(el("div", { className: "page" }, el("h1", {}, id), problemNote(error.message), retry));
  if (!error.status) return;
  do await pause(POLL_MILLISECONDS, signal);
  while (!(await readContents(id, signal).catch(() => null)));
  go();
}

/** Makes a session for the webcam, once the browser has given it. */
export async function webcamView({ signal }) {
  await openWebcam(signal);
  const detector = await detectorChoice(signal);
  // Motion would only outline parts of whoever sits at the camera.
  if (!isNetwork(detector.usual)) detector.choose(null);
  const { id } = await createSession("webcam", detector.settings());
  refreshSessions();
  signal.throwIfAborted();
  setHash(hashOf({ session: id }));
  open("session", true);
}

async function readContents(id, signal) {
  const session = await read(sessionPath(id), signal);
  const jobs = await readAll(`${sessionPath(id)}/jobs`, signal);
  const latest = jobs.at(-1);
  const isLive = !latest || (!isPending(latest) && session.last_frame_at > latest.created_at);
  return { session, jobs, usual: isLive ? LIVE : latest.id };
}

function reopenOnChange(contents, signal) {
  const outline = ({ session, jobs, usual }) =>
    JSON.stringify([session.created_at, jobs.map(({ id }) => id), usual]);
  return poll(POLL_MILLISECONDS, signal, async () => {
    if (unsavedWork()) return;
    const now = await readContents(contents.session.id, signal);
    if (outline(now) !== outline(contents) && !unsavedWork()) go();
  });
}

async function showContents(page, { session, jobs, usual }, startWebcam) {
  const parts = jobs.map((job, index) => [job.id, `Video ${index + 1}`]);
  if (usual === LIVE || session.last_frame_at) parts.push([LIVE, "Live frames"]);
  const visit = await linkedTrack(session.id, page.signal);
  const holdsVisit = ({ first_frame, frames_done }) =>
    first_frame !== null &&
    first_frame <= visit.best_frame &&
    visit.best_frame < first_frame + frames_done;
  const wanted = visit ? (jobs.find(holdsVisit)?.id ?? LIVE) : inHash().get("part");
  const chosen = parts.some(([part]) => part === wanted) ? wanted : usual;
  const onchange = ({ target }) =>
    mayLeave() ? go(hashOf({ session: session.id, part: target.value })) : (target.value = chosen);
  const switcher =
    parts.length > 1 && select(parts, { value: chosen, onchange, ariaLabel: "What to show" });

  const job = jobs.find(({ id }) => id === chosen);
  if (job) await jobView(page, session, job, { switcher, visit });
  else await liveView(page, session, { switcher, visit, startWebcam });
}

/** The row of the track that the address names. */
async function linkedTrack(id, signal) {
  const track = Number(inHash().get("track"));
  if (!Number.isSafeInteger(track) || track < 1) return undefined;
  const { items } = await read(`${sessionPath(id)}/tracks?limit=1&cursor=${track - 1}`, signal);
  return items.find((row) => row.id === track);
}
