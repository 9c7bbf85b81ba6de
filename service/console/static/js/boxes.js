// The boxes that are drawn on a video before it is tracked.

import { el, icon, iconButton, select, syncRows } from "./dom.js";
import { pixelBox } from "./geometry.js";
import { colourOf, nameOf, paintBox } from "./paint.js";

const EDITED = "#ffffff";

export class Boxes {
  all = [];
  element = el("ul", { className: "rows shapes" });
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** On a result, `tracks` are those of the `frame`, and `id` is the one that the box corrects. */
  add(points, { frame = 0, tracks = null, id = null } = {}) {
    this.all.push({ points, frame, tracks, id, label: "" });
    this.#changed();
  }

  /** As the API takes them. */
  objects(width, height) {
    return this.all.map(({ points, label, frame, id }) => ({
      box: pixelBox(points, width, height),
      label: label || null,
      frame,
      id,
    }));
  }

  outlines(frame = 0) {
    const move = (box, points) => {
      box.points = points;
      this.#changed();
    };
    return this.all
      .filter((box) => box.frame === frame)
      .map((box) => ({ tool: "box", points: box.points, move: (points) => move(box, points) }));
  }

  paint(surface, shown = 0) {
    this.all.forEach(({ points, label, frame, tracks, id }, index) => {
      if (frame !== shown) return;
      if (tracks) paintBox(surface, points, id ? `#${id} is here` : `new ${label}`, EDITED);
      else paintBox(surface, points, nameOf(index + 1, label), colourOf(index + 1));
    });
  }

  #changed() {
    syncRows(
      this.element,
      this.all,
      (box) => box,
      (box) => this.#row(box),
    );
    this.#onChange();
  }

  #row(box) {
    const set = (fields) => {
      Object.assign(box, fields);
      this.#changed();
    };
    const label = el("input", {
      maxLength: 200,
      oninput: () => set({ label: label.value.trim() }),
    });
    const update = () =>
      (label.placeholder = label.ariaLabel = `Label of box ${this.all.indexOf(box) + 1}`);
    const drop = iconButton("remove", "Remove this box", () => {
      this.all = this.all.filter((other) => other !== box);
      this.#changed();
    });
    const choices = box.tracks && [
      ["", "A new object"],
      ...box.tracks.map(({ id, label }) => [id, `Corrects ${nameOf(id, label)}`]),
    ];
    const meaning =
      choices &&
      select(choices, {
        value: box.id ?? "",
        ariaLabel: "What the box is",
        onchange: () => set({ id: Number(meaning.value) || null }),
      });
    return el(
      "li",
      { update },
      icon("box"),
      label,
      drop,
      meaning && el("span", { className: "below muted" }, `frame ${box.frame}`, meaning),
    );
  }
}
