// The webcam, tracked live. One frame is in flight at a time, so a slow link skips frames.

import { call, patiently, pause, randomName, read, sessionPath } from "../api.js";
import { detectorChoice, isNetwork } from "../detectors.js";
import { card, el, muted, showError, warningsNote, workspace } from "../dom.js";
import { Live } from "../live.js";
import { createSession } from "../options.js";
import { paintTracks } from "../paint.js";
import { open, setHash } from "../router.js";
import { listSessions, sessionHash } from "../sessions.js";
import { pixelBox, Shapes } from "../shapes.js";
import { Sketch } from "../sketch.js";
import { loadVideo, sizeOf, snapshot, Stage } from "../stage.js";

const LEAST_MILLISECONDS = 33;
const FRAMES_A_REFRESH = 30;

export async function webcamView({ show, signal }) {
  const video = await openCamera(signal);
  const detector = await detectorChoice(signal, undefined, configure);
  // Motion would only outline parts of whoever sits at the camera.
  if (!isNetwork(detector.usual)) detector.choose(null);
  const { id } = await createSession("webcam", detector.settings());
  const path = sessionPath(id);
  setHash(sessionHash(id));
  listSessions();

  const stage = new Stage(signal);
  const live = new Live(id, signal);
  const shapes = new Shapes(configure);
  const boxes = [];
  const sketch = new Sketch(stage, (tool, points) => (tool === "box" ? boxes.push(points) : shapes.add(tool, points)), signal);
  const stop = el("button", { onclick: () => open("session", id) }, "Stop the camera");
  const summary = muted("");
  const warnings = warningsNote();

  async function configure() {
    const json = { ...shapes.regions, ...detector.settings(shapes.ignored) };
    live.counts.show((await call(path, { method: "PATCH", json, signal })).counts);
  }

  stage.show(video);
  stage.paintWith((surface) => {
    shapes.paint(surface);
    paintTracks(surface, live.recent, { lost: true });
    sketch.paint(surface);
  });
  const settings = card("Settings", detector.element, shapes.element, stop);
  show(workspace(id, summary, [sketch.toolbar, stage.element, warnings.element], [settings, ...live.cards], live.downloads));
  await video.play();

  while (video.srcObject.active) {
    const spacing = pause(LEAST_MILLISECONDS);
    const result = await sendFrame(path, video, boxes.splice(0), signal);
    if (result) {
      live.addResults([result]);
      live.addEvents(result.events);
      summary.textContent = `frame ${result.frame.toLocaleString()} · ${result.width} × ${result.height}`;
      stage.repaint();
      if (result.events.length || result.frame % FRAMES_A_REFRESH === 0) {
        const session = await read(path, signal);
        live.counts.show(session.counts);
        warnings.show(session.warnings);
      }
    }
    await spacing;
    signal.throwIfAborted();
  }
  throw new Error("The camera has stopped.");
}

async function openCamera(signal) {
  if (!navigator.mediaDevices) throw new Error("Browsers offer the webcam only on https:// pages and on localhost.");
  const stream = await navigator.mediaDevices.getUserMedia({ video: { width: 960, height: 540 } }).catch((error) => {
    throw new Error(`The webcam could not be opened: ${error.message}`);
  });
  const release = () => stream.getTracks().forEach((track) => track.stop());
  if (signal.aborted) release();
  signal.throwIfAborted();
  signal.addEventListener("abort", release);
  const video = await loadVideo(stream, signal);
  if (!video) throw new Error("The webcam sends no picture.");
  return video;
}

/** The frame's result, or nothing if one of the boxes was refused. */
async function sendFrame(path, video, boxes, signal) {
  const objects = boxes.map((points) => ({ box: pixelBox(points, ...sizeOf(video)) }));
  const body = new FormData();
  body.append("meta", JSON.stringify({ timestamp: Date.now() / 1000, objects }));
  body.append("image", await snapshot(video));
  const options = { method: "POST", body, headers: { "Idempotency-Key": randomName(16) }, signal };
  try {
    return await patiently(() => call(`${path}/frames`, options), signal);
  } catch (error) {
    if (!boxes.length || error.status !== 422) throw error;
    showError(error);
  }
}
