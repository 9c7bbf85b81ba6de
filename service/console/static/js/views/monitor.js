// A session whose frames come from elsewhere: its latest picture, on which shapes can be drawn.

import { pause, read, readEvents, readResults, request, sessionPath } from "../api.js";
import { methodOf } from "../detectors.js";
import { card, el, muted, warningsNote, workspace } from "../dom.js";
import { KEPT_EVENTS, Live } from "../live.js";
import { paintTracks } from "../paint.js";
import { pixelBox, Shapes } from "../shapes.js";
import { Sketch } from "../sketch.js";
import { sizeOf, Stage } from "../stage.js";

const POLL_MILLISECONDS = 300;

export async function monitorView({ show, signal }, session, switcher) {
  const path = sessionPath(session.id);
  const stage = new Stage(signal);
  const live = new Live(session.id, signal);
  const warnings = warningsNote(session.warnings);
  const summary = muted("");
  const note = muted("There is no recent picture, so the tracks are drawn without one.");
  const image = el("img", { alt: "The latest frame" });
  const shapes = new Shapes(() => request(path, { method: "PATCH", json: shapes.regions, signal }), session);
  const sketch = new Sketch(stage, (tool, points) => (tool === "box" ? follow(points) : shapes.add(tool, points)), signal);
  let jpeg;
  signal.addEventListener("abort", () => URL.revokeObjectURL(image.src));

  async function follow(points) {
    if (!jpeg) throw new Error("A box needs a picture to be drawn on.");
    const box = Object.values(pixelBox(points, ...sizeOf(image)));
    await request(`${path}/tracks?box=${box}`, { method: "POST", body: jpeg, signal });
  }

  async function showPicture() {
    const latest = await request(`${path}/snapshot`, { signal }).then((response) => response.blob()).catch(() => null);
    if (!latest) return;
    URL.revokeObjectURL(image.src);
    image.src = URL.createObjectURL(latest);
    await image.decode().catch(() => {});
    if (!jpeg) stage.show(image);
    jpeg = latest;
    note.hidden = true;
  }

  stage.paintWith((surface) => {
    shapes.paint(surface);
    paintTracks(surface, live.recent, { lost: true });
    sketch.paint(surface);
  });
  const picture = [warnings.element, sketch.toolbar, stage.element, note];
  show(workspace(session.id, summary, picture, [switcher, card("Lines and zones", shapes.element), ...live.cards], live.downloads));

  let shownFrame = null;
  let shownEvent = Math.max(session.last_event_id - KEPT_EVENTS, 0);
  for (;;) {
    session = await read(path, signal);
    const frame = session.last_frame;
    if (frame !== shownFrame) {
      const [results] = await Promise.all([readResults(path, frame, frame, signal), session.snapshot && showPicture()]);
      if (results.length) live.addResults(results);
      stage.reshape(results[0]?.width, results[0]?.height);
      shownFrame = frame;
    }
    if (session.last_event_id !== shownEvent) {
      const { events } = await readEvents(session.id, shownEvent, signal);
      live.addEvents(events);
      shownEvent = events.at(-1)?.id ?? session.last_event_id;
    }
    summary.textContent = describe(session);
    warnings.show(session.warnings);
    live.counts.show(session.counts);
    live.tracks.show(session.tracks);
    stage.repaint();
    await pause(POLL_MILLISECONDS, signal);
  }
}

function describe(session) {
  if (session.last_frame === null) return "No frames yet";
  if (session.online === false) return `Offline since ${new Date(session.last_frame_at * 1000).toLocaleString()}`;
  return `frame ${session.last_frame.toLocaleString()} · ${methodOf(session)}`;
}
