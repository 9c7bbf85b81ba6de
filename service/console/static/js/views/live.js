// A session of live frames, from a camera or from this browser's webcam: watch it, and set it up.

import { poll, remove, sessionPath } from "../api.js";
import { detectorChoice, methodOf } from "../detectors.js";
import {
  card,
  el,
  field,
  icon,
  muted,
  showError,
  storedInput,
  warningsNote,
  workspace,
} from "../dom.js";
import { downloadsPanel } from "../downloads.js";
import { Feed } from "../feed.js";
import { trackAt } from "../geometry.js";
import { LiveLog } from "../log.js";
import { rememberChoice, SITE } from "../options.js";
import { paintTracks } from "../paint.js";
import { countsPanel, tracksPanel } from "../panels.js";
import { reportsPanel } from "../reports.js";
import { guard } from "../router.js";
import { ServerSettings } from "../settings.js";
import { Shapes } from "../shapes.js";
import { Sketch } from "../sketch.js";
import { Stage } from "../stage.js";
import { finder, visitTile } from "../visits.js";
import { offlineSince } from "../words.js";

const POLL_MILLISECONDS = 300;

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
  const tracks = tracksPanel({
    find: elsewhere.find,
    end: (track) => remove(`${path}/tracks/${track.id}`),
  });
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
    tracks.show(
      isOffline() ? [] : now.tracks,
      isOffline() ? "Unknown while the camera is offline." : undefined,
    );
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

  const linked =
    visit &&
    card(
      "Visit",
      el(
        "ul",
        { className: "gallery" },
        visitTile({ ...visit, session_id: id, track_id: visit.id }),
      ),
    );
  const reports = reportsPanel(
    () => ({ session: settings.value, timestamp: feed.recent.at(-1)?.timestamp }),
    stage,
    signal,
    true,
  );
  const webcam = id.startsWith("webcam-") && webcamButton(feed, startWebcam);
  const cards = [
    counts.element,
    card("Lines, zones and areas", shapes.element),
    log.panel.element,
    tracks.element,
    options.element,
  ];
  const right = [switcher, webcam, linked, elsewhere.element, ...cards];
  show(
    workspace(id, summary, [sketch.toolbar, stage.element, warnings.element], right, [
      reports,
      downloadsPanel(id, null, signal),
    ]),
  );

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

function webcamButton(feed, startNow) {
  const button = el("button");
  async function run() {
    const stop = new AbortController();
    Object.assign(button, { onclick: () => stop.abort() }).replaceChildren("Stop the camera");
    await feed.useWebcam(stop.signal).catch(showError);
    stop.abort();
    offer();
  }
  const offer = () =>
    Object.assign(button, { onclick: run }).replaceChildren(icon("camera"), "Resume the webcam");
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
    const agreed =
      seconds >= settings.value.remember ||
      confirm("Erase the people and pictures that are older than this?");
    return agreed ? settings.change(() => ({ remember: seconds })) : show();
  });
  const text = (name, placeholder) =>
    storedInput({ placeholder }, ({ value }) =>
      settings.change(() => ({ [name]: value.trim() || null })),
    );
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
  const fields = [detector.element, remember.element, field(SITE, site), field("Time zone", zone)];
  return { element: card("Settings", ...fields), show };
}
