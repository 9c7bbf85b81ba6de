// A camera's pictures and results, as they come.

import { readPicture, readResults, request, sessionPath } from "./api.js";
import { el } from "./dom.js";
import { pixelBox } from "./geometry.js";
import { TRAIL_SECONDS } from "./paint.js";
import { showBlob } from "./pictures.js";
import { sizeOf, snapshot } from "./stage.js";
import { openWebcam, sendFrames } from "./webcam.js";

/** The picture on the stage, and the results of the last moments. */
export class Feed {
  recent = [];
  #id;
  #stage;
  #signal;
  #image = el("img", { alt: "The latest frame" });
  #jpeg = null;
  #frame = null;
  #video = null;

  constructor(id, stage, signal) {
    this.#id = id;
    this.#stage = stage;
    this.#signal = signal;
  }

  async update({ last_frame: frame, snapshot: keepsPicture }) {
    if (this.#video || frame === this.#frame) return;
    const path = sessionPath(this.#id);
    const [[result], jpeg] = await Promise.all([
      // A fast camera may have pushed the frame out of a short history.
      readResults(path, frame, frame, this.#signal).catch((error) =>
        error.code === "history_gone" ? [] : Promise.reject(error),
      ),
      keepsPicture ? readPicture(`${path}/snapshot`, this.#signal) : null,
    ]);
    if (jpeg) await showBlob(this.#image, jpeg);
    if (this.#video) return;
    [this.#frame, this.#jpeg] = [frame, jpeg];
    if (jpeg) this.#stage.show(this.#image);
    else this.#stage.say(keepsPicture ? "No recent picture" : "This session keeps no picture");
    if (result) this.#add(result);
  }

  /** Sends the webcam's frames until `stop` aborts. */
  async useWebcam(stop) {
    const signal = AbortSignal.any([stop, this.#signal]);
    try {
      this.#video = await openWebcam(signal);
      this.#stage.show(this.#video);
      await sendFrames(this.#id, this.#video, (result) => this.#add(result), signal);
    } finally {
      this.#video = this.#frame = null;
    }
  }

  /** Starts a track on what is in a box of the picture. */
  async follow(points) {
    const body = this.#video ? await snapshot(this.#video) : this.#jpeg;
    if (!body) throw new Error("A box needs a picture to be drawn on.");
    const box = Object.values(pixelBox(points, ...sizeOf(this.#video ?? this.#image)));
    await request(`${sessionPath(this.#id)}/tracks?box=${box}`, {
      method: "POST",
      body,
      signal: this.#signal,
    });
  }

  #add(result) {
    this.recent = [...this.recent, result].filter(
      ({ timestamp }) => Math.abs(result.timestamp - timestamp) <= TRAIL_SECONDS,
    );
    this.#stage.reshape(result.width, result.height);
    this.#stage.repaint();
  }
}
