// The first view: choose a source.

import { el, fileButton, icon, muted, problemNote } from "../dom.js";
import { authorization } from "../key.js";
import { open } from "../router.js";

const STEPS = [
  ["Follow", "People and vehicles, whatever moves, or anything that you draw a box on."],
  ["Count", "Draw lines and zones to count crossings, visits and loitering."],
  ["Export", "Download CSV, JSON, MOT or CVAT files, or the video with its tracks."],
];

export function relayNote() {
  const key = authorization().Authorization ? " --key SECRET" : "";
  const command = `keepsight camera rtsp://CAMERA/stream --session door --url ${new URL(".", location).href.slice(0, -1)}${key}`;
  // A line must not break between the hyphens of an option.
  const words = command
    .split(" ")
    .flatMap((word) => [" ", el("span", {}, word)])
    .slice(1);
  return el(
    "div",
    { className: "relay" },
    el("strong", {}, "Connect an IP camera"),
    el("code", {}, words),
  );
}

export function startView({ show }, problem) {
  const choose = fileButton("Choose a video", { className: "primary" }, (file) =>
    open("setup", file),
  );
  const webcam = el("button", { onclick: () => open("webcam") }, icon("camera"), "Use the webcam");
  show(
    el(
      "div",
      { className: "start" },
      el(
        "header",
        {},
        el("h1", {}, "Track anything in a video"),
        el("p", {}, "Boxes with stable identities, from a file or a live camera."),
      ),
      problem && problemNote(problem),
      el(
        "div",
        { className: "drop" },
        icon("upload"),
        el("strong", {}, "Drop a video here"),
        el("div", { className: "actions" }, choose, webcam),
        muted("MP4, MOV, MKV, WebM, AVI, TS or MPG"),
      ),
      el(
        "div",
        { className: "steps" },
        STEPS.map(([title, text]) => el("div", {}, el("strong", {}, title), muted(text))),
      ),
      relayNote(),
    ),
  );
}
