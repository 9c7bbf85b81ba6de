// A session whose frames come from elsewhere. The server keeps no pictures, so none is shown.

import { pause, read, readEvents, readResults, sessionPath } from "../api.js";
import { methodOf } from "../detectors.js";
import { muted, warningsNote, workspace } from "../dom.js";
import { Live } from "../live.js";
import { paintRegions, paintTracks } from "../paint.js";
import { Stage } from "../stage.js";

const POLL_MILLISECONDS = 300;

export async function monitorView({ show, signal }, session, switcher) {
  const path = sessionPath(session.id);
  const stage = new Stage(signal);
  const live = new Live(session.id, signal);
  const warnings = warningsNote(session.warnings);
  const summary = muted("");
  const note = muted("Live frames are not stored, so the tracks are drawn without their picture.");
  stage.paintWith((surface) => {
    paintRegions(surface, session);
    paintTracks(surface, live.recent, { lost: true });
  });
  show(workspace(session.id, summary, [warnings.element, stage.element, note], [switcher, ...live.cards], live.downloads));

  let shown = null;
  async function refresh() {
    session = await read(path, signal);
    const frame = session.last_frame;
    if (frame !== shown) {
      const results = await readResults(path, frame, frame, signal);
      if (results.length) live.addResults(results);
      live.addEvents((await readEvents(session.id, live.events.at(-1)?.id, signal)).events);
      stage.reshape(results[0]?.width, results[0]?.height);
      shown = frame;
    }
    summary.textContent = frame === null ? "No frames yet" : `frame ${frame.toLocaleString()} · ${methodOf(session)}`;
    warnings.show(session.warnings);
    live.counts.show(session.counts);
    live.tracks.show(session.tracks);
    stage.repaint();
  }
  for (;;) {
    await refresh();
    await pause(POLL_MILLISECONDS, signal);
  }
}
