// A video job: its progress, and then its results on the video.

import { jobPath, pause, read, readEvents, renderedVideo, request, sessionPath } from "../api.js";
import { methodOf } from "../detectors.js";
import { card, el, muted, problemNote, warningsNote, workspace } from "../dom.js";
import { downloadsPanel } from "../downloads.js";
import { paintRegions } from "../paint.js";
import { countsPanel } from "../panels.js";
import { Player } from "../player.js";
import { reportsPanel } from "../reports.js";
import { JobResults } from "../results.js";
import { Review } from "../review.js";
import { go } from "../router.js";
import { loadVideo, objectUrl, Stage } from "../stage.js";
import { plural } from "../words.js";
import { mend, rerun } from "./mend.js";
import { localFiles } from "./setup.js";

// A browser stops at damage, or plays such a file by other times than the server gave it.
const RETIMED = ["frames_skipped", "video_cut", "timestamps_go_back"];
const RETRY_MILLISECONDS = 1000;

export const isPending = (job) => job.status === "queued" || job.status === "running";

/** `visit` is the row of a track to open the video at. */
export async function jobView({ show, signal }, session, job, { switcher, visit }) {
  const stage = new Stage(signal);
  const counts = countsPanel();
  const warnings = warningsNote(job.warnings);
  stage.reshape(job.width * job.pixel_aspect, job.height);
  stage.paintWith((surface) => paintRegions(surface, session));
  counts.show(session);
  const local = await localCopy(job, stage, signal);

  if (isPending(job)) {
    const progress = progressCard(job.id);
    show(
      workspace(
        session.id,
        "",
        [stage.element, warnings.element],
        [switcher, progress.element, counts.element],
      ),
    );
    while (isPending(job)) {
      progress.show(job);
      await pause(300, signal);
      job = await read(jobPath(job.id), signal);
      session = await read(sessionPath(session.id), signal);
      warnings.show(job.warnings);
      counts.show(session);
    }
  }

  const problem =
    job.status !== "done" && problemNote(job.error?.detail ?? "The job was cancelled.");
  if (!job.frames_done) {
    const again =
      job.width && el("button", { onclick: () => rerun(job, {}, signal) }, "Track again");
    return show(workspace(session.id, "", [problem, warnings.element], [switcher, again]));
  }

  const summary = muted(
    `${plural(job.frames_done, "frame")} · ${job.width} × ${job.height} · ${methodOf(session)}`,
  );
  const present = (left, right, last) =>
    show(workspace(session.id, summary, [problem, ...left, warnings.element], right, last));
  const downloads = downloadsPanel(session.id, job.id, signal);
  const retimed = job.warnings.some(({ code }) => RETIMED.includes(code));
  if (local && retimed) local.onerror = null;
  if (!local || retimed) stage.say("Preparing the video for this browser…");
  present([stage.element], [switcher, counts.element], [downloads]);
  const video = (!retimed && local) || (await serverCopy(job, stage, signal));
  const results = await new JobResults(job, signal).open();
  const review = new Review(
    session,
    job,
    results,
    await readEvents(session.id, undefined, signal),
    stage,
    counts,
    signal,
  );

  let onFrame;
  let recent = [];
  const player = new Player(video, results, (now) => onFrame((recent = now)), signal);
  player.mark(review.marks);
  const last = (await results.frame(job.frames_done - 1)).timestamp;
  const reports = reportsPanel(() => ({ session, timestamp: last }), stage, signal);

  function watch() {
    const edit = el("button", { onclick: startMending }, "Edit and track again");
    present(
      [stage.element, player.element],
      [switcher, edit, review.elsewhere.element, ...review.cards],
      [reports, downloads],
    );
    onFrame = review.takeOver(player);
    if (recent.length) onFrame(recent);
  }
  async function startMending() {
    player.pause();
    const mending = await mend(
      { session, job, stage, events: review.events, onCancel: watch },
      signal,
    );
    stage.canvas.onclick = null;
    onFrame = mending.onFrame;
    present([mending.toolbar, stage.element, player.element], mending.cards);
    if (recent.length) onFrame(recent);
  }
  review.marked = visit?.id;
  watch();
  if (visit) await player.seek(visit.best_frame - job.first_frame);
}

function progressCard(id) {
  const bar = el("progress", { "aria-label": "Tracking" });
  const text = muted("");
  const cancel = el(
    "button",
    { onclick: () => request(`${jobPath(id)}/cancel`, { method: "POST" }) },
    "Cancel",
  );
  function show({ status, frames_done, frames_total, error }) {
    if (frames_done && frames_total) bar.value = frames_done / frames_total;
    const done = frames_total
      ? `${frames_done.toLocaleString()} of about ${plural(frames_total, "frame")}`
      : plural(frames_done, "frame");
    text.textContent = error?.detail ?? (status === "queued" ? "Waiting for a worker…" : done);
  }
  return { element: card("Tracking", bar, text, cancel), show };
}

/** The user's own file, if this tab uploaded it and the browser can play it. */
async function localCopy(job, stage, signal) {
  const video =
    localFiles.has(job.id) && (await loadVideo(objectUrl(localFiles.get(job.id), signal), signal));
  if (!video) return null;
  stage.show(video);
  // Some files begin well, and fail later in the browser's decoder.
  video.onerror = () => {
    localFiles.delete(job.id);
    go();
  };
  return video;
}

async function serverCopy(job, stage, signal) {
  const video = await loadVideo(await renderedVideo(job.id, false, signal), signal);
  if (!video) throw new Error("This browser cannot play H.264 video.");
  stage.show(video);
  resumeAfterErrors(video, () => renderedVideo(job.id, false, signal), signal);
  return video;
}

/** The token in a video's address expires, and its server may restart. */
function resumeAfterErrors(video, findAddress, signal) {
  let [time, playing] = [0, false];
  video.addEventListener("play", () => (playing = true));
  video.addEventListener("pause", () => (playing &&= Boolean(video.error)));
  video.onerror = async () => {
    await pause(RETRY_MILLISECONDS, signal);
    const address = await findAddress();
    // An attempt that failed before it had loaded anything is back at 0.
    if (video.readyState) time = video.currentTime;
    video.src = address;
    video.currentTime = time;
    if (playing) await video.play();
  };
}
