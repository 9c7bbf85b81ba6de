// The list of sessions, which follows the server's.

import { pause, poll, readAll, remove, sessionPath } from "./api.js";
import { el, iconButton, syncRows } from "./dom.js";
import { go, hashOf, inHash } from "./router.js";
import { plural, shortDate } from "./words.js";

const PAGE = 50;
const POLL_MILLISECONDS = 2000;
const MILLISECONDS_A_SESSION = 10;

const list = document.getElementById("session-list");
const more = document.getElementById("more-sessions");
const search = document.getElementById("session-search");
let following;
let listed = PAGE;
let latestRead = 0;

/** All sessions of the key, newest first. Null until the server has answered. */
export let sessions = null;

export function followSessions() {
  following?.abort();
  following = new AbortController();
  sessions = null;
  show();
  poll(POLL_MILLISECONDS, following.signal, async () => {
    await refreshSessions();
    await pause(MILLISECONDS_A_SESSION * (sessions?.length ?? 0));
  });
}

export async function refreshSessions() {
  const number = ++latestRead;
  const now = await readAll("v1/sessions", following.signal).catch((error) =>
    error.status === 401 ? [] : null,
  );
  if (number !== latestRead || !now) return;
  sessions = now.sort((a, b) => b.created_at - a.created_at);
  show();
}

function show() {
  const wanted = search.value.trim().toLowerCase();
  const found = (sessions ?? []).filter(({ id }) => id.toLowerCase().includes(wanted));
  const current = inHash().get("session");
  const rows = found.filter(({ id }, index) => index < listed || id === current);
  const note = wanted ? "None has that name." : "None yet.";
  if (rows.length || !sessions) syncRows(list, rows, ({ id }) => id, row);
  else list.replaceChildren(el("li", { className: "muted" }, note));
  more.hidden = rows.length === found.length;
}

function row({ id }) {
  const detail = el("span", { className: "muted wrap" });
  const link = el(
    "a",
    { className: "wrap", href: hashOf({ session: id }) },
    el("span", {}, id),
    detail,
  );
  function update({ last_frame, online, created_at }) {
    const frames = last_frame === null ? "no frames" : plural(last_frame + 1, "frame");
    const text = `${online === null ? frames : online ? "live" : "offline"} · ${shortDate(created_at)}`;
    if (detail.textContent !== text) detail.textContent = text;
    link.ariaCurrent = id === inHash().get("session") ? "page" : null;
  }
  return el(
    "li",
    { update },
    link,
    iconButton("remove", `Delete ${id}`, () => deleteSession(id)),
  );
}

async function deleteSession(id) {
  if (!confirm(`Delete ${id} with its videos, results and counts?`)) return;
  await remove(sessionPath(id));
  if (id === inHash().get("session")) go("");
  await refreshSessions();
}

search.oninput = show;
more.onclick = ({ detail }) => {
  if (detail <= 1) listed += PAGE;
  show();
};
window.addEventListener("addresschange", show);
