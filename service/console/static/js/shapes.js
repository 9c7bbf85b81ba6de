// The lines, zones and ignored areas of some settings, with the list in which they are edited.

import { el, icon, iconButton, muted, storedInput, syncRows } from "./dom.js";
import { lineFacing, sideOf } from "./geometry.js";
import { GroundEditor } from "./ground.js";
import { paintRegions } from "./paint.js";

const GROUPS = { line: "lines", zone: "zones" };

const pointsOf = (region) => region.points ?? [region.start, region.end];
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export class Shapes {
  #settings;
  #ground;
  #list = el("ul", { className: "rows shapes" });
  #status = Object.assign(muted(""), { role: "status" });

  /** `settings` is a `DraftSettings` or a `ServerSettings`, whose `onChange` must lead to `show`. */
  constructor(settings) {
    this.#settings = settings;
    this.#ground = new GroundEditor(settings);
    this.element = el(
      "div",
      { className: "fields" },
      this.#list,
      this.#ground.element,
      this.#status,
    );
    this.show();
  }

  /** What the settings do not hold yet, in words. */
  get unsaved() {
    return this.#settings.saving
      ? "A change has not reached the server yet."
      : this.#ground.unsaved;
  }

  add(tool, points) {
    if (tool === "ground") return this.#ground.add(points[0]);
    if (tool === "ignore")
      return this.#editIgnored((areas) =>
        areas.some((area) => same(area, points)) ? areas : [...areas, points],
      );
    const group = GROUPS[tool];
    return this.#settings.change((now) => {
      // The server may have taken an earlier attempt, whose answer was lost.
      if (now[group].some((region) => same(pointsOf(region), points))) return {};
      const shape = tool === "line" ? lineFacing(...points, 1) : { points };
      return { [group]: [...now[group], { name: freeName(tool, now, group), ...shape }] };
    });
  }

  outlines() {
    const outline = ({ tool, shape }) => ({
      tool,
      points: pointsOf(shape),
      move: (points) => this.#move(tool, shape, points),
    });
    return [...this.#ground.outlines(), ...this.#all().map(outline)];
  }

  paint(surface) {
    paintRegions(surface, this.#settings.value);
    this.#ground.paint(surface);
  }

  show() {
    const all = this.#all();
    const { saving } = this.#settings;
    const text = saving
      ? "Saving…"
      : all.length || this.#ground.outlines().length
        ? ""
        : "None yet. Draw them on the picture.";
    if (this.#status.textContent !== text) this.#status.textContent = text;
    if (!saving)
      syncRows(
        this.#list,
        all,
        ({ tool, index }) => `${tool} ${index}`,
        (item) => this.#row(item),
      );
    this.#ground.show();
  }

  #all() {
    const { lines, zones, detector_options } = this.#settings.value;
    const groups = {
      line: lines,
      zone: zones,
      ignore: detector_options.ignore.map((points) => ({ points })),
    };
    return Object.entries(groups).flatMap(([tool, shapes]) =>
      shapes.map((shape, index) => ({ tool, shape, index })),
    );
  }

  #move(tool, shape, points) {
    if (tool === "ignore")
      return this.#editIgnored((areas) =>
        areas.map((area) => (same(area, shape.points) ? points : area)),
      );
    return this.#edit(tool, shape, (now) =>
      tool === "line" ? lineFacing(...points, sideOf(now)) : { points },
    );
  }

  #editIgnored(edit) {
    return this.#settings.change(({ detector_options: options }) => ({
      detector_options: { ...options, ignore: edit(options.ignore) },
    }));
  }

  /** `fieldsOf(region)` gives the fields to change, or null to remove it. */
  #edit(tool, shape, fieldsOf) {
    const group = GROUPS[tool];
    return this.#settings.change(({ [group]: regions }) => {
      const region =
        regions.find(({ name }) => name === shape.name) ??
        regions.find((one) => same(pointsOf(one), pointsOf(shape)));
      if (!region) return {};
      const fields = fieldsOf(region);
      if (!fields) return { [group]: regions.filter((one) => one !== region) };
      const isRenamed = fields.name && fields.name !== region.name;
      if (isRenamed && regions.some(({ name }) => name === fields.name))
        throw new Error(`Another ${tool} is named “${fields.name}”.`);
      const renamed = isRenamed && { renamed: { [group]: { [region.name]: fields.name } } };
      return {
        [group]: regions.map((one) => (one === region ? { ...one, ...fields } : one)),
        ...renamed,
      };
    });
  }

  #row({ tool, shape, index }) {
    const edit = (fieldsOf) => this.#edit(tool, shape, fieldsOf).finally(() => this.show());
    if (tool === "ignore") {
      const drop = () =>
        this.#editIgnored((areas) => areas.filter((area) => !same(area, shape.points)));
      const name = el("span", { className: "grow" }, `ignored ${index + 1}`);
      return el(
        "li",
        { update: (item) => (shape = item.shape) },
        icon(tool),
        name,
        iconButton("remove", "Remove this ignored area", drop),
      );
    }
    const name = storedInput({ "aria-label": "Name" }, ({ value }) =>
      edit((now) => ({ name: value.trim() || now.name })),
    );
    const loiter = storedInput(
      { type: "number", min: 0, step: "any", placeholder: "never" },
      ({ valueAsNumber }) =>
        edit(() => ({ loiter_after: valueAsNumber > 0 ? valueAsNumber : null })),
    );
    const flip = iconButton("flip", "Swap in and out", () => {
      const side = -sideOf(shape);
      return edit(({ start, end }) => lineFacing(start, end, side));
    });
    function update(item) {
      shape = item.shape;
      name.show(shape.name);
      loiter.show(shape.loiter_after);
    }
    const drop = iconButton("remove", `Remove this ${tool}`, () => edit(() => null));
    return el(
      "li",
      { update },
      icon(tool),
      name,
      tool === "line" ? [flip, drop] : [drop, el("label", {}, "Loitering after (s)", loiter)],
    );
  }
}

/** The counts of a removed line or zone are kept by its name, and a new one must not inherit them. */
function freeName(stem, settings, group) {
  const taken = [
    ...settings[group].map(({ name }) => name),
    ...Object.keys(settings.counts?.[group] ?? {}),
  ];
  let number = 1;
  while (taken.includes(`${stem} ${number}`)) number += 1;
  return `${stem} ${number}`;
}
