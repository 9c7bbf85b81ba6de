// A picture with a canvas over it.

import { el } from "./dom.js";
import { showBlob } from "./pictures.js";
import { paintTags } from "./tags.js";

const JPEG_QUALITY = 0.85;

export class Stage {
  canvas = el("canvas");
  #heat = el("img", { className: "heat", alt: "Heat map", hidden: true });
  #notice = el("p", { className: "notice" });
  #picture = el("div", { className: "picture" }, this.#notice, this.#heat, this.canvas);
  #painter = () => {};
  element = el("div", { className: "stage" }, this.#picture);

  constructor(signal) {
    const observer = new ResizeObserver(() => this.repaint());
    observer.observe(this.canvas);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** Text in place of a picture. */
  say(text) {
    this.#notice.textContent = text;
    if (!this.#notice.parentNode) this.#picture.firstChild.replaceWith(this.#notice);
  }

  /** Shows a loaded video or image. An image may have a `pixelAspect`; browsers apply a video's. */
  show(media) {
    const fit = () => this.reshape(sizeOf(media)[0] * (media.pixelAspect ?? 1), sizeOf(media)[1]);
    if (!media.parentNode) this.#picture.firstChild.replaceWith(media);
    media.onresize = fit;
    fit();
  }

  /** Lays a heat map over the picture, or with null takes it away. */
  showHeat(blob) {
    this.#heat.hidden = !blob;
    if (blob) showBlob(this.#heat, blob);
  }

  /** On a phone, the picture is often off the screen. */
  reveal() {
    this.element.scrollIntoView({ block: "nearest" });
  }

  reshape(width, height) {
    if (width && height) this.#picture.style.setProperty("--shape", width / height);
  }

  /** `painter` gets a surface, whose context is in CSS pixels. */
  paintWith(painter) {
    this.#painter = painter;
    this.repaint();
  }

  repaint() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    this.canvas.width = Math.round(width * devicePixelRatio);
    this.canvas.height = Math.round(height * devicePixelRatio);
    const context = this.canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    const surface = { context, width, height, tags: [] };
    this.#painter(surface);
    paintTags(surface);
  }
}

export const sizeOf = (media) => [
  media.videoWidth ?? media.naturalWidth,
  media.videoHeight ?? media.naturalHeight,
];

/** The picture that a video shows now, as a JPEG. */
export function snapshot(video) {
  const canvas = el("canvas", { width: video.videoWidth, height: video.videoHeight });
  canvas.getContext("2d").drawImage(video, 0, 0);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
}

/**
 * A silent video element at its first picture, or null if this browser cannot show it.
 * Its `startTime` promises the time of that picture, which in many files is not 0.
 */
export function loadVideo(source, signal) {
  const video = el("video", { muted: true, playsInline: true, preload: "auto" });
  video.startTime = new Promise((resolve) =>
    video.requestVideoFrameCallback((_, { mediaTime }) => resolve(mediaTime)),
  );
  signal.addEventListener("abort", () => {
    video.onerror = null;
    video.removeAttribute("src");
    video.load();
  });
  return new Promise((resolve, reject) => {
    video.onloadeddata = () => {
      if (signal.aborted) reject(signal.reason);
      else resolve(video.videoWidth ? video : null);
    };
    video.onerror = () => resolve(null);
    video[typeof source === "string" ? "src" : "srcObject"] = source;
  });
}

export function objectUrl(blob, signal) {
  const url = URL.createObjectURL(blob);
  signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  return url;
}
