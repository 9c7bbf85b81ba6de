// Reviewing a video's result.

import { nobodyFound } from "./detectors.js";
import { checkbox, el, muted } from "./dom.js";
import { EventsPanel, isCounted, visitsAt } from "./events.js";
import { trackAt } from "./geometry.js";
import { paintRegions, paintTracks } from "./paint.js";
import { seenPanel, tracksPanel } from "./panels.js";
import { finder } from "./visits.js";
import { clock, isDated, when } from "./words.js";

/** What is shown of a result at the playhead. */
export class Review {
  /** The id of the track that a link led to. */
  marked;
  #session;
  #stage;
  #counts;
  #isWhole;
  /** All of the session's, since a visit may have begun in an earlier video. Frames count from this one's start. */
  #counted;
  #tracks;
  #seen;
  #log;
  #player;
  #trails = el("input", { type: "checkbox", checked: true, onchange: () => this.#stage.repaint() });
  #lost = el("input", { type: "checkbox", onchange: () => this.#stage.repaint() });

  constructor(session, job, results, stored, stage, counts, signal) {
    [this.#session, this.#stage, this.#counts, this.#isWhole] = [
      session,
      stage,
      counts,
      stored.whole,
    ];
    const all = stored.events.map((event) => ({ ...event, frame: event.frame - job.first_frame }));
    this.#counted = all.filter(isCounted);
    this.events = all.filter(
      ({ frame, track_id }) => track_id && frame >= 0 && frame < job.frames_done,
    );
    this.marks = this.events.some(isCounted) ? this.events.filter(isCounted) : this.events;
    this.#seen = seenPanel(stored.whole ? this.events : []);
    this.elsewhere = finder(session.id, signal);
    this.#tracks = tracksPanel(session.remember ? { find: this.elsewhere.find } : {});
    this.#tracks.element.append(
      el(
        "div",
        { className: "actions" },
        checkbox(this.#trails, "Trails"),
        checkbox(this.#lost, "Draw lost tracks"),
      ),
    );
    this.#log = new EventsPanel(session, {
      timeOf: (event) =>
        isDated(event.timestamp)
          ? when(event.timestamp, session.time_zone)
          : clock(results.timeOf(event)),
      onPick: (event) => {
        stage.reveal();
        return this.#player.seek(event.frame);
      },
    });
    this.#log.show(this.events);
    if (this.events.some(isCounted)) this.#log.showCountedOnly();
    if (!stored.whole)
      this.#log.element.append(muted("Earlier events are only in the JSON lines download."));
    const empty =
      stored.whole && !this.events.length && !session.tracks.length && nobodyFound(session);
    this.cards = [
      empty,
      this.#seen.element,
      counts.element,
      this.#log.element,
      this.#tracks.element,
    ];
  }

  /** Takes the stage, and gives the function that shows the results up to a frame. */
  takeOver(player) {
    this.#player = player;
    let now;
    this.#stage.canvas.onclick = ({ offsetX, offsetY, target }) => {
      const track =
        this.#session.remember &&
        trackAt(now, [offsetX / target.clientWidth, offsetY / target.clientHeight]);
      return track ? this.elsewhere.find(track) : player.toggle();
    };
    return (recent) => this.#show((now = recent.at(-1)), recent);
  }

  #show({ frame, tracks }, recent) {
    const soFar = (name, way) =>
      this.marks.filter((e) => e.frame <= frame && e.line === name && e.direction === way).length;
    const caption = ({ name }) =>
      this.#isWhole ? `${name}: ${soFar(name, "in")} in, ${soFar(name, "out")} out` : name;
    const { insideOf, loitering } = visitsAt(this.#counted, frame);
    this.#stage.paintWith((surface) => {
      paintTracks(surface, recent, {
        trails: this.#trails.checked,
        lost: this.#lost.checked,
        loitering,
        marked: this.marked,
      });
      paintRegions(surface, this.#session, caption);
    });
    this.#counts.show(this.#session, this.#isWhole ? insideOf : () => null);
    this.#tracks.show(tracks);
    this.#seen.show(tracks);
    this.#log.goTo(frame);
  }
}
