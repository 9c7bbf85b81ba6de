// The boxes, lines and zones that the user has drawn, with the list in which they are edited.

import { checkbox, el, icon, iconButton, muted } from "./dom.js";
import { colourOf, nameOf, paintBox, paintRegions, signedArea } from "./paint.js";
import { insidePoint } from "./sketch.js";

/** A box of the API from two opposite corners in fractions. */
export function pixelBox([[x1, y1], [x2, y2]], width, height) {
  return {
    x: Math.min(x1, x2) * width,
    y: Math.min(y1, y2) * height,
    width: Math.abs(x2 - x1) * width,
    height: Math.abs(y2 - y1) * height,
  };
}

export class Shapes {
  #onChange;
  #frame;
  element = el("ul", { className: "rows shapes" });

  /** `frame` is the number of the picture that is drawn on. */
  constructor(onChange, { boxes = [], lines = [], zones = [] } = {}, frame = 0) {
    Object.assign(this, structuredClone({ boxes, lines, zones }));
    this.#onChange = onChange;
    this.#frame = frame;
    this.#list();
  }

  /** As a session's settings hold them. */
  get regions() {
    return { lines: this.lines, zones: this.zones.filter((zone) => !zone.ignored) };
  }

  /** The polygons of the zones that only keep tracks from starting. */
  get ignored() {
    return this.zones.filter((zone) => zone.ignored).map((zone) => zone.points);
  }

  add(tool, points) {
    const [start, end] = points;
    if (tool === "box") {
      // In the order in which their tracks get their ids.
      this.boxes.push({ points, label: "", frame: this.#frame });
      this.boxes.sort((a, b) => a.frame - b.frame);
    }
    if (tool === "line") this.lines.push({ name: freeName("line", this.lines), start, end, inside: insidePoint(start, end, 1) });
    if (tool === "zone") this.zones.push({ name: freeName("zone", this.zones), points });
    this.#list();
    this.#onChange();
  }

  paint(surface) {
    paintRegions(surface, this);
    this.boxes.forEach(({ points, label, frame }, index) => {
      if (frame === this.#frame) paintBox(surface, points, nameOf(index + 1, label), colourOf(index + 1));
    });
  }

  #list() {
    this.element.replaceChildren(
      ...this.boxes.map((box, index) => this.#row("box", this.boxes, box, this.#label(box, index))),
      ...this.lines.map((line) => this.#row("line", this.lines, line, [this.#name(line, this.lines), this.#flip(line)])),
      ...this.zones.map((zone) => this.#row("zone", this.zones, zone, this.#name(zone, this.zones), [!zone.ignored && this.#loiter(zone), this.#ignore(zone)])),
    );
  }

  #row(tool, group, shape, fields, below) {
    const remove = iconButton("remove", `Remove this ${tool}`, () => {
      group.splice(group.indexOf(shape), 1);
      this.#list();
      this.#onChange();
    });
    return el("li", {}, icon(tool), fields, remove, below);
  }

  #input(properties, apply) {
    const input = el("input", { maxLength: 200, ...properties });
    input.onchange = () => {
      apply(input);
      this.#onChange();
    };
    return input;
  }

  #label(box, index) {
    const name = `Label of box ${index + 1}`;
    const input = this.#input({ value: box.label, placeholder: name, "aria-label": name }, ({ value }) => (box.label = value.trim()));
    return [input, (box.frame > 0 || this.#frame > 0) && muted(`frame ${box.frame}`)];
  }

  #name(region, group) {
    return this.#input({ value: region.name, "aria-label": "Name" }, (input) => {
      const name = input.value.trim();
      if (name && name !== region.name) region.name = group.some((other) => other.name === name) ? freeName(name, group) : name;
      input.value = region.name;
    });
  }

  #flip(line) {
    return iconButton("flip", "Swap in and out", () => {
      line.inside = insidePoint(line.start, line.end, -Math.sign(signedArea(line.start, line.end, line.inside)));
      this.#onChange();
    });
  }

  #ignore(zone) {
    const input = this.#input({ type: "checkbox", checked: Boolean(zone.ignored) }, ({ checked }) => {
      if (checked) zone.ignored = true;
      else delete zone.ignored;
      this.#list();
    });
    return checkbox(input, "Ignore: start no tracks here");
  }

  #loiter(zone) {
    const properties = { type: "number", min: 0, step: "any", placeholder: "never", value: zone.loiter_after ?? "" };
    const input = this.#input(properties, ({ valueAsNumber }) => (zone.loiter_after = valueAsNumber > 0 ? valueAsNumber : null));
    return el("label", {}, "Loitering after (s)", input);
  }
}

function freeName(stem, group) {
  let number = 1;
  while (group.some(({ name }) => name === `${stem} ${number}`)) number += 1;
  return `${stem} ${number}`;
}
