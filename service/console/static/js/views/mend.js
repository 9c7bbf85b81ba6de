// Mending a video's result: correct, add, relabel or end tracks, and track the stored video again.

import { call, jobPath, patiently, randomName } from "../api.js";
import { Boxes } from "../boxes.js";
import { detectorChoice } from "../detectors.js";
import { card, el, muted, problemNote } from "../dom.js";
import { TrackEdits } from "../edits.js";
import { overlap, pixelBox } from "../geometry.js";
import { engineChoice, rememberChoice, sessionName } from "../options.js";
import { paintTracks } from "../paint.js";
import { tracksPanel } from "../panels.js";
import { go, guard, hashOf, mayLeave } from "../router.js";
import { refreshSessions } from "../sessions.js";
import { DraftSettings } from "../settings.js";
import { Shapes } from "../shapes.js";
import { Sketch } from "../sketch.js";
import { localFiles } from "./setup.js";

/** A box that overlaps a track by this much is taken to correct it, until the user says otherwise. */
const SAME_OBJECT = 0.2;
const HINT =
  "Go to the frame where a track goes wrong, and box its object. Or box one that was missed.";

/** Starts a rerun, and opens its session. */
export async function rerun(job, changes, signal) {
  const json = { id: sessionName(job.session_id), ...changes };
  const headers = { "Idempotency-Key": randomName(16) };
  const { id, session_id } = await patiently(
    () => call(`${jobPath(job.id)}/rerun`, { method: "POST", json, headers }),
    signal,
  );
  if (localFiles.has(job.id)) localFiles.set(id, localFiles.get(job.id));
  refreshSessions();
  if (!signal.aborted) go(hashOf({ session: session_id }));
}

/** Takes the stage, and gives the `toolbar`, the `cards`, and `onFrame` for the results up to the frame shown. */
export async function mend({ session, job, stage, events, onCancel }, pageSignal) {
  const cancelled = new AbortController();
  const signal = AbortSignal.any([pageSignal, cancelled.signal]);
  const detector = await detectorChoice(signal, session);
  const [engine, remember] = [engineChoice(session.engine), rememberChoice(session.remember)];
  const settings = new DraftSettings(session);
  const shapes = new Shapes(settings);
  const boxes = new Boxes(show);
  const edits = new TrackEdits(events, show);
  const hint = muted(HINT);
  const problem = Object.assign(problemNote(""), { hidden: true });
  let recent = [];
  let correcting = null;
  const now = () => recent.at(-1) ?? { frame: 0, tracks: [] };
  const mended = (result) => ({ ...result, tracks: edits.applyTo(result) });

  const tracks = tracksPanel({
    correct({ id }) {
      correcting = id;
      sketch.choose("box");
      stage.reveal();
      show();
    },
    relabel: (track, label) => edits.relabel(track, label, now().frame),
    end: (track) => edits.end(track, now().frame),
  });
  const sketch = new Sketch(
    stage,
    {
      add: (tool, points) => (tool === "box" ? addBox(points) : shapes.add(tool, points)),
      outlines: () => [...boxes.outlines(now().frame), ...shapes.outlines()],
    },
    "box",
    signal,
  );

  function addBox(points) {
    const { frame, tracks: current } = mended(now());
    const share = (track) => overlap(track.box, pixelBox(points, job.width, job.height));
    const [beneath] = current
      .filter((track) => share(track) > SAME_OBJECT)
      .sort((a, b) => share(b) - share(a));
    const { id } = current.find((track) => track.id === correcting) ?? beneath ?? {};
    correcting = null;
    boxes.add(points, { frame, tracks: current, id });
  }

  function show() {
    hint.textContent = correcting
      ? `Now drag a box around the object that #${correcting} should be on.`
      : HINT;
    tracks.show(edits.applyTo(now()));
    shapes.show();
    stage.repaint();
  }

  async function send() {
    sketch.finish();
    [start.disabled, problem.hidden] = [true, true];
    try {
      if (shapes.unsaved) throw new Error(shapes.unsaved);
      const chosen = {
        ...settings.value,
        ...(detector.picked && detector.settings(settings.value.detector_options)),
        ...(engine.input.value !== session.engine && {
          engine: engine.input.value,
          engine_options: {},
        }),
        remember: remember.seconds(),
      };
      await rerun(
        job,
        { settings: chosen, objects: boxes.objects(job.width, job.height), edits: edits.all },
        signal,
      );
    } catch (error) {
      [start.disabled, problem.hidden, problem.textContent] = [false, false, error.message];
    }
  }

  function cancel() {
    if (!mayLeave()) return;
    cancelled.abort();
    onCancel();
  }

  const start = el("button", { className: "primary", onclick: send }, "Start tracking");
  settings.onChange = show;
  guard(
    signal,
    () =>
      (boxes.all.length ||
        edits.all.length ||
        settings.changed ||
        detector.picked ||
        shapes.unsaved) &&
      "Your edits have not been tracked yet.",
  );
  stage.paintWith((surface) => {
    paintTracks(surface, recent.map(mended), { lost: true });
    shapes.paint(surface);
    boxes.paint(surface, now().frame);
    sketch.paint(surface);
  });
  const actions = el(
    "div",
    { className: "actions" },
    start,
    el("button", { onclick: cancel }, "Cancel"),
  );
  return {
    toolbar: sketch.toolbar,
    cards: [
      card(
        "Edits",
        hint,
        boxes.element,
        edits.element,
        actions,
        muted("This makes a new session, and keeps the present one."),
        problem,
      ),
      tracks.element,
      card("Lines, zones and areas", shapes.element),
      card("Settings", detector.element, remember.element, engine.element),
    ],
    onFrame(results) {
      recent = results;
      show();
    },
  };
}
