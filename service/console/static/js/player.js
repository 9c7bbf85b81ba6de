// Playing and scrubbing a video in step with its results.

import { el, icon, iconButton } from "./dom.js";
import { colourOf } from "./paint.js";
import { clock } from "./words.js";

const INTO_FRAME_SECONDS = 0.001;
const MARK_PIXELS = 3;
const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];

export class Player {
  /** The number of the frame on screen. */
  shown = 0;
  #video;
  #results;
  #onFrame;
  /** The frame that a seek is on its way to. */
  #wanted = null;
  #latestSeek = 0;
  #awaited = false;
  #toggle = iconButton("play", "Play", () => this.toggle());
  #slider = el("input", { type: "range", min: 0, value: 0, "aria-label": "Frame" });
  #marks = el("canvas", { height: 1 });
  #time = el("span", { className: "number muted" });

  /** `video`, from `loadVideo`, stands at its first picture. `onFrame` gets the results up to each one shown. */
  constructor(video, results, onFrame, signal) {
    this.#video = video;
    this.#results = results;
    this.#onFrame = onFrame;
    this.#slider.max = results.frames - 1;
    this.#slider.oninput = () => this.seek(this.#slider.valueAsNumber);
    const speeds = SPEEDS.map((value) =>
      el("option", { value, selected: value === 1 }, `${value}×`),
    );
    const onchange = ({ target }) =>
      (video.playbackRate = video.defaultPlaybackRate = Number(target.value));
    this.element = el(
      "div",
      { className: "transport" },
      this.#toggle,
      iconButton("back", "Previous frame", () => this.#step(-1)),
      iconButton("forward", "Next frame", () => this.#step(1)),
      el("div", { className: "timeline" }, this.#marks, this.#slider),
      this.#time,
      el("select", { onchange, "aria-label": "Speed" }, speeds),
    );
    video.onplay = video.onpause = () => this.#showState();
    window.addEventListener("keydown", (event) => this.#onKey(event), { signal });
    const presented = (_, { mediaTime }) => {
      video.requestVideoFrameCallback(presented);
      this.#awaited = false;
      return this.#show(mediaTime);
    };
    video.requestVideoFrameCallback(presented);
    // If a seek's picture goes unreported, the time asked for is the best guess.
    video.onseeked = () => this.#awaited && this.#show(video.currentTime);
    video.startTime.then((time) => this.#show(time));
  }

  mark(events) {
    const paint = () => {
      const width = (this.#marks.width = this.#marks.clientWidth);
      const context = this.#marks.getContext("2d");
      for (const { frame, track_id } of events) {
        context.fillStyle = colourOf(track_id);
        context.fillRect(
          Math.round((frame / this.#results.frames) * (width - MARK_PIXELS)),
          0,
          MARK_PIXELS,
          1,
        );
      }
    };
    new ResizeObserver(paint).observe(this.#marks);
  }

  pause() {
    this.#video.pause();
  }

  get #frame() {
    return this.#wanted ?? this.shown;
  }

  async toggle() {
    if (!this.#video.paused) return this.#video.pause();
    if (this.#frame === this.#results.frames - 1) await this.seek(0);
    await this.#video.play();
  }

  async seek(frame) {
    const wanted = (this.#wanted = Math.min(Math.max(frame, 0), this.#results.frames - 1));
    const [result, origin] = await Promise.all([
      this.#results.frame(wanted),
      this.#video.startTime,
    ]);
    if (wanted !== this.#frame && this.#video.paused) return;
    this.#awaited = true;
    this.#video.currentTime = origin + this.#results.timeOf(result) + INTO_FRAME_SECONDS;
  }

  #step(frames) {
    this.#video.pause();
    return this.seek(this.#frame + frames);
  }

  async #show(mediaTime) {
    const seek = ++this.#latestSeek;
    const results = await this.#results.around(mediaTime - (await this.#video.startTime));
    if (seek !== this.#latestSeek) return;
    const now = results.at(-1);
    this.shown = now.frame;
    if (!this.#video.paused || now.frame === this.#wanted) this.#wanted = null;
    if (now.frame === this.#frame) this.#slider.value = now.frame;
    // A job that stopped early has no results for the rest of its video.
    if (now.frame === this.#results.frames - 1 && now.frame === this.#frame) this.#video.pause();
    this.#time.textContent = `${clock(this.#results.timeOf(now))} / ${clock(this.#results.seconds)} · frame ${now.frame}`;
    this.#onFrame(results);
  }

  #showState() {
    const label = this.#video.paused ? "Play" : "Pause";
    this.#toggle.replaceChildren(icon(label.toLowerCase()));
    this.#toggle.title = this.#toggle.ariaLabel = label;
  }

  #onKey(event) {
    const ownsKey = event.key === " " ? "input:not([type=range]), button, summary" : "input";
    if (event.defaultPrevented || event.target.closest(`${ownsKey}, select, dialog`)) return;
    const action = {
      " ": () => this.toggle(),
      ArrowLeft: () => this.#step(-1),
      ArrowRight: () => this.#step(1),
    }[event.key];
    if (!action || event.altKey || event.metaKey) return;
    event.preventDefault();
    action();
  }
}
