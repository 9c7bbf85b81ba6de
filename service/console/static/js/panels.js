// The cards beside the picture: counts, tracks, events and downloads.

import { call, renderedVideo, request, sessionPath, withToken } from "./api.js";
import { card, checkbox, el, icon, iconButton, muted, swatch } from "./dom.js";
import { colourOf, nameOf } from "./paint.js";

const FORMATS = { csv: "CSV", jsonl: "JSON lines", mot: "MOT", cvat: "CVAT" };
const LISTED_EVENTS = 300;
const READING_MILLISECONDS = 3000;

const WORDS = {
  track_started: () => "appeared",
  track_lost: () => "was lost",
  track_recovered: () => "was found again",
  camera_offline: () => "went offline",
  camera_online: () => "is back",
  track_ended: () => "ended",
  zone_entered: ({ zone }) => `entered ${zone}`,
  zone_left: ({ zone, dwell }) => `left ${zone} after ${dwell.toFixed(1)} s`,
  loitering: ({ zone }) => `loiters in ${zone}`,
  line_crossed: ({ line, direction }) => `crossed ${line}: ${direction}`,
};

export const isCounted = (event) => Boolean(event.line || event.zone);

/** A card with a list that is rebuilt only when what it shows changes, so that clicks land. */
function listCard(title, className, empty, toRow, ...above) {
  const list = el("ul", { className: `rows ${className}` });
  const nothing = muted(empty);
  let shown;
  function show(items) {
    const text = JSON.stringify(items);
    if (text === shown) return;
    shown = text;
    nothing.hidden = items.length > 0;
    list.hidden = !items.length;
    list.replaceChildren(...items.map(toRow));
  }
  show([]);
  return { element: card(title, ...above, list, nothing), list, show };
}

export function countsPanel() {
  const figure = ([word, count]) => el("span", { className: "number muted" }, el("b", { className: "figure" }, count), ` ${word}`);
  const row = ([name, figures]) => el("li", {}, el("span", { className: "grow", title: name }, name), Object.entries(figures).map(figure));
  const { element, show } = listCard("Counts", "counts", "No lines or zones.", row);
  return {
    element,
    show: ({ lines, zones }) =>
      show([
        ...Object.entries(lines).map(([name, line]) => [name, { in: line.in, out: line.out }]),
        ...Object.entries(zones).map(([name, zone]) => [name, { entered: zone.entered, inside: zone.occupancy ?? "?" }]),
      ]),
  };
}

/** With `onEnd`, each track has a button that ends it. */
export function tracksPanel(onEnd) {
  const row = ({ id, label, status }) =>
    el(
      "li",
      {},
      swatch(colourOf(id)),
      el("span", { className: "grow" }, nameOf(id, label)),
      el("span", { className: `pill ${status}` }, status),
      onEnd && iconButton("remove", `End track ${id}`, () => onEnd(id)),
    );
  const { element, show } = listCard("Tracks", "tracks", "No tracks in this frame.", row);
  const lostLast = (a, b) => (a.status === "lost") - (b.status === "lost");
  return { element, show: (tracks) => show(tracks.map(({ id, label, status }) => ({ id, label, status })).sort(lostLast)) };
}

/** `timeOf(event)` is the text of its time. With `onPick`, a click on an event calls it. */
export function eventsPanel(timeOf, onPick) {
  const row = ([event, ahead]) =>
    el(
      "li",
      { className: ahead ? "ahead" : "" },
      el(
        "button",
        { className: "quiet", onclick: () => onPick?.(event) },
        el("span", { className: "number muted" }, timeOf(event)),
        event.track_id && swatch(colourOf(event.track_id)),
        el("span", { className: "grow" }, `${event.track_id ? nameOf(event.track_id, event.label) : "The camera"} ${WORDS[event.type]?.(event) ?? event.type}`),
      ),
    );
  const filter = el("input", { type: "checkbox" });
  const choice = checkbox(filter, "Lines and zones only");
  const { element, list, show: showRows } = listCard("Events", "events", "Nothing has happened yet.", row, choice);
  let passedBefore;
  let heldUntil = 0;
  // The list holds still for someone who is reading it, so that a click lands on its event.
  list.onpointermove = list.onwheel = () => (heldUntil = performance.now() + READING_MILLISECONDS);

  /** Shows the events around `frame`, and scrolls to the latest that has happened. */
  function show(all, frame = Infinity) {
    filter.onchange = () => show(all, frame);
    const events = filter.checked ? all.filter(isCounted) : all;
    const passed = events.findLastIndex((event) => event.frame <= frame) + 1;
    const first = Math.max(passed - LISTED_EVENTS / 2, 0);
    showRows(events.slice(first, first + LISTED_EVENTS).map((event) => [event, event.frame > frame]));
    const latest = events[passed - 1]?.id;
    if (latest !== passedBefore && performance.now() > heldUntil) {
      list.scrollTop = (list.children[passed - first - 1]?.offsetTop ?? 0) - list.clientHeight / 2;
    }
    passedBefore = latest;
  }
  return { element, filter, show };
}

/** `path` is that of a job or a session. */
export function downloadsPanel(path, sessionId, jobId, signal) {
  function button(label, find) {
    const element = el("button", {}, icon("download"), label);
    element.onclick = async () => {
      element.disabled = true;
      element.lastChild.textContent = "Preparing…";
      try {
        const href = await find();
        if (href) el("a", { href, download: "" }).click();
      } finally {
        element.disabled = false;
        element.lastChild.textContent = label;
      }
    };
    return element;
  }

  /** A browser would save a refusal as if it were the file, so ask first. */
  async function results(format) {
    const address = `${path}/results?format=${format}`;
    try {
      await (await request(`${path}/results`, { signal })).body.cancel();
      return withToken(address);
    } catch (error) {
      if (error.code !== "history_gone") throw error;
      return confirm("The earliest frames are no longer kept. Download the rest?") && withToken(`${address}&partial=true`);
    }
  }

  const buttons = Object.entries(FORMATS).map(([format, label]) => button(label, () => results(format)));
  const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
  const report = (address) => withToken(`${sessionPath(sessionId)}/${address}`);
  async function counts() {
    const { time_zone } = await call(sessionPath(sessionId), { signal });
    return report(`counts?format=csv&interval=hour${time_zone ? "" : `&time_zone=${zone}`}`);
  }
  buttons.push(button("Counts by hour", counts), button("Heat map", () => report("heatmap?format=png")));
  if (jobId) buttons.unshift(button("Video with tracks", () => renderedVideo(jobId, true, signal)));
  return card("Download", el("div", { className: "actions" }, buttons));
}
