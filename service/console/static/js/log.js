// A camera's events, as they come.

import { readEvents } from "./api.js";
import { EventsPanel, visitsAt } from "./events.js";
import { when } from "./words.js";

const FIRST_EVENTS = 1000;

/** The latest events, and the earlier ones once they are asked for. */
export class LiveLog {
  loitering = new Set();
  #settings;
  #signal;
  #events = [];
  #after;

  constructor(settings, signal) {
    this.#settings = settings;
    this.#signal = signal;
    this.#after = Math.max(settings.value.last_event_id - FIRST_EVENTS, 0);
    this.panel = new EventsPanel(settings.value, {
      timeOf: ({ timestamp }) => when(timestamp, settings.value.time_zone),
    });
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
    this.#show([
      ...events.filter(({ id }) => id <= until),
      ...this.#events.filter(({ id }) => id > until),
    ]);
  }

  #show(events) {
    this.#events = events;
    // A visit that began under a zone's former name is left under another, and would never end.
    const zones = this.#settings.value.zones.map(({ name }) => name);
    this.loitering = visitsAt(events.filter(({ zone }) => zones.includes(zone))).loitering;
    this.panel.show(events);
  }
}
