// A session of live frames, from a camera or from this browser's webcam: watch it, and set it up.

import { poll, readEvents, readPicture, readResults, remove, request, sessionPath } from "../api.js";
import { detectorChoice, methodOf } from "../detectors.js";
import { card, el, field, icon, muted, showError, storedInput, warningsNote, workspace } from "../dom.js";
import { downloadsPanel } from "../downloads.js";
import { EventsPanel, visitsAt } from "../events.js";
import { pixelBox, trackAt } from "../geometry.js";
import { rememberChoice } from "../options.js";
import { paintTracks, TRAIL_SECONDS } from "../paint.js";
import { countsPanel, tracksPanel } from "../panels.js";
import { showBlob } from "../pictures.js";
import { reportsPanel } from "../reports.js";
import { guard } from "../router.js";
import { ServerSettings } from "../settings.js";
import { Shapes } from "../shapes.js";
import { Sketch } from "../sketch.js";
import { sizeOf, snapshot, Stage } from "../stage.js";
import { finder, visitTile } from "../visits.js";
import { openWebcam, sendFrames } from "../webcam.js";
import { offlineSince, when } from "../words.js";

const POLL_MILLISECONDS = 300;
const FIRST_EVENTS = 1000;

/** `visit` is a row of the track that a link led to. With `startWebcam`, this browser sends the frames. */
export async function liveView({ show, signal }, session, { switcher, visit, startWebcam }) {
  const { id } = session;
  const path = sessionPath(id);
  const settings = new ServerSettings(session, signal);
  const stage = new Stage(signal);
  const feed = new Feed(id, stage, signal);
  const shapes = new Shapes(settings);
  const options = await optionsCard(settings, signal);
  const elsewhere = finder(id, signal);
  const counts = countsPanel();
  const tracks = tracksPanel({ find: elsewhere.find, end: (track) => remove(`${path}/tracks/${track.id}`) });
  const log = new LiveLog(settings, signal);
  const warnings = warningsNote();
  const summary = muted("");
  const isOffline = () => settings.value.online === false;
  const sketch = new Sketch(
    stage,
    {
      add: (tool, points) => (tool === "box" ? feed.follow(points) : shapes.add(tool, points)),
      outlines: () => shapes.outlines(),
      pick(point) {
        const track = !isOffline() && trackAt(feed.recent.at(-1), point);
        if (track) elsewhere.find(track);
      },
    },
    "move",
    signal,
  );
  guard(signal, () => shapes.unsaved);

  settings.onChange = () => {
    const now = settings.value;
    summary.textContent = describe(now);
    stage.element.classList.toggle("stale", isOffline());
    warnings.show(now.warnings);
    counts.show(now);
    tracks.show(isOffline() ? [] : now.tracks, isOffline() ? "Unknown while the camera is offline." : undefined);
    shapes.show();
    options.show();
    stage.repaint();
  };
  stage.paintWith((surface) => {
    if (!isOffline()) paintTracks(surface, feed.recent, { loitering: log.loitering });
    shapes.paint(surface);
    sketch.paint(surface);
  });
  settings.onChange();
  await feed.update(session);

  const linked = visit && card("Visit", el("ul", { className: "gallery" }, visitTile({ ...visit, session_id: id, track_id: visit.id })));
  const reports = reportsPanel(() => ({ session: settings.value, timestamp: feed.recent.at(-1)?.timestamp }), stage, signal, true);
  const webcam = id.startsWith("webcam-") && webcamButton(feed, startWebcam);
  const cards = [counts.element, card("Lines, zones and areas", shapes.element), log.panel.element, tracks.element, options.element];
  const right = [switcher, webcam, linked, elsewhere.element, ...cards];
  show(workspace(id, summary, [sketch.toolbar, stage.element, warnings.element], right, [reports, downloadsPanel(id, null, signal)]));

  await poll(POLL_MILLISECONDS, signal, async () => {
    await settings.refresh();
    await Promise.all([feed.update(settings.value), log.update()]);
  });
}

function describe(session) {
  if (session.last_frame === null) return "No frames yet";
  if (session.online === false) return offlineSince(session);
  return `Live · frame ${session.last_frame.toLocaleString()} · ${methodOf(session)}`;
}

/** The picture on the stage, and the results of the last moments. */
class Feed {
  recent = [];
  #id;
  #stage;
  #signal;
  #image = el("img", { alt: "The latest frame" });
  #jpeg = null;
  #frame = null;
  #video = null;

  constructor(id, stage, signal) {
    this.#id = id;
    this.#stage = stage;
    this.#signal = signal;
  }

