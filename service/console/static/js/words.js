// Numbers and times as people read them.

const UNIX_TIME_FROM = 1e9;

export const OWN_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const plural = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** Whether a timestamp is a moment of the calendar, and not seconds into a video. */
export const isDated = (timestamp) => timestamp > UNIX_TIME_FROM;

/** Seconds as m:ss.s */
export function clock(seconds) {
  const tenths = Math.max(Math.round(seconds * 10), 0);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/** A timestamp with its date, on the clocks of `timeZone` or else of this browser. */
export const when = (timestamp, timeZone) =>
  isDated(timestamp)
    ? new Date(timestamp * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "medium", timeZone: timeZone ?? undefined })
    : clock(timestamp);

export const shortDate = (timestamp) =>
  new Date(timestamp * 1000).toLocaleString([], { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/** The date, as YYYY-MM-DD, that a timestamp has in `timeZone`. */
export const dateIn = (timeZone, timestamp = Date.now() / 1000) => new Date(timestamp * 1000).toLocaleDateString("sv", { timeZone });

export const zoneOf = (session) => session.time_zone ?? OWN_ZONE;

export const offlineSince = (session) => `Offline since ${when(session.last_frame_at, session.time_zone)}`;
