// A video job: its progress, and then its results on the video.

import { jobPath, pause, read, readEvents, renderedVideo, request, sessionPath } from "../api.js";
import { methodOf, nobodyFound } from "../detectors.js";
import { card, checkbox, el, muted, problemNote, warningsNote, workspace } from "../dom.js";
import { downloadsPanel } from "../downloads.js";
import { EventsPanel, isCounted, visitsAt } from "../events.js";
import { trackAt } from "../geometry.js";
import { paintRegions, paintTracks } from "../paint.js";
import { countsPanel, tracksPanel } from "../panels.js";
import { Player } from "../player.js";
import { reportsPanel } from "../reports.js";
import { JobResults } from "../results.js";
import { go } from "../router.js";
import { loadVideo, objectUrl, Stage } from "../stage.js";
import { finder } from "../visits.js";
import { clock, isDated, plural, when } from "../words.js";
import { mend, rerun } from "./mend.js";
import { localFiles } from "./setup.js";

// A browser stops at damage, or plays such a file by other times than the server gave it.
const RETIMED = ["frames_skipped", "video_cut", "timestamps_go_back"];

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
    show(workspace(session.id, "", [stage.element, warnings.element], [switcher, progress.element, counts.element]));
    while (isPending(job)) {
      progress.show(job);
      await pause(300, signal);
      job = await read(jobPath(job.id), signal);
      session = await read(sessionPath(session.id), signal);
      warnings.show(job.warnings);
      counts.show(session);
    }
  }

  const problem = job.status !== "done" && problemNote(job.error?.detail ?? "The job was cancelled.");
  if (!job.frames_done) {
    const again = job.width && el("button", { onclick: () => rerun(job, {}, signal) }, "Track again");
    return show(workspace(session.id, "", [problem, warnings.element], [switcher, again]));
  }

  const summary = muted(`${plural(job.frames_done, "frame")} · ${job.width} × ${job.height} · ${methodOf(session)}`);
  const present = (left, right, last) => show(workspace(session.id, summary, [problem, ...left, warnings.element], right, last));
  const downloads = downloadsPanel(session.id, job.id, signal);
  const retimed = job.warnings.some(({ code }) => RETIMED.includes(code));
  if (local && retimed) local.onerror = null;
  if (!local || retimed) stage.say("Preparing the video for this browser…");
  present([stage.element], [switcher, counts.element], [downloads]);
  const video = (!retimed && local) || (await serverCopy(job, stage, signal));
  const results = await new JobResults(job, signal).open();
  const review = new Review(session, job, results, await readEvents(session.id, undefined, signal), stage, counts, signal);

  let onFrame;
  let recent = [];
  const player = new Player(video, results, (now) => onFrame((recent = now)), signal);
  player.mark(review.marks);
  const last = (await results.frame(job.frames_done - 1)).timestamp;
  const reports = reportsPanel(() => ({ session, timestamp: last }), stage, signal);

  function watch() {
    const edit = el("button", { onclick: startMending }, "Edit and track again");
    present([stage.element, player.element], [switcher, edit, review.elsewhere.element, counts.element, ...review.cards], [reports, downloads]);
    onFrame = review.takeOver(player);
    if (recent.length) onFrame(recent);
  }
  async function startMending() {
    player.pause();
    const mending = await mend({ session, job, stage, events: review.events, onCancel: watch }, signal);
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
  const cancel = el("button", { onclick: () => request(`${jobPath(id)}/cancel`, { method: "POST" }) }, "Cancel");
  function show({ status, frames_done, frames_total, error }) {
    if (frames_done && frames_total) bar.value = frames_done / frames_total;
    const done = frames_total ? `${frames_done.toLocaleString()} of about ${plural(frames_total, "frame")}` : plural(frames_done, "frame");
    text.textContent = error?.detail ?? (status === "queued" ? "Waiting for a worker…" : done);
  }
  return { element: card("Tracking", bar, text, cancel), show };
}

