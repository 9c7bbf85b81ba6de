// The wall of cameras: each one's latest picture, health and counts of today.

import { poll, read, readPicture, sessionPath } from "../api.js";
import { el, muted, syncRows } from "../dom.js";
import { showCounts } from "../panels.js";
import { showBlob } from "../pictures.js";
import { hashOf } from "../router.js";
import { sessions } from "../sessions.js";
import { dateIn, offlineSince, zoneOf } from "../words.js";
import { relayNote } from "./start.js";

const PICTURE_MILLISECONDS = 1000;
const COUNTS_MILLISECONDS = 3000;

export async function camerasView({ show, signal }) {
  const wall = el("ul", { className: "wall" });
  const nothing = muted("");
  show(el("div", { className: "page" }, el("h1", {}, "Cameras"), wall, nothing, relayNote()));
  await poll(PICTURE_MILLISECONDS, signal, () => {
    const cameras = (sessions ?? [])
      .filter(({ online }) => online !== null)
      .sort((a, b) => a.id.localeCompare(b.id));
    syncRows(
      wall,
      cameras,
      ({ id, created_at }) => `${created_at} ${id}`,
      (camera) => tile(camera, signal),
    );
    nothing.textContent = sessions && !cameras.length ? "No camera has sent a frame yet." : "";
  });
}

function tile(camera, signal) {
  const path = sessionPath(camera.id);
  const image = el("img", { alt: `The latest frame of ${camera.id}` });
  const view = el("div", { className: "view" }, "No recent picture");
  const health = el("span");
  const [note, warnings] = [muted(""), muted("")];
  const today = el("p", { className: "overline" });
  const counts = el("ul", { className: "rows counts" });
  const title = el(
    "div",
    { className: "actions" },
    el("h3", { className: "wrap" }, camera.id),
    health,
  );
  const link = el(
    "a",
    { className: "card", href: hashOf({ session: camera.id }) },
    view,
    title,
    note,
    today,
    counts,
    warnings,
  );
  let [busy, countedAt, picturedFrame] = [false, -Infinity, null];

  async function showPicture({ last_frame, snapshot }) {
    if (last_frame === picturedFrame) return;
    const blob =
      snapshot && (await readPicture(`${path}/snapshot?tracks=${camera.online}`, signal));
    picturedFrame = last_frame;
    if (blob) await showBlob(image, blob);
    view.replaceChildren(blob ? image : "No recent picture");
  }

  async function showToday() {
    if (performance.now() < countedAt + COUNTS_MILLISECONDS) return;
    const time_zone = zoneOf(camera);
    const query = new URLSearchParams({
      interval: "day",
      from: dateIn(time_zone),
      to: dateIn(time_zone),
      time_zone,
    });
    const [{ periods }, session] = await Promise.all([
      read(`${path}/counts?${query}`, signal),
      read(path, signal),
    ]);
    showCounts(
      counts,
      session,
      periods[0] ?? { lines: {}, zones: {} },
      (name) => session.counts.zones[name].occupancy,
    );
    warnings.textContent = session.warnings.map(({ detail }) => `⚠ ${detail}`).join(" ");
    countedAt = performance.now();
  }

  async function update(now) {
    camera = now;
    Object.assign(health, {
      className: `pill ${now.online ? "ready" : "down"}`,
      textContent: now.online ? "Live" : "Offline",
    });
    link.classList.toggle("stale", !now.online);
    note.textContent = now.online ? "" : offlineSince(now);
    today.textContent = now.lines.length + now.zones.length ? "Today" : "No lines or zones yet";
    const { top, bottom } = link.getBoundingClientRect();
    if (busy || bottom < 0 || top > window.innerHeight) return;
    busy = true;
    // A camera that has just been deleted leaves the wall with the next list.
    await Promise.allSettled([showPicture(now), showToday()]);
    busy = false;
  }
  return el("li", { update }, link);
}