  async update({ last_frame: frame, snapshot: keepsPicture }) {
    if (this.#video || frame === this.#frame) return;
    const path = sessionPath(this.#id);
    const [[result], jpeg] = await Promise.all([
      // A fast camera may have pushed the frame out of a short history.
      readResults(path, frame, frame, this.#signal).catch((error) => (error.code === "history_gone" ? [] : Promise.reject(error))),
      keepsPicture ? readPicture(`${path}/snapshot`, this.#signal) : null,
    ]);
    if (jpeg) await showBlob(this.#image, jpeg);
    if (this.#video) return;
    [this.#frame, this.#jpeg] = [frame, jpeg];
    if (jpeg) this.#stage.show(this.#image);
    else this.#stage.say(keepsPicture ? "No recent picture" : "This session keeps no picture");
    if (result) this.#add(result);
  }

  /** Sends the webcam's frames until `stop` aborts. */
  async useWebcam(stop) {
    const signal = AbortSignal.any([stop, this.#signal]);
    try {
      this.#video = await openWebcam(signal);
      this.#stage.show(this.#video);
      await sendFrames(this.#id, this.#video, (result) => this.#add(result), signal);
    } finally {
      this.#video = this.#frame = null;
    }
  }

  /** Starts a track on what is in a box of the picture. */
  async follow(points) {
    const body = this.#video ? await snapshot(this.#video) : this.#jpeg;
    if (!body) throw new Error("A box needs a picture to be drawn on.");
    const box = Object.values(pixelBox(points, ...sizeOf(this.#video ?? this.#image)));
    await request(`${sessionPath(this.#id)}/tracks?box=${box}`, { method: "POST", body, signal: this.#signal });
  }

  #add(result) {
    this.recent = [...this.recent, result].filter(({ timestamp }) => Math.abs(result.timestamp - timestamp) <= TRAIL_SECONDS);
    this.#stage.reshape(result.width, result.height);
    this.#stage.repaint();
  }
}

/** The latest events, and the earlier ones once they are asked for. */
class LiveLog {
  loitering = new Set();
  #settings;
  #signal;
  #events = [];
  #after;

  constructor(settings, signal) {
    this.#settings = settings;
    this.#signal = signal;
    this.#after = Math.max(settings.value.last_event_id - FIRST_EVENTS, 0);
    this.panel = new EventsPanel(settings.value, { timeOf: ({ timestamp }) => when(timestamp, settings.value.time_zone) });
    if (this.#after) this.panel.loadEarlier = () => this.#loadEarlier(this.#after);
  }

  async update() {
    const { id, last_event_id } = this.#settings.value;
    if (last_event_id <= this.#after) return;
    const { events } = await readEvents(id, this.#after, this.#signal);
    this.#after = events.at(-1)?.id ?? last_event_id;
    this.#show([...this.#events, ...events]);
  }

  async #loadEarlier(until) {
    this.panel.loadEarlier = null;
    const { events } = await readEvents(this.#settings.value.id, 0, this.#signal);
    this.#show([...events.filter(({ id }) => id <= until), ...this.#events.filter(({ id }) => id > until)]);
  }

  #show(events) {
    this.#events = events;
    this.loitering = visitsAt(events).loitering;
    this.panel.show(events);
  }
}

function webcamButton(feed, startNow) {
  const button = el("button");
  async function run() {
    const stop = new AbortController();
    Object.assign(button, { onclick: () => stop.abort() }).replaceChildren("Stop the camera");
    await feed.useWebcam(stop.signal).catch(showError);
    stop.abort();
    offer();
  }
  const offer = () => Object.assign(button, { onclick: run }).replaceChildren(icon("camera"), "Resume the webcam");
  if (startNow) run();
  else offer();
  return button;
}

async function optionsCard(settings, signal) {
  const detector = await detectorChoice(signal, settings.value, () => {
    shownDetector = null;
    return settings.change((now) => detector.settings(now.detector_options));
  });
  const remember = rememberChoice(settings.value.remember, () => {
    const seconds = remember.seconds();
    const agreed = seconds >= settings.value.remember || confirm("Erase the people and pictures that are older than this?");
    return agreed ? settings.change(() => ({ remember: seconds })) : show();
  });
  const text = (name, placeholder) => storedInput({ placeholder }, ({ value }) => settings.change(() => ({ [name]: value.trim() || null })));
  const [site, zone] = [text("site", "none"), text("time_zone", "such as Europe/Paris")];
  let shownDetector;

  function show() {
    const now = settings.value;
    if (settings.saving) return;
    const chosen = JSON.stringify([now.detector, now.detector_options]);
    if (chosen !== shownDetector) detector.show(now);
    shownDetector = chosen;
    remember.show(now.remember);
    site.show(now.site);
    zone.show(now.time_zone);
  }
  const fields = [detector.element, remember.element, field("Site, whose cameras share their people", site), field("Time zone", zone)];
  return { element: card("Settings", ...fields), show };
}
