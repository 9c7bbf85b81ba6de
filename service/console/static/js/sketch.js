// Drawing boxes, lines and zones with a mouse, a pen or a finger, in fractions of the picture.

import { el, icon } from "./dom.js";
import { colourOf, paintBox, paintLine, paintZone, signedArea } from "./paint.js";

const HINTS = {
  box: "Drag a box tightly around an object to follow it.",
  line: "Drag a line across the ground where feet will cross it. The arrow points in.",
  zone: "Click each corner on the ground, then the first corner again.",
};
const SNAP_PIXELS = 14;
const LEAST_PIXELS = 4;

const clamp = (value) => Math.min(Math.max(value, 0), 1);

/** A point just off the middle of a line: `side` is 1 or -1. */
export function insidePoint([x1, y1], [x2, y2], side) {
  const point = [clamp((x1 + x2) / 2 - side * 0.1 * (y2 - y1)), clamp((y1 + y2) / 2 + side * 0.1 * (x2 - x1))];
  // A line along the picture's edge has only one side.
  return Math.abs(signedArea([x1, y1], [x2, y2], point)) > 1e-8 ? point : [0.5, 0.5];
}

export class Sketch {
  #stage;
  #onShape;
  #tool;
  #points = [];
  #cursor;
  #hint = el("span", { className: "muted" });
  #buttons = Object.keys(HINTS).map((tool) =>
    el("button", { value: tool, onclick: () => this.#choose(tool) }, icon(tool), tool[0].toUpperCase() + tool.slice(1)),
  );
  toolbar = el("div", { className: "actions" }, this.#buttons, this.#hint);

  /** `onShape(tool, points)` gets each finished shape. */
  constructor(stage, onShape, signal) {
    this.#stage = stage;
    this.#onShape = onShape;
    const listen = (target, type, listener) =>
      target.addEventListener(type, (event) => { listener(event); stage.repaint(); }, { signal });
    listen(stage.canvas, "pointerdown", (event) => this.#press(event));
    listen(stage.canvas, "pointermove", (event) => (this.#cursor = this.#locate(event)));
    listen(stage.canvas, "pointerup", (event) => this.#release(event));
    listen(stage.canvas, "pointercancel", () => (this.#points = []));
    listen(window, "keydown", ({ key }) => {
      if (key === "Escape") this.#points = [];
      if (key === "Enter") this.finish();
    });
    stage.canvas.classList.add("drawable");
    signal.addEventListener("abort", () => stage.canvas.classList.remove("drawable"));
    this.#choose("box");
  }

  /** Closes a zone that has enough corners, and drops anything else that is unfinished. */
  finish() {
    const points = this.#points;
    this.#points = [];
    if (this.#tool === "zone" && points.length >= 3) this.#onShape("zone", points);
  }

  /** Paints the unfinished shape. */
  paint(surface) {
    if (!this.#points.length) return;
    const points = [...this.#points, this.#cursor];
    const [start, end] = points;
    if (this.#tool === "box") paintBox(surface, points, "", colourOf(1));
    if (this.#tool === "line") paintLine(surface, { start, end, inside: insidePoint(start, end, 1) });
    if (this.#tool === "zone") {
      paintZone(surface, { points }, false);
      surface.context.strokeRect(start[0] * surface.width - 4, start[1] * surface.height - 4, 8, 8);
    }
  }

  #choose(tool) {
    this.finish();
    this.#tool = tool;
    this.#hint.textContent = HINTS[tool];
    for (const button of this.#buttons) button.setAttribute("aria-pressed", button.value === tool);
    this.#stage.repaint();
  }

  #press(event) {
    if (event.button) return;
    this.#stage.canvas.setPointerCapture(event.pointerId);
    const point = (this.#cursor = this.#locate(event));
    const near = (other) => Math.hypot(...this.#pixelsBetween(point, other)) < SNAP_PIXELS;
    if (!this.#points.length) this.#points = [point];
    else if (this.#tool !== "zone") return;
    else if (!near(this.#points[0]) && !near(this.#points.at(-1))) this.#points.push(point);
    else if (this.#points.length >= 3) this.finish();
  }

  /** A click without a drag leaves the shape open, so that a second click can end it. */
  #release(event) {
    if (this.#tool === "zone" || !this.#points.length) return;
    const [start, end] = [this.#points[0], this.#locate(event)];
    const sides = this.#pixelsBetween(start, end);
    if (Math.max(...sides) < LEAST_PIXELS) return;
    this.#points = [];
    if (this.#tool === "line" || Math.min(...sides) >= LEAST_PIXELS) this.#onShape(this.#tool, [start, end]);
  }

  #locate({ clientX, clientY }) {
    const { left, top, width, height } = this.#stage.canvas.getBoundingClientRect();
    return [clamp((clientX - left) / width), clamp((clientY - top) / height)];
  }

  #pixelsBetween(a, b) {
    const { clientWidth, clientHeight } = this.#stage.canvas;
    return [Math.abs(a[0] - b[0]) * clientWidth, Math.abs(a[1] - b[1]) * clientHeight];
  }
}
