// What the live views share: the latest results, and the cards that show them.

import { request, sessionPath } from "./api.js";
import { clock } from "./dom.js";
import { TRAIL_SECONDS } from "./paint.js";
import { countsPanel, downloadsPanel, eventsPanel, tracksPanel } from "./panels.js";
import { showLastFrame } from "./sessions.js";

export const KEPT_EVENTS = 1000;
const UNIX_TIME_FROM = 1e9;

const timeOf = ({ timestamp }) =>
  timestamp > UNIX_TIME_FROM ? new Date(timestamp * 1000).toLocaleTimeString() : clock(timestamp);

export class Live {
  recent = [];
  events = [];
  counts = countsPanel();
  #log = eventsPanel(timeOf);

  constructor(id, signal) {
    this.tracks = tracksPanel((track) => request(`${sessionPath(id)}/tracks/${track}`, { method: "DELETE" }));
    this.cards = [this.counts.element, this.tracks.element, this.#log.element];
    this.downloads = downloadsPanel(sessionPath(id), id, undefined, signal);
  }

  addResults(results) {
    const now = results.at(-1);
    this.recent = [...this.recent, ...results].filter(({ timestamp }) => Math.abs(now.timestamp - timestamp) <= TRAIL_SECONDS);
    this.tracks.show(now.tracks);
    showLastFrame(now.frame);
  }

  addEvents(events) {
    this.events = [...this.events, ...events].slice(-KEPT_EVENTS);
    this.#log.show(this.events);
  }
}
