// Ground points. They are of use only as a set, so they are saved once the set is whole.

import { el, icon, iconButton, muted, storedInput, syncRows } from "./dom.js";
import { paintGround } from "./paint.js";

const LEAST_SPOTS = 4;

export class GroundEditor {
  #settings;
  /** The spots while they differ from the saved ones. */
  #draft = null;
  #list = el("ul", { className: "rows shapes" });
  #note = muted(
    "Not saved yet. It takes four points, each with its place in metres, and no three on a line.",
  );
  element = el("div", { className: "fields" }, this.#list, this.#note);

  constructor(settings) {
    this.#settings = settings;
  }

  get unsaved() {
    return this.#draft && "The ground points are not complete.";
  }

  get #spots() {
    return this.#draft ?? this.#settings.value.ground ?? [];
  }

  add(point) {
    return this.#take([...this.#spots, { point, metres: [null, null] }]);
  }

  outlines() {
    const move = (index, point) =>
      this.#take(this.#spots.with(index, { ...this.#spots[index], point }));
    return this.#spots.map(({ point }, index) => ({
      tool: "ground",
      points: [point],
      move: ([to]) => move(index, to),
    }));
  }

  paint(surface) {
    paintGround(surface, this.#spots);
  }

  show() {
    this.element.hidden = !this.#spots.length;
    this.#note.hidden = !this.#draft;
    syncRows(this.#list, [...this.#spots.keys()], String, (index) => this.#row(index));
  }

  async #take(spots) {
    this.#draft = spots;
    const isWhole =
      spots.length >= LEAST_SPOTS && spots.every(({ metres }) => metres.every(Number.isFinite));
    const saved =
      (isWhole || !spots.length) &&
      (await this.#settings.change(() => ({ ground: isWhole ? spots : null })));
    if (saved && this.#draft === spots) this.#draft = null;
    this.#settings.onChange();
  }

  #row(index) {
    const inputs = ["x", "y"].map((name, axis) => {
      const properties = {
        type: "number",
        step: "any",
        placeholder: `${name} (m)`,
        "aria-label": `${name} of ground point ${index + 1}, in metres`,
      };
      return storedInput(properties, ({ value }) => {
        const spot = this.#spots[index];
        return this.#take(
          this.#spots.with(index, {
            ...spot,
            metres: spot.metres.with(axis, value ? Number(value) : null),
          }),
        );
      });
    });
    const update = () =>
      inputs.forEach((input, axis) => input.show(this.#spots[index].metres[axis]));
    const drop = iconButton("remove", `Remove ground point ${index + 1}`, () =>
      this.#take(this.#spots.toSpliced(index, 1)),
    );
    return el("li", { update }, icon("ground"), index + 1, inputs, drop);
  }
}
