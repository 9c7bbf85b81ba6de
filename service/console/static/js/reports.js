// Counts by period as charts and CSV, and the heat map.

import { poll, read, readPicture, sessionPath, withToken } from "./api.js";
import { card, checkbox, el, muted, select, swatch, syncRows } from "./dom.js";
import { downloadButton } from "./downloads.js";
import { dateIn, isDated, zoneOf } from "./words.js";

const POLL_MILLISECONDS = 5000;
const DAYS = 30;
const MOST_BARS = 120;
const LABELS = 6;
const SERIES = {
  lines: { in: "in", out: "out" },
  zones: { entered: "entered", loitering: "loitered" },
};
const COLOURS = ["var(--accent)", "#f08a24"];

const range = (length) => [...Array(length).keys()];
const twoDigits = (number) => String(number).padStart(2, "0");
const daysBefore = (date, days) =>
  new Date(Date.parse(date) - days * 86400e3).toISOString().slice(0, 10);

// A scale has the `span` and `interval` to ask for, the `slots` of the chart, and the `slotOf` a period.

const byHour = (date) => ({
  interval: "hour",
  span: { from: date, to: date },
  slots: () => range(24).map((hour) => `${twoDigits(hour)}:00`),
  slotOf: ({ local_start }) => `${local_start.slice(11, 13)}:00`,
});

const byDay = (date) => ({
  interval: "day",
  span: { from: daysBefore(date, DAYS - 1), to: date },
  slots: () => range(DAYS).map((day) => daysBefore(date, DAYS - 1 - day).slice(5)),
  slotOf: ({ local_start }) => local_start.slice(5, 10),
});

/** For frames whose times count from the start of a video, and end at `last`. */
function alongVideo(last) {
  const interval = [1, 10, 60, 600].find((seconds) => last / seconds < MOST_BARS / 4) ?? 3600;
  const nameOf = (seconds) => `${Math.floor(seconds / 60)}:${twoDigits(seconds % 60)}`;
  const slots = () =>
    range(Math.min(Math.floor(Math.max(last, 0) / interval) + 1, MOST_BARS)).map((slot) =>
      nameOf(slot * interval),
    );
  return { interval, span: {}, slots, slotOf: ({ start }) => nameOf(start) };
}

/** `latest()` gives the `session` and the `timestamp` of its last frame. With `live`, the charts follow the server. */
export function reportsPanel(latest, stage, signal, live) {
  const { id } = latest().session;
  const unit = select(
    [
      ["hour", "By hour"],
      ["day", `By day, ${DAYS} days up to`],
    ],
    { ariaLabel: "Period" },
  );
  const date = el("input", { type: "date", "aria-label": "Date" });
  const heat = el("input", { type: "checkbox" });
  const note = muted("");
  const charts = el("div", { className: "charts" });
  let picked = false;
  let latestRead = 0;

  function choice() {
    const { session, timestamp = Date.now() / 1000 } = latest();
    const dated = isDated(timestamp);
    const time_zone = dated ? zoneOf(session) : "UTC";
    if (!picked || !date.value) date.value = dateIn(time_zone, live ? undefined : timestamp);
    const scale = dated
      ? { hour: byHour, day: byDay }[unit.value](date.value)
      : alongVideo(timestamp);
    const address = (route, more) =>
      `${sessionPath(id)}/${route}?${new URLSearchParams({ ...scale.span, time_zone, ...more })}`;
    return {
      dated,
      time_zone,
      scale,
      heatMap: address("heatmap"),
      counts: (format) => address("counts", { interval: scale.interval, format }),
    };
  }

  async function refresh() {
    const [number, { dated, time_zone, scale, heatMap, counts }] = [++latestRead, choice()];
    unit.hidden = date.hidden = !dated;
    const [report, picture] = await Promise.all([
      read(counts("json"), signal).catch((error) => ({ error })),
      heat.checked ? readPicture(heatMap, signal) : null,
    ]);
    if (number !== latestRead || signal.aborted) return;
    stage.showHeat(picture);
    const tables = report.error ? [] : tabulate(report.periods, latest().session, scale);
    syncRows(charts, tables, JSON.stringify, chart);
    const times = dated
      ? `Times are those of ${time_zone}.`
      : "Times are minutes and seconds into the video.";
    note.textContent =
      report.error?.message ?? (tables.length ? times : "Draw a line or a zone to get counts.");
  }

  date.oninput = () => (picked = true);
  heat.onchange = () => heat.checked && stage.reveal();
  const options = el(
    "div",
    { className: "actions report-options", onchange: refresh },
    unit,
    date,
    checkbox(heat, "Show the heat map"),
    downloadButton("Counts as CSV", () => withToken(choice().counts("csv"))),
    downloadButton("Heat map", () => withToken(choice().heatMap), `${id}-heat-map.png`),
  );
  if (live) poll(POLL_MILLISECONDS, signal, refresh);
  else refresh();
  return card("Reports", options, charts, note);
}

/** For each line and zone that exists or has counted in these periods, the counts of each slot. */
function tabulate(periods, session, { slots, slotOf }) {
  return Object.entries(SERIES).flatMap(([group, measures]) => {
    const names = new Set([
      ...session[group].map(({ name }) => name),
      ...periods.flatMap((period) => Object.keys(period[group])),
    ]);
    const sum = (name, slot, measure) =>
      periods.reduce(
        (total, period) =>
          total + (slotOf(period) === slot ? (period[group][name]?.[measure] ?? 0) : 0),
        0,
      );
    const rowsOf = (name) =>
      slots().map((slot) => ({
        slot,
        counts: Object.keys(measures).map((measure) => sum(name, slot, measure)),
      }));
    return [...names].map((name) => ({
      name,
      series: Object.values(measures),
      rows: rowsOf(name),
    }));
  });
}

function chart({ name, series, rows }) {
  const most = Math.max(...rows.flatMap(({ counts }) => counts));
  const total = (index) => rows.reduce((sum, { counts }) => sum + counts[index], 0);
  const legend = series.flatMap((word, index) => [
    swatch(COLOURS[index]),
    el("span", { className: "number" }, `${total(index).toLocaleString()} ${word}`),
  ]);
  const bar = (count, index) =>
    el("i", { style: `height: ${(100 * count) / (most || 1)}%; background: ${COLOURS[index]}` });
  function column({ slot, counts }, index) {
    const title = `${slot}: ${counts.map((count, which) => `${count} ${series[which]}`).join(", ")}`;
    const isLabelled = index % Math.ceil(rows.length / LABELS) === 0;
    return el(
      "div",
      { title, role: "img", "aria-label": title },
      counts.map(bar),
      isLabelled && el("span", {}, slot),
    );
  }
  return el(
    "figure",
    { className: "chart" },
    el("figcaption", { className: "actions" }, el("h3", { className: "wrap" }, name), legend),
    muted(most ? `Highest: ${most.toLocaleString()}` : "Nothing counted"),
    el("div", { className: "bars" }, rows.map(column)),
  );
}