/** The user's own file, if this tab uploaded it and the browser can play it. */
async function localCopy(job, stage, signal) {
  const video = localFiles.has(job.id) && (await loadVideo(objectUrl(localFiles.get(job.id), signal), signal));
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
  // The token in its address expires.
  let playing = false;
  for (const type of ["play", "pause"]) video.addEventListener(type, () => video.error || (playing = !video.paused));
  video.onerror = async () => {
    const [time, resume] = [video.currentTime, playing];
    await pause(1000, signal);
    video.src = await renderedVideo(job.id, false, signal);
    video.currentTime = time;
    if (resume) await video.play();
  };
  return video;
}

/** What is shown of a result at the playhead. */
class Review {
  /** The id of the track that a link led to. */
  marked;
  #session;
  #stage;
  #counts;
  #isWhole;
  /** All of the session's, since a visit may have begun in an earlier video. Frames count from this one's start. */
  #counted;
  #tracks;
  #log;
  #player;
  #trails = el("input", { type: "checkbox", checked: true, onchange: () => this.#stage.repaint() });
  #lost = el("input", { type: "checkbox", onchange: () => this.#stage.repaint() });

  constructor(session, job, results, stored, stage, counts, signal) {
    [this.#session, this.#stage, this.#counts, this.#isWhole] = [session, stage, counts, stored.whole];
    const all = stored.events.map((event) => ({ ...event, frame: event.frame - job.first_frame }));
    this.#counted = all.filter(isCounted);
    this.events = all.filter(({ frame, track_id }) => track_id && frame >= 0 && frame < job.frames_done);
    this.marks = this.events.some(isCounted) ? this.events.filter(isCounted) : this.events;
    this.elsewhere = finder(session.id, signal);
    this.#tracks = tracksPanel(session.remember ? { find: this.elsewhere.find } : {});
    this.#tracks.element.append(el("div", { className: "actions" }, checkbox(this.#trails, "Trails"), checkbox(this.#lost, "Draw lost tracks")));
    this.#log = new EventsPanel(session, {
      timeOf: (event) => (isDated(event.timestamp) ? when(event.timestamp, session.time_zone) : clock(results.timeOf(event))),
      onPick: (event) => {
        stage.reveal();
        return this.#player.seek(event.frame);
      },
    });
    this.#log.show(this.events);
    if (this.events.some(isCounted)) this.#log.showCountedOnly();
    if (!stored.whole) this.#log.element.append(muted("Earlier events are only in the JSON lines download."));
    const empty = stored.whole && !this.events.length && !session.tracks.length && nobodyFound(session);
    this.cards = [empty, this.#log.element, this.#tracks.element];
  }

  /** Takes the stage, and gives the function that shows the results up to a frame. */
  takeOver(player) {
    this.#player = player;
    let now;
    this.#stage.canvas.onclick = ({ offsetX, offsetY, target }) => {
      const track = this.#session.remember && trackAt(now, [offsetX / target.clientWidth, offsetY / target.clientHeight]);
      return track ? this.elsewhere.find(track) : player.toggle();
    };
    return (recent) => this.#show((now = recent.at(-1)), recent);
  }

  #show({ frame, tracks }, recent) {
    const soFar = (name, way) => this.marks.filter((e) => e.frame <= frame && e.line === name && e.direction === way).length;
    const caption = ({ name }) => (this.#isWhole ? `${name}: ${soFar(name, "in")} in, ${soFar(name, "out")} out` : name);
    const { insideOf, loitering } = visitsAt(this.#counted, frame);
    this.#stage.paintWith((surface) => {
      paintTracks(surface, recent, { trails: this.#trails.checked, lost: this.#lost.checked, loitering, marked: this.marked });
      paintRegions(surface, this.#session, caption);
    });
    this.#counts.show(this.#session, this.#isWhole ? insideOf : () => null);
    this.#tracks.show(tracks);
    this.#log.goTo(frame);
  }
}
