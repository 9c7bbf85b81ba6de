// Drawing and moving shapes with a mouse, a pen, a finger or the keys, in fractions of the picture.

import { el, icon } from "./dom.js";
import { clamp, lineFacing, rectangle, shifted, touches } from "./geometry.js";
import { colourOf, paintBox, paintHandle, paintLine, paintZone } from "./paint.js";

const TOOLS = {
  move: ["Select", "Drag a shape, or one of its corners, to move it."],
  box: ["Box", "Drag a box tightly around an object to follow it."],
  line: ["Line", "Drag a line across the ground where feet will cross it. The arrow points in."],
  zone: ["Zone", "Drag a rectangle on the ground, or click each corner and then the first again."],
  ignore: [
    "Ignore",
    "No track starts in this area. Drag a rectangle, or click each corner and then the first again.",
  ],
  ground: [
    "Ground",
    "Click four or more spots on flat ground and give their places in metres, to get speeds.",
  ],
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_STEP = 0.01;
const LONG_KEY_STEP = 0.1;
const SNAP_PIXELS = 14;
const LEAST_PIXELS = 4;

export class Sketch {
  #stage;
  #target;
  #tool;
  #points = [];
  #cursor = [0.5, 0.5];
  #byKeys = false;
  /** Where the pointer went down. */
  #pressed = null;
  /** The `outline` that is being moved, `from` where, and by which `corner` if not whole. */
  #held = null;
  #hint = el("span", { className: "muted" });
  #buttons = Object.entries(TOOLS).map(([tool, [name]]) =>
    el("button", { value: tool, onclick: () => this.choose(tool) }, icon(tool), name),
  );
  toolbar = el("div", { className: "actions tools" }, this.#buttons, this.#hint);

  /**
   * `target.add(tool, points)` gets each finished shape, and `target.pick(point)` a click that draws nothing.
   * `target.outlines()` gives what can be moved, each with its `tool`, `points` and `move(points)`.
   */
  constructor(stage, target, tool, signal) {
    this.#stage = stage;
    this.#target = target;
    const { canvas } = stage;
    const listen = (source, type, listener) =>
      source.addEventListener(
        type,
        (event) => {
          listener(event);
          stage.repaint();
        },
        { signal },
      );
    listen(canvas, "pointerdown", (event) => this.#press(event));
    listen(canvas, "pointermove", (event) => this.#point(event));
    listen(canvas, "pointerup", (event) => this.#release(event));
    listen(canvas, "pointercancel", () => this.#drop());
    listen(canvas, "keydown", (event) => this.#onKey(event));
    listen(canvas, "blur", () => (this.#byKeys = false));
    listen(window, "keydown", ({ key }) => {
      if (key === "Escape") this.#drop();
      if (key === "Enter") this.finish();
    });
    Object.assign(canvas, {
      tabIndex: 0,
      ariaLabel: "The picture. Arrow keys move a cursor, faster with Shift, and Space clicks.",
    });
    canvas.classList.add("drawable");
    signal.addEventListener("abort", () => {
      canvas.classList.remove("drawable");
      canvas.removeAttribute("tabindex");
      canvas.ariaLabel = null;
    });
    this.choose(tool);
  }

  get #isPolygon() {
    return this.#tool === "zone" || this.#tool === "ignore";
  }

  get #isDragging() {
    return (
      this.#pressed &&
      Math.max(...this.#pixelsBetween(this.#pressed, this.#cursor)) >= 2 * LEAST_PIXELS
    );
  }

  choose(tool) {
    this.finish();
    this.#tool = tool;
    this.#hint.textContent = TOOLS[tool][1];
    for (const button of this.#buttons) button.setAttribute("aria-pressed", button.value === tool);
    this.#stage.repaint();
  }

  /** Closes a polygon that has enough corners, and drops anything else that is unfinished. */
  finish() {
    const points = this.#points;
    this.#drop();
    if (this.#isPolygon && points.length >= 3) this.#target.add(this.#tool, points);
  }

  /** Paints the unfinished shape, and what can be taken hold of. */
  paint(surface) {
    const handles =
      this.#tool === "move"
        ? this.#target.outlines().flatMap(({ points }) => points)
        : this.#points.slice(0, 1);
    for (const point of handles) paintHandle(surface, point);
    const [tool, points] = this.#unfinished();
    if (points.length > 1) {
      if (tool === "box") paintBox(surface, points, "", colourOf(1));
      if (tool === "line") paintLine(surface, lineFacing(...points, 1));
      if (tool === "zone" || tool === "ignore") paintZone(surface, { points });
    }
    if (this.#byKeys || this.#held) paintHandle(surface, this.#cursor, colourOf(1));
  }

  /** The tool and the points of the shape as it would be if it ended at the cursor. */
  #unfinished() {
    if (this.#held) {
      const {
        outline: { tool, points },
        corner,
        from,
      } = this.#held;
      return [
        tool,
        corner < 0 ? shifted(points, from, this.#cursor) : points.with(corner, this.#cursor),
      ];
    }
    // A drag starts afresh, so that a stray click does not become its corner.
    const dragged = this.#isDragging && this.#points.length < 2 && [this.#pressed, this.#cursor];
    if (dragged) return [this.#tool, this.#isPolygon ? rectangle(...dragged) : dragged];
    return [this.#tool, [...this.#points, this.#cursor]];
  }

  #drop() {
    [this.#points, this.#pressed, this.#held] = [[], null, null];
  }

  #point({ clientX, clientY }) {
    const { left, top, width, height } = this.#stage.canvas.getBoundingClientRect();
    this.#cursor = [clamp((clientX - left) / width), clamp((clientY - top) / height)];
    this.#byKeys = false;
  }

  #press(event) {
    if (event.button) return;
    this.#stage.canvas.setPointerCapture(event.pointerId);
    this.#point(event);
    this.#pressed = this.#cursor;
    if (this.#tool === "move") this.#held = this.#holdAt(this.#cursor);
  }

  #release(event) {
    if (!this.#pressed) return;
    this.#point(event);
    const draws = this.#tool !== "move" && this.#tool !== "ground" && this.#points.length < 2;
    if (this.#isDragging && (this.#held || draws)) return this.#complete();
    [this.#pressed, this.#held] = [null, null];
    this.#click();
  }

  #onKey(event) {
    const way = ARROWS[event.key];
    if (!way && event.key !== " ") return;
    event.preventDefault();
    this.#byKeys = true;
    if (way)
      this.#cursor = this.#cursor.map((value, axis) =>
        clamp(value + way[axis] * (event.shiftKey ? LONG_KEY_STEP : KEY_STEP)),
      );
    else if (this.#held) this.#complete();
    else if (this.#tool !== "move" || !(this.#held = this.#holdAt(this.#cursor))) this.#click();
  }

  #click() {
    const [point, points] = [this.#cursor, this.#points];
    if (this.#tool === "move") this.#target.pick?.(point);
    else if (this.#tool === "ground") this.#target.add("ground", [point]);
    else if (!points.length) points.push(point);
    else if (!this.#isPolygon) this.#complete();
    else if (!this.#isNear(point, points[0]) && !this.#isNear(point, points.at(-1)))
      points.push(point);
    else if (points.length >= 3) this.finish();
  }

  #complete() {
    const [held, [tool, points]] = [this.#held, this.#unfinished()];
    this.#drop();
    if (held) return held.outline.move(points);
    const sides = this.#pixelsBetween(points[0], points[2] ?? points[1]);
    if ((tool === "line" ? Math.max(...sides) : Math.min(...sides)) >= LEAST_PIXELS)
      this.#target.add(tool, points);
  }

  /** Corners come before whole shapes, and lines before the zones that they lie in. */
  #holdAt(from) {
    const outlines = this.#target.outlines();
    const cornerOf = ({ points }) => points.findIndex((point) => this.#isNear(point, from));
    const reach = SNAP_PIXELS / this.#stage.canvas.clientWidth;
    const outline =
      outlines.find((one) => cornerOf(one) >= 0) ??
      outlines.find(({ points }) => touches(points, from, reach));
    return outline && { outline, from, corner: cornerOf(outline) };
  }

  #isNear(a, b) {
    return Math.hypot(...this.#pixelsBetween(a, b)) < SNAP_PIXELS;
  }

  #pixelsBetween(a, b) {
    const { clientWidth, clientHeight } = this.#stage.canvas;
    return [Math.abs(a[0] - b[0]) * clientWidth, Math.abs(a[1] - b[1]) * clientHeight];
  }
}
