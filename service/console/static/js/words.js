// Numbers and times as people read them.

const UNIX_TIME_FROM = 1e9;
const TO_THE_MINUTE = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };

export const OWN_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const plural = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** Whether a timestamp is a moment of the calendar, and not seconds into a video. */
export const isDated = (timestamp) => timestamp > UNIX_TIME_FROM;

/** Seconds as m:ss.s */
export function clock(seconds) {
  const tenths = Math.max(Math.round(seconds * 10), 0);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/** A timestamp with its date, on the clocks of `timeZone`, which it names unless it is this browser's. */
export function when(timestamp, timeZone) {
  if (!isDated(timestamp)) return clock(timestamp);
  const date = new Date(timestamp * 1000);
  const elsewhere = timeZone && timeZone !== OWN_ZONE && { timeZone, timeZoneName: "short" };
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleString([], { ...TO_THE_MINUTE, year, second: "2-digit", ...elsewhere });
}

export const shortDate = (timestamp) =>
  new Date(timestamp * 1000).toLocaleString([], TO_THE_MINUTE);

/** The date, as YYYY-MM-DD, that a timestamp has in `timeZone`. */
export const dateIn = (timeZone, timestamp = Date.now() / 1000) =>
  new Date(timestamp * 1000).toLocaleDateString("sv", { timeZone });

export const zoneOf = (session) => session.time_zone ?? OWN_ZONE;

export const offlineSince = (session) =>
  `Offline since ${when(session.last_frame_at, session.time_zone)}`;
