// Visits: tracks as they are remembered, and the search for others like one.

import { call, sessionPath } from "./api.js";
import { card, el, muted } from "./dom.js";
import { nameOf } from "./paint.js";
import { lazyPicture } from "./pictures.js";
import { hashOf } from "./router.js";
import { sessions } from "./sessions.js";
import { when } from "./words.js";

const MATCHES = 12;
const LIKELY = 0.5;
const POSSIBLE = 0.05;
const SUREST = 0.99;

export const visitPicture = ({ session_id, track_id }) =>
  lazyPicture(
    `${sessionPath(session_id)}/tracks/${track_id}/picture`,
    `Track ${track_id} of ${session_id}`,
  );

export const visitTime = ({ session_id, first_timestamp }) =>
  when(first_timestamp, sessions?.find(({ id }) => id === session_id)?.time_zone);

/** A link to the place where the visit was seen. */
export function visitTile(visit) {
  const { session_id, track_id, score } = visit;
  const chance =
    score >= POSSIBLE &&
    el(
      "strong",
      {},
      `${score < LIKELY ? "Perhaps" : "Likely"}: ${Math.floor(100 * Math.min(score, SUREST))}%`,
    );
  const link = el(
    "a",
    { href: hashOf({ session: session_id, track: track_id }) },
    visitPicture(visit),
    chance,
    `${session_id} #${track_id}`,
    muted(visitTime(visit)),
  );
  return el("li", {}, link);
}

/** A card that stays hidden until `find(track)` fills it. */
export function finder(sessionId, signal) {
  const body = el("div", { className: "fields" });
  const element = Object.assign(
    card("Elsewhere", body, el("button", { onclick: close }, "Close")),
    { hidden: true, tabIndex: -1 },
  );
  let latest;
  let opener;

  function close() {
    element.hidden = true;
    opener.focus();
  }

  async function matches({ id, label }) {
    const json = { session_id: sessionId, track_id: id, limit: MATCHES + 1 };
    const { items } = await call("v1/search", { method: "POST", json, signal });
    const others = items
      .filter((visit) => visit.session_id !== sessionId || visit.track_id !== id)
      .slice(0, MATCHES);
    const [near, far] = [
      others.filter(({ score }) => score >= POSSIBLE),
      others.filter(({ score }) => score < POSSIBLE),
    ];
    const gallery = (visits) => el("ul", { className: "gallery" }, visits.map(visitTile));
    const note = near.length
      ? `Most like ${nameOf(id, label)}, best first:`
      : `No other visit looks like ${nameOf(id, label)}.`;
    const rest = far.length
      ? [el("details", {}, el("summary", {}, "Unlikely ones"), gallery(far))]
      : [];
    return [muted(note), gallery(near), ...rest];
  }

  async function find(track) {
    latest = track;
    opener = document.activeElement;
    element.hidden = false;
    // Someone who clicks on the picture goes on steering the video with the keys.
    if (opener.matches("button")) element.focus({ preventScroll: true });
    body.replaceChildren(muted("Searching…"));
    const unknown =
      "This track is not remembered. That takes “Remember people”, and a few clear views.";
    const found = await matches(track).catch((error) => [
      muted(error.status === 404 ? unknown : error.message),
    ]);
    if (latest === track) body.replaceChildren(...found);
    element.scrollIntoView({ block: "nearest" });
  }
  return { element, find };
}
