// The cards beside the picture: counts, what was seen, and tracks.

import { card, el, iconButton, muted, storedInput, swatch, syncRows } from "./dom.js";
import { colourOf, nameOf } from "./paint.js";

const figure = ([word, count]) =>
  el(
    "span",
    { className: "number muted" },
    el("b", { className: "figure" }, count.toLocaleString()),
    ` ${word}`,
  );

/** `rows` holds pairs of a name and its figures by word. */
function showFigures(list, rows) {
  const row = ([name, figures]) =>
    el(
      "li",
      {},
      el("span", { className: "wrap" }, name),
      el("span", { className: "figures" }, Object.entries(figures).map(figure)),
    );
  syncRows(list, rows, JSON.stringify, row);
}

/** Rows of the lines and zones that a session has now, with their figures in `counts`. */
export function showCounts(list, { lines, zones }, counts, insideOf) {
  const ofLine = ({ name }, line = counts.lines[name]) => [
    name,
    { in: line?.in ?? 0, out: line?.out ?? 0 },
  ];
  const ofZone = ({ name, loiter_after }, zone = counts.zones[name]) => [
    name,
    {
      entered: zone?.entered ?? 0,
      inside: insideOf(name) ?? "?",
      ...((loiter_after || zone?.loitering) && { loitered: zone?.loitering ?? 0 }),
    },
  ];
  showFigures(list, [...lines.map((line) => ofLine(line)), ...zones.map((zone) => ofZone(zone))]);
}

export function countsPanel() {
  const list = el("ul", { className: "rows counts" });
  const nothing = muted("Add a line or a zone to count crossings and visits.");
  function show(session, insideOf = (name) => session.counts.zones[name].occupancy) {
    showCounts(list, session, session.counts, insideOf);
    nothing.hidden = list.children.length > 0;
  }
  return { element: card("Counts", list, nothing), show };
}

/** For each label, how many tracks are in view, and how many a video's `events` speak of. */
export function seenPanel(events) {
  const list = el("ul", { className: "rows counts" });
  const element = Object.assign(card("Seen", list), { hidden: true });
  const byLabel = (items) => Map.groupBy(items, ({ label }) => label ?? "unlabelled");
  const latestEvents = new Map(events.map((event) => [event.track_id, event]));
  const totals = byLabel(latestEvents.values());
  function show(tracks) {
    const inView = byLabel(tracks.filter(({ status }) => status !== "lost"));
    const row = ([label, { length }]) => [
      label,
      { "in view": inView.get(label)?.length ?? 0, [length === 1 ? "track" : "tracks"]: length },
    ];
    showFigures(list, [...totals].map(row));
    element.hidden = !totals.size;
  }
  return { element, show };
}

/** Each of `find`, `correct`, `relabel` and `end` that is given gets a control, and is called with the track. */
export function tracksPanel({ find, correct, relabel, end } = {}) {
  const list = el("ul", { className: "rows tracks" });
  const nothing = muted("");
  function row(track) {
    const { id } = track;
    const name = el("span", { className: relabel ? "number" : "grow" });
    const label =
      relabel &&
      storedInput({ placeholder: "label", "aria-label": `Label of track ${id}` }, ({ value }) =>
        relabel(track, value.trim()),
      );
    const pill = el("span");
    function update(now) {
      track = now;
      name.textContent = nameOf(id, !relabel && now.label);
      label?.show(now.label);
      Object.assign(pill, {
        className: `pill ${now.status}`,
        textContent: now.status,
        hidden: Boolean(relabel) && now.status === "tracking",
      });
    }
    const buttons = [
      ["search", `Find track ${id} elsewhere`, find],
      ["box", `Correct track ${id}`, correct],
      ["remove", `End track ${id}`, end],
    ];
    const controls = buttons.map(
      ([symbol, text, action]) => action && iconButton(symbol, text, () => action(track)),
    );
    return el("li", { update }, swatch(colourOf(id)), name, label, pill, controls);
  }
  function show(tracks, empty = "No tracks in this frame.") {
    const lostLast = (a, b) => (a.status === "lost") - (b.status === "lost");
    syncRows(list, tracks.toSorted(lostLast), ({ id }) => id, row);
    Object.assign(nothing, { hidden: tracks.length > 0, textContent: empty });
  }
  show([]);
  return { element: card("Tracks", list, nothing), show };
}
