// An existing session: its latest video, or its live tracks if frames came after that.

import { read, sessionPath } from "../api.js";
import { el } from "../dom.js";
import { open } from "../router.js";
import { jobView } from "./job.js";
import { monitorView } from "./monitor.js";

const LIVE = "live";

export async function sessionView(page, id, chosen) {
  const { signal } = page;
  const session = await read(sessionPath(id), signal);
  const { items: jobs } = await read(`${sessionPath(id)}/jobs?limit=500`, signal);
  jobs.sort((a, b) => (a.created_at > b.created_at ? 1 : -1));
  const latest = jobs.at(-1);
  const liveSince = !latest || (latest.status === "done" && session.last_frame >= latest.first_frame + latest.frames_done);
  chosen ??= liveSince ? LIVE : latest.id;

  const names = jobs.map((job, index) => [job.id, `Video ${index + 1} (${job.status})`]);
  if (liveSince) names.push([LIVE, "Live frames"]);
  const options = names.map(([value, text]) => el("option", { value, selected: value === chosen }, text));
  const onchange = ({ target }) => open("session", id, target.value);
  const switcher = names.length > 1 && el("select", { onchange, "aria-label": "What to show" }, options);

  const job = jobs.find((one) => one.id === chosen);
  await (job ? jobView(page, session, job, switcher, job === jobs[0]) : monitorView(page, session, switcher));
}
