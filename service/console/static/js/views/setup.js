// One picture of a video: draw on it, choose the settings, and upload.

import { request, sessionPath, upload } from "../api.js";
import { detectorChoice } from "../detectors.js";
import { card, el, fileButton, iconButton, muted, problemNote, workspace } from "../dom.js";
import { createSession, engineChoice } from "../options.js";
import { setHash } from "../router.js";
import { listSessions, sessionHash } from "../sessions.js";
import { pixelBox, Shapes } from "../shapes.js";
import { Sketch } from "../sketch.js";
import { loadVideo, objectUrl, sizeOf, Stage } from "../stage.js";

const JFIF = 0x4a464946;
const PREVIEW_BYTES = 8 * 2 ** 20;

/** What each session of this tab was made from, to play it locally and to track it again. */
export const drafts = new Map();

/**
 * `draft` holds the `file`, and what was chosen for it if it is being tracked again.
 * `still` is a `frame` with its `jpeg`, to draw on in place of the first.
 */
export async function setupView({ show, signal }, draft, still) {
  setHash("");
  const stage = new Stage(signal);
  stage.say("Opening the video…");
  show(workspace(draft.file.name, "", [stage.element], []));
  const picture = await (still ? loadImage(still.jpeg, signal) : firstPicture(draft.file, signal));
  stage.show(picture);

  const engine = engineChoice(draft.engine);
  const detector = await detectorChoice(signal, draft.detector);
  const detections = detectionsChoice(draft.detections, changed);
  const shapes = new Shapes(changed, draft.shapes, still?.frame);
  const sketch = new Sketch(stage, (tool, points) => shapes.add(tool, points), signal);
  const nothingDrawn = muted("Nothing yet. Draw on the picture, or just start.");
  const progress = el("progress", { hidden: true, "aria-label": "Upload" });
  const problem = Object.assign(problemNote(""), { hidden: true });
  const start = el("button", { className: "primary", onclick: send }, "Start tracking");
  let guided = Boolean(shapes.boxes.length || detections.file);

  /** A detector is the only way to start tracks until there are boxes or detections. */
  function changed() {
    const now = Boolean(shapes.boxes.length || detections.file);
    detector.allowNone(now);
    if (now && !guided && !detector.picked) detector.choose(null);
    guided = now;
    nothingDrawn.hidden = shapes.element.children.length > 0;
    stage.repaint();
  }

  async function send() {
    sketch.finish();
    const chosen = { file: draft.file, detections: detections.file, shapes, engine: engine.select.value, detector: detector.settings(shapes.ignored) };
    [start.disabled, progress.hidden, problem.hidden] = [true, false, true];
    try {
      const id = await startJob(chosen, sizeOf(picture), (share) => (progress.value = share), signal);
      drafts.set(id, chosen);
      location.hash = sessionHash(id);
    } catch (error) {
      problem.textContent = error.message;
      [start.disabled, progress.hidden, problem.hidden] = [false, true, false];
    }
  }

  stage.paintWith((surface) => {
    shapes.paint(surface);
    sketch.paint(surface);
  });
  changed();
  show(
    workspace(draft.file.name, muted(`frame ${still?.frame ?? 0} · ${sizeOf(picture).join(" × ")}`), [sketch.toolbar, stage.element], [
      card("Boxes, lines and zones", shapes.element, nothingDrawn),
      card("Settings", detector.element, detections.element, engine.element),
      start,
      progress,
      problem,
    ]),
  );
  await listSessions();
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
  const choice = { file, element: el("div", { className: "actions" }) };
  function choose(chosen) {
    choice.file = chosen;
    list();
    onChange();
  }
  function list() {
    const add = () => fileButton("Add a detections file", { title: "MOTChallenge format" }, choose);
    const remove = iconButton("remove", "Remove the detections", () => choose(undefined));
    choice.element.replaceChildren(...(choice.file ? [el("span", { className: "grow" }, choice.file.name), remove] : [add()]));
  }
  list();
  return choice;
}

/** Returns the new session's id. An upload that fails leaves no session behind. */
async function startJob({ file, detections, shapes, engine, detector }, [width, height], onProgress, signal) {
  const settings = { ...shapes.regions, engine, ...detector };
  const { id } = await createSession(file.name, settings);
  const objects = shapes.boxes.map(({ points, label, frame }) => ({ box: pixelBox(points, width, height), label: label || null, frame }));
  const body = new FormData();
  body.append("meta", JSON.stringify({ objects, width, height }));
  if (detections) body.append("detections", detections);
  body.append("video", file);
  try {
    await upload(`${sessionPath(id)}/videos`, body, onProgress, signal);
  } catch (error) {
    await request(sessionPath(id), { method: "DELETE" });
    throw error;
  }
  return id;
}
