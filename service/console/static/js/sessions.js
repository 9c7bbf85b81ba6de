// The list of sessions.

import { call, read, request, sessionPath } from "./api.js";
import { el, iconButton } from "./dom.js";

const list = document.getElementById("session-list");
const more = document.getElementById("more-sessions");

export const sessionHash = (id) => `#${new URLSearchParams({ session: id })}`;
export const sessionInHash = () => new URLSearchParams(location.hash.slice(1)).get("session");

export async function listSessions(cursor) {
  const query = cursor ? `&cursor=${encodeURIComponent(cursor)}` : "";
  const page = await read(`v1/sessions?limit=50${query}`);
  const current = sessionInHash();
  if (!cursor && current && page.next_cursor && !page.items.some(({ id }) => id === current)) {
    // The open session is on a later page, or is gone, which its own view reports.
    await call(sessionPath(current)).then((session) => page.items.unshift(session), () => {});
  }
  if (!cursor) list.replaceChildren();
  list.append(...page.items.filter(({ id }) => !cursor || id !== current).map(row));
  if (!list.children.length) list.append(el("li", { className: "muted" }, "None yet."));
  more.hidden = !page.next_cursor;
  more.onclick = () => listSessions(page.next_cursor);
}

/** Keeps the open session's row up to date, without asking for the list again. */
export function showLastFrame(frame) {
  list.querySelector("[aria-current] .muted")?.replaceChildren(framesText(frame));
}

const framesText = (last) => (last === null ? "no frames yet" : `${(last + 1).toLocaleString()} frames`);

function row({ id, last_frame }) {
  const link = el(
    "a",
    { className: "grow", href: sessionHash(id), title: id },
    el("span", { className: "grow" }, id),
    el("span", { className: "muted" }, framesText(last_frame)),
  );
  if (id === sessionInHash()) link.ariaCurrent = "page";
  return el("li", {}, link, iconButton("remove", `Delete ${id}`, () => remove(id)));
}

async function remove(id) {
  if (!confirm(`Delete ${id} with its videos, results and counts?`)) return;
  await request(sessionPath(id), { method: "DELETE" });
  if (id === sessionInHash()) location.hash = "";
  else await listSessions();
}
