// A session's events: their list with its filters, and what follows from them.

import { sessionPath } from "./api.js";
import { card, el, muted, select, swatch, syncRows } from "./dom.js";
import { colourOf, nameOf } from "./paint.js";
import { enlarge, lazyPicture } from "./pictures.js";
import { plural } from "./words.js";

const ROWS_AT_ONCE = 1000;
const READING_MILLISECONDS = 3000;
const COUNTED = "counted";

/** For each type, its name in the filter and its words in a row. */
const TYPES = {
  line_crossed: ["Line crossed", ({ line, direction }) => `crossed ${line}: ${direction}`],
  zone_entered: ["Zone entered", ({ zone }) => `entered ${zone}`],
  zone_left: ["Zone left", ({ zone, dwell }) => `left ${zone} after ${dwell.toFixed(1)} s`],
  loitering: ["Loitering", ({ zone }) => `loiters in ${zone}`],
  track_started: ["Appeared", () => "appeared"],
  track_lost: ["Lost", () => "was lost"],
  track_recovered: ["Found again", () => "was found again"],
  track_ended: ["Ended", () => "ended"],
  person_identified: ["Identified", () => "was identified"],
  camera_offline: ["Camera offline", () => "went offline"],
  camera_online: ["Camera back", () => "is back"],
};

const placeOf = (event) => event.line ?? event.zone;
const wordsOf = (event) =>
  `${event.track_id ? nameOf(event.track_id, event.label) : "The camera"} ${TYPES[event.type]?.[1](event) ?? event.type}`;

export const isCounted = (event) => Boolean(placeOf(event));

/** After the events up to `frame`: how many are inside a zone, and the ids of those who loiter. */
export function visitsAt(events, frame = Infinity) {
  const visits = new Map();
  for (const event of events) {
    if (!event.zone || event.frame > frame) continue;
    if (event.type === "zone_left") visits.delete(`${event.track_id} ${event.zone}`);
    else visits.set(`${event.track_id} ${event.zone}`, event);
  }
  const latest = [...visits.values()];
  return {
    insideOf: (name) => latest.filter(({ zone }) => zone === name).length,
    loitering: new Set(
      latest.filter(({ type }) => type === "loitering").map(({ track_id }) => track_id),
    ),
  };
}

export class EventsPanel {
  #session;
  #options;
  #events = [];
  #matching = [];
  #frame = Infinity;
  #reach = ROWS_AT_ONCE;
  #latest;
  #heldUntil = 0;
  #list = el("ul", { className: "rows long events" });
  #type = select(
    [
      ["", "All types"],
      [COUNTED, "Lines and zones"],
      ...Object.entries(TYPES).map(([type, [name]]) => [type, name]),
    ],
    { ariaLabel: "Type of event" },
  );
  #place = select([], { ariaLabel: "Place of event" });
  #label = select([], { ariaLabel: "Label of event" });
  #summary = muted("");
  #more = el("button", { hidden: true }, "Show more events");
  /** While earlier events are still on the server, the function that fetches them. */
  loadEarlier = null;

  /** `timeOf(event)` is the text of its time. `onPick(event)` follows a click, which otherwise shows its picture. */
  constructor(session, options) {
    this.#session = session;
    this.#options = options;
    const filter = async () => {
      this.#latest = undefined;
      this.#filter();
      await this.loadEarlier?.();
    };
    this.#more.onclick = async () => {
      this.#reach += ROWS_AT_ONCE;
      await this.loadEarlier?.();
      this.#render();
    };
    // The list holds still for someone who is reading it, so that a click lands on its event.
    this.#list.onpointermove = this.#list.onwheel = () =>
      (this.#heldUntil = performance.now() + READING_MILLISECONDS);
    const filters = el(
      "div",
      { className: "filters", onchange: filter },
      this.#type,
      this.#place,
      this.#label,
    );
    this.element = card("Events", filters, this.#list, this.#summary, this.#more);
    this.show([]);
  }

  showCountedOnly() {
    this.#type.value = COUNTED;
    this.#filter();
  }

  show(events) {
    this.#events = events;
    for (const [input, all, read] of [
      [this.#place, "All places", placeOf],
      [this.#label, "All labels", ({ label }) => label],
    ]) {
      const values = ["", ...[...new Set(events.map(read))].filter(Boolean).sort()];
      syncRows(input, values, String, (value) => el("option", { value }, value || all));
    }
    this.#filter();
  }

  /** Scrolls to the latest event that has happened by `frame`, and dims the later ones. */
  goTo(frame) {
    this.#frame = frame;
    if (this.#matching[this.#passed() - 1]?.id !== this.#latest) this.#render();
  }

  #passed() {
    return this.#matching.findLastIndex((event) => event.frame <= this.#frame) + 1;
  }

  #filter() {
    const [type, place, label] = [this.#type.value, this.#place.value, this.#label.value];
    const hasType = (event) => !type || (type === COUNTED ? isCounted(event) : event.type === type);
    this.#matching = this.#events.filter(
      (event) =>
        hasType(event) && (!place || placeOf(event) === place) && (!label || event.label === label),
    );
    this.#render();
  }

  #render() {
    const [events, passed, list] = [this.#matching, this.#passed(), this.#list];
    const first = Math.max(Math.min(passed - this.#reach / 2, events.length - this.#reach), 0);
    const rows = events.slice(first, first + this.#reach);
    syncRows(
      list,
      rows,
      ({ id }) => id,
      (event) => this.#row(event),
    );
    const count = `${rows.length < events.length ? `${rows.length.toLocaleString()} of ` : ""}${plural(events.length, "event")}`;
    this.#summary.textContent = !this.#events.length
      ? "Nothing has happened yet."
      : count + (this.loadEarlier ? ", and earlier ones" : "");
    this.#more.hidden = rows.length === events.length && !this.loadEarlier;
    const latest = events[passed - 1]?.id;
    if (latest !== this.#latest && performance.now() > this.#heldUntil) {
      list.scrollTop = (list.children[passed - first - 1]?.offsetTop ?? 0) - list.clientHeight / 2;
    }
    this.#latest = latest;
  }

  #row(event) {
    const { timeOf, onPick } = this.#options;
    const [time, words] = [timeOf(event), wordsOf(event)];
    const path = `${sessionPath(this.#session.id)}/events/${event.id}/picture`;
    const showPicture = () => event.picture && enlarge(path, `${words}, ${time}`);
    const text = el(
      "span",
      { className: "wrap" },
      el("time", { className: "number muted" }, time),
      words,
    );
    const button = el(
      "button",
      { className: "quiet wrap", onclick: () => (onPick ?? showPicture)(event) },
      event.track_id && swatch(colourOf(event.track_id)),
      text,
    );
    const thumbnail =
      event.picture &&
      el(
        "button",
        { className: "quiet thumbnail", "aria-label": "Show the picture", onclick: showPicture },
        lazyPicture(path, words, () => thumbnail.remove()),
      );
    const row = el(
      "li",
      { update: () => row.classList.toggle("ahead", event.frame > this.#frame) },
      button,
      thumbnail,
    );
    return row;
  }
}
