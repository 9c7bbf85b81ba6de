// The people who are remembered, and one person's visits.

import { call, poll, read, readAll, remove } from "../api.js";
import { el, muted, problemNote, storedInput, syncRows } from "../dom.js";
import { go, hashOf, inHash } from "../router.js";
import { visitPicture, visitTile, visitTime } from "../visits.js";
import { plural } from "../words.js";

const POLL_MILLISECONDS = 4000;
const PAGE = 120;

const lastSeen = ({ visits }) => visits.at(-1).last_timestamp;

export async function peopleView({ show, signal }) {
  const gallery = el("ul", { className: "gallery" });
  const note = muted("");
  const search = el("input", {
    type: "search",
    placeholder: "Search by name or camera",
    "aria-label": "Search people",
    oninput: list,
  });
  const more = el("button", { hidden: true }, "Show more people");
  let [people, listed] = [[], PAGE];

  function list() {
    const wanted = search.value.trim().toLowerCase();
    const found = people.filter(({ name, visits }) =>
      [name ?? "", ...visits.map((visit) => visit.session_id)].some((text) =>
        text.toLowerCase().includes(wanted),
      ),
    );
    syncRows(
      gallery,
      found.slice(0, listed),
      ({ id, name, visits }) => `${id} ${visits.length} ${name}`,
      personTile,
    );
    more.hidden = found.length <= listed;
    const count = `${found.length.toLocaleString()} ${found.length === 1 ? "person" : "people"}, told apart by clothes and build. Only the sessions of one site share their people.`;
    note.textContent = people.length
      ? count
      : "Nobody is remembered. Choose “Remember people” for a video or a camera.";
  }
  more.onclick = ({ detail }) => {
    if (detail <= 1) listed += PAGE;
    list();
  };
  show(
    el(
      "div",
      { className: "page" },
      el("h1", {}, "People"),
      el("div", { className: "actions" }, search, note),
      gallery,
      more,
    ),
  );
  await poll(POLL_MILLISECONDS, signal, async () => {
    people = (await readAll("v1/people", signal)).sort(
      (a, b) => Boolean(b.name) - Boolean(a.name) || lastSeen(b) - lastSeen(a),
    );
    list();
  });
}

function personTile({ id, name, visits }) {
  const latest = visits.at(-1);
  const details = [plural(visits.length, "visit"), latest.session_id, visitTime(latest)].map(muted);
  return el(
    "li",
    {},
    el(
      "a",
      { href: hashOf({ person: id }) },
      visitPicture(latest),
      el("strong", {}, name ?? "Unnamed"),
      details,
    ),
  );
}

export async function personView({ show, signal }) {
  const path = `v1/people/${encodeURIComponent(inHash().get("person"))}`;
  const title = el("h1");
  const gallery = el("ul", { className: "gallery" });
  const name = storedInput(
    { placeholder: "Give a name", "aria-label": "Name" },
    async ({ value }) =>
      present(await call(path, { method: "PATCH", json: { name: value.trim() || null } })),
  );
  async function forget() {
    if (!confirm("Erase this person's name, pictures and signatures? Tracks and counts stay."))
      return;
    await remove(path);
    if (!signal.aborted) go("#people");
  }
  function present(person) {
    title.textContent = person.name ?? "Unnamed person";
    name.show(person.name);
    syncRows(gallery, person.visits, (visit) => `${visit.track_id} ${visit.session_id}`, visitTile);
  }
  const actions = el(
    "div",
    { className: "actions" },
    name,
    el("button", { onclick: forget }, "Forget this person"),
  );
  show(el("div", { className: "page" }, title, actions, el("h2", {}, "Visits"), gallery));
  await poll(POLL_MILLISECONDS, signal, async () => present(await read(path, signal))).catch(
    (error) => {
      if (error.code !== "person_not_found") throw error;
      show(problemNote("This person is no longer remembered."));
    },
  );
}
