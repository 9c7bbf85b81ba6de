// A video job: its progress, and then its results on the video.

import { call, jobPath, pause, read, readEvents, renderedVideo, request, sessionPath } from "../api.js";
import { methodOf, nobodyFound } from "../detectors.js";
import { card, checkbox, clock, el, muted, problemNote, warningsNote, workspace } from "../dom.js";
import { paintRegions, paintTracks } from "../paint.js";
import { countsPanel, downloadsPanel, eventsPanel, isCounted, tracksPanel } from "../panels.js";
import { Player } from "../player.js";
import { JobResults } from "../results.js";
import { open } from "../router.js";
import { showLastFrame } from "../sessions.js";
import { loadVideo, objectUrl, snapshot, Stage } from "../stage.js";
import { drafts } from "./setup.js";

const pending = (job) => job.status === "queued" || job.status === "running";
// A browser stops at damage, or plays such a file by other times than the server gave it.
const RETIMED = ["frames_skipped", "video_cut", "timestamps_go_back"];

export async function jobView({ show, signal }, session, job, switcher, isFirst) {
  const draft = isFirst && drafts.get(session.id);
  const stage = new Stage(signal);
  const counts = countsPanel();
  const warnings = warningsNote(job.warnings);
  stage.reshape(job.width * job.pixel_aspect, job.height);
  stage.paintWith((surface) => paintRegions(surface, session));
  counts.show(session.counts);
  const local = draft && !draft.unplayable && (await loadVideo(objectUrl(draft.file, signal), signal));
  if (local) {
    stage.show(local);
    // Some files begin well, and fail later in the browser's decoder.
    local.onerror = () => {
      draft.unplayable = true;
      open("session", session.id, job.id);
    };
  }

  if (pending(job)) {
    const progress = progressCard(job.id);
    show(workspace(session.id, "", [warnings.element, stage.element], [switcher, progress.element, counts.element]));
    job = await follow(job, progress, counts, warnings, signal);
  }

  const again = draft && el("button", { onclick: () => open("setup", draft) }, "Edit and track again");
  const problem = job.status !== "done" && problemNote(job.error?.detail ?? "The job was cancelled.");
  if (!job.frames_done) return show(workspace(session.id, "", [problem, warnings.element], [switcher, again]));

  const summary = muted(`${job.frames_done.toLocaleString()} frames · ${job.width} × ${job.height} · ${methodOf(session)}`);
  const downloads = downloadsPanel(jobPath(job.id), session.id, job.id, signal);
  const present = (left, right) =>
    show(workspace(session.id, summary, [problem, warnings.element, stage.element, ...left], [switcher, counts.element, ...right], downloads));
  stage.say("Preparing the video for this browser…");
  present([], []);
  const retimed = job.warnings.some(({ code }) => RETIMED.includes(code));
  if (local && retimed) local.onerror = null;
  const video = (!retimed && local) || (await serverCopy(job, stage, signal));
  const { player, cards } = await review(session, job, stage, video, signal);
  if (again) {
    again.onclick = async () => open("setup", draft, { frame: player.shown, jpeg: await snapshot(video) });
    again.title = "Draw on the frame that is shown now";
  }
  present([player.element], [again, ...cards]);
}

function progressCard(id) {
  const bar = el("progress", { "aria-label": "Tracking" });
  const text = muted("");
  const cancel = el("button", {}, "Cancel");
  cancel.onclick = async () => {
    cancel.disabled = true;
    await request(`${jobPath(id)}/cancel`, { method: "POST" });
  };
  function show({ status, frames_done, frames_total }) {
    if (frames_done && frames_total) bar.value = frames_done / frames_total;
    const total = frames_total ? ` of about ${frames_total.toLocaleString()}` : "";
    text.textContent = status === "queued" ? "Waiting for a worker…" : `${frames_done.toLocaleString()}${total} frames`;
  }
  return { element: card("Tracking", bar, text, cancel), show };
}

/** The job once it has finished. */
async function follow(job, progress, counts, warnings, signal) {
  while (pending(job)) {
    progress.show(job);
    await pause(300, signal);
    job = await read(jobPath(job.id), signal);
    warnings.show(job.warnings);
    if (job.frames_done) showLastFrame(job.first_frame + job.frames_done - 1);
    counts.show(await read(`${sessionPath(job.session_id)}/counts`, signal));
  }
  return job;
}

async function serverCopy(job, stage, signal) {
  const video = await loadVideo(await renderedVideo(job.id, false, signal), signal);
  if (!video) throw new Error("This browser cannot play H.264 video.");
  stage.show(video);
  // The token in its address expires.
  video.onerror = async () => {
    const time = video.currentTime;
    await pause(1000, signal);
    video.src = await renderedVideo(job.id, false, signal);
    video.currentTime = time;
  };
  return video;
}

async function review(session, job, stage, video, signal) {
  const results = await new JobResults(job, signal).open();
  const stored = await readEvents(session.id, undefined, signal);
  const events = stored.events
    .map((event) => ({ ...event, frame: event.frame - job.first_frame }))
    .filter(({ frame, track_id }) => track_id && frame >= 0 && frame < job.frames_done);
  const counted = events.filter(isCounted);

  const tracks = tracksPanel();
  const log = eventsPanel((event) => clock(results.timeOf(event)), (event) => player.seek(event.frame));
  log.filter.checked = counted.length > 0;
  if (!stored.whole) log.element.append(muted("Earlier events are only in the JSON lines download."));
  const trails = el("input", { type: "checkbox", checked: true, onchange: () => stage.repaint() });
  const lost = el("input", { type: "checkbox", onchange: () => stage.repaint() });

  function onFrame(recent) {
    const { frame, tracks: current } = recent.at(-1);
    const soFar = (name, way) => counted.filter((e) => e.frame <= frame && e.line === name && e.direction === way).length;
    const caption = ({ name }) => (stored.whole ? `${name}: ${soFar(name, "in")} in, ${soFar(name, "out")} out` : name);
    stage.paintWith((surface) => {
      paintRegions(surface, session, caption);
      paintTracks(surface, recent, { trails: trails.checked, lost: lost.checked });
    });
    tracks.show(current);
    log.show(events, frame);
  }

  const player = new Player(video, results, onFrame, signal);
  player.mark(counted.length ? counted : events);
  stage.canvas.onclick = () => player.toggle();
  tracks.element.append(el("div", { className: "actions" }, checkbox(trails, "Trails"), checkbox(lost, "Draw lost tracks")));
  const empty = stored.whole && !events.length && !session.tracks.length && nobodyFound(session);
  return { player, cards: [empty, log.element, tracks.element] };
}
