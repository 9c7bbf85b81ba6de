// The card from which results are saved.

import { jobPath, renderedVideo, request, sessionPath, withToken } from "./api.js";
import { card, el, icon } from "./dom.js";

const FORMATS = { csv: "CSV", jsonl: "JSON lines", mot: "MOT", cvat: "CVAT" };

/** `find()` gives the address. The server's own name for the file, if it has one, goes before `name`. */
export function downloadButton(label, find, name = "") {
  const element = el("button", {}, icon("download"), label);
  element.onclick = async () => {
    // A disabled button would lose the focus.
    if (element.ariaBusy) return;
    element.ariaBusy = true;
    element.lastChild.textContent = "Preparing…";
    try {
      const href = await find();
      if (href) el("a", { href, download: name }).click();
    } finally {
      element.ariaBusy = null;
      element.lastChild.textContent = label;
    }
  };
  return element;
}

/** The results of a session, or of one of its jobs. */
export function downloadsPanel(sessionId, jobId, signal) {
  const path = jobId ? jobPath(jobId) : sessionPath(sessionId);

  /** A browser would save a refusal as if it were the file, so ask first. */
  async function results(format) {
    const address = `${path}/results?format=${format}`;
    try {
      await (await request(`${path}/results`, { signal })).body.cancel();
      return withToken(address);
    } catch (error) {
      if (error.code !== "history_gone") throw error;
      return (
        confirm("The earliest frames are no longer kept. Download the rest?") &&
        withToken(`${address}&partial=true`)
      );
    }
  }

  const buttons = Object.entries(FORMATS).map(([format, label]) =>
    downloadButton(label, () => results(format)),
  );
  const video =
    jobId &&
    downloadButton(
      "Video with tracks",
      () => renderedVideo(jobId, true, signal),
      `${sessionId}-tracks.mp4`,
    );
  return card("Download", el("div", { className: "actions" }, video, buttons));
}
