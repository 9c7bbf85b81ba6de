// The first picture of a video: draw on it, choose the settings, and upload.

import { patiently, remove, request, sessionPath, upload } from "../api.js";
import { Boxes } from "../boxes.js";
import { detectorChoice } from "../detectors.js";
import { card, el, field, fileButton, iconButton, muted, problemNote, workspace } from "../dom.js";
import { createSession, engineChoice, REMEMBER_UPLOADS, rememberChoice, SITE } from "../options.js";
import { go, guard, hashOf, setHash } from "../router.js";
import { refreshSessions } from "../sessions.js";
import { DraftSettings } from "../settings.js";
import { Shapes } from "../shapes.js";
import { Sketch } from "../sketch.js";
import { loadVideo, objectUrl, Stage, sizeOf } from "../stage.js";

const JFIF = 0x4a464946;
const PREVIEW_BYTES = 8 * 2 ** 20;

/** The file of each job that this tab has made, which plays without waiting for the server. */
export const localFiles = new Map();

export async function setupView(page, file, droppedDetections) {
  const { show, signal } = page;
  setHash("#new");
  page.onDetections = (dropped) => (droppedDetections = dropped);
  const stage = new Stage(signal);
  stage.say("Opening the video…");
  show(workspace(file.name, "", [stage.element], []));
  const picture = await firstPicture(file, signal);
  stage.show(picture);

  const [engine, remember] = [engineChoice(), rememberChoice(REMEMBER_UPLOADS)];
  const site = el("input", { maxLength: 200, placeholder: "none" });
  const detector = await detectorChoice(signal);
  const detections = detectionsChoice(droppedDetections, changed);
  const settings = new DraftSettings();
  const shapes = new Shapes(settings);
  const boxes = new Boxes(changed);
  const add = (tool, points) => (tool === "box" ? boxes.add(points) : shapes.add(tool, points));
  const sketch = new Sketch(
    stage,
    { add, outlines: () => [...boxes.outlines(), ...shapes.outlines()] },
    "box",
    signal,
  );
  const progress = el("progress", { hidden: true, "aria-label": "Upload" });
  const problem = Object.assign(problemNote(""), { hidden: true });
  const start = el("button", { className: "primary", onclick: send }, "Start tracking");
  let guided = false;
  page.onDetections = detections.choose;
  settings.onChange = changed;
  guard(signal, () => {
    if (start.disabled) return "The upload is not finished.";
    return (guided || settings.changed || shapes.unsaved) && "This video has not been tracked yet.";
  });

  /** A detector is the only way to start tracks until there are boxes or detections. */
  function changed() {
    const now = Boolean(boxes.all.length || detections.file);
    detector.allowNone(now);
    if (now && !guided && !detector.picked) detector.choose(null);
    guided = now;
    shapes.show();
    stage.repaint();
  }

  async function send() {
    sketch.finish();
    const [width, height] = sizeOf(picture);
    const body = new FormData();
    body.append("meta", JSON.stringify({ objects: boxes.objects(width, height), width, height }));
    if (detections.file) body.append("detections", detections.file);
    body.append("video", file);
    const chosen = {
      ...settings.value,
      ...detector.settings(settings.value.detector_options),
      engine: engine.input.value,
      remember: remember.seconds(),
      site: site.value.trim() || null,
    };
    [start.disabled, progress.hidden, problem.hidden] = [true, false, true];
    try {
      if (shapes.unsaved) throw new Error(shapes.unsaved);
      const job = await startJob(
        file.name,
        chosen,
        body,
        (share) => (progress.value = share),
        signal,
      );
      localFiles.set(job.id, file);
      go(hashOf({ session: job.session_id }));
    } catch (error) {
      problem.textContent = error.message;
      [start.disabled, progress.hidden, problem.hidden] = [false, true, false];
    }
  }

  stage.paintWith((surface) => {
    shapes.paint(surface);
    boxes.paint(surface);
    sketch.paint(surface);
  });
  changed();
  show(
    workspace(
      file.name,
      muted(sizeOf(picture).join(" × ")),
      [sketch.toolbar, stage.element],
      [
        start,
        progress,
        problem,
        card("Lines, zones and areas", shapes.element),
        card("What to track", boxes.element, detector.element, detections.element),
        card("Settings", remember.element, field(SITE, site), engine.element),
      ],
    ),
  );
}

/** From the browser's own decoder or, where that fails, from the server's. */
async function firstPicture(file, signal) {
  const video = await loadVideo(objectUrl(file, signal), signal);
  if (video) return video;
  const preview = (body) => request("v1/previews", { method: "POST", body, signal });
  // The start of a file is enough, unless its index is at its end.
  const response = await preview(file.slice(0, PREVIEW_BYTES)).catch((error) => {
    if (file.size > PREVIEW_BYTES && error.code === "damaged_video") return preview(file);
    throw error;
  });
  return loadImage(await response.blob(), signal);
}

async function loadImage(blob, signal) {
  const image = el("img", { src: objectUrl(blob, signal), alt: "The frame to draw on" });
  await image.decode();
  // A JFIF header holds the pixels' density across and down, which browsers ignore.
  const header = new DataView(await blob.slice(0, 18).arrayBuffer());
  if (header.getUint32(6) === JFIF) image.pixelAspect = header.getUint16(16) / header.getUint16(14);
  return image;
}

function detectionsChoice(file, onChange) {
  const choice = { file, choose, element: el("div", { className: "actions" }) };
  function choose(chosen) {
    choice.file = chosen;
    list();
    onChange();
  }
  function list() {
    const add = () => fileButton("Add a detections file", { title: "MOTChallenge format" }, choose);
    const remove = iconButton("remove", "Remove the detections", () => choose(undefined));
    choice.element.replaceChildren(
      ...(choice.file ? [el("span", { className: "grow" }, choice.file.name), remove] : [add()]),
    );
  }
  list();
  return choice;
}

/** An upload that fails, or whose tab is closed, leaves no session behind. */
async function startJob(name, settings, body, onProgress, signal) {
  const path = sessionPath((await createSession(name, settings)).id);
  const discard = () => remove(path, { keepalive: true });
  window.addEventListener("pagehide", discard);
  try {
    signal.throwIfAborted();
    return await upload(`${path}/videos`, body, onProgress, signal);
  } catch (error) {
    patiently(discard).then(refreshSessions);
    throw error;
  } finally {
    window.removeEventListener("pagehide", discard);
    refreshSessions();
  }
}
