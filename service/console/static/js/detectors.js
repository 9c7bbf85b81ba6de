// The choice of what starts tracks, from the detectors that the server has.

import { read } from "./api.js";
import { card, checkbox, el, muted } from "./dom.js";

const MOTION = "motion";
const BUILT_IN = "people-vehicles";
const NAMES = { [BUILT_IN]: "People and vehicles", [MOTION]: "Whatever moves" };
const LABELS_IN_VIEW = 6;

export const isNetwork = (detector) => Boolean(detector) && detector !== MOTION;

/** A session's engine and detector, for the line beside its name. */
export const methodOf = ({ engine, detector }) => (detector ? `${engine} · ${detector}` : engine);

/** What to try when a video has ended without one track. */
export const nobodyFound = ({ detector }) =>
  isNetwork(detector) &&
  card(
    "Nobody found",
    muted(
      `The ${detector} detector found nobody. For other things in front of a fixed camera, try the motion detector, “${NAMES[MOTION]}”.`,
    ),
  );

/** `chosen` is the `settings` of an earlier choice. */
export async function detectorChoice(signal, chosen, onChange = () => {}) {
  const { items } = await read("v1/models", signal);
  return new DetectorChoice(
    items.filter(({ kind }) => kind === "detector"),
    chosen,
    onChange,
  );
}

class DetectorChoice {
  #detectors;
  #none = el("option", { value: "" }, "None");
  #select;
  #best = el("input", { type: "checkbox" });
  #leastSize = el("input", { type: "number", min: 0, max: 100, step: "any", placeholder: "any" });
  #labels = [];
  #options = el("div", { className: "fields" });
  #hint = muted("");
  /** Whether the user has changed anything here. */
  picked = false;

  constructor(detectors, chosen, onChange) {
    this.#detectors = detectors;
    this.usual = detectors.find((detector) => detector.default).name;
    const option = ({ name, installed }) =>
      el(
        "option",
        { value: name, disabled: !installed },
        (Object.hasOwn(NAMES, name) ? NAMES[name] : name) + (installed ? "" : " (not installed)"),
      );
    this.#select = el(
      "select",
      { "aria-label": "Detector", onchange: () => this.choose(this.#select.value) },
      detectors.map(option),
      this.#none,
    );
    const onchange = () => {
      this.picked = true;
      return onChange();
    };
    this.element = el(
      "div",
      { className: "fields", onchange },
      el("label", {}, "Detector", this.#select),
      this.#options,
      this.#hint,
    );
    this.show(chosen);
  }

  show(chosen) {
    this.#best.checked = chosen?.detector_options.effort === "best";
    this.#leastSize.value =
      Number((100 * chosen?.detector_options.least_size).toPrecision(6)) || "";
    this.choose(chosen ? chosen.detector : this.usual, chosen?.detector_options.labels);
  }

  /** As a session's settings hold it. `others` holds the options that are not chosen here. */
  settings(others = {}) {
    const detector = this.#select.value || null;
    const labels = this.#labels.filter((input) => input.checked).map((input) => input.value);
    const options = {
      ...others,
      labels: labels.length < this.#labels.length ? labels : null,
      effort: isNetwork(detector) && this.#best.checked ? "best" : "balanced",
      least_size: Math.min(Math.max(this.#leastSize.valueAsNumber / 100 || 0, 0), 1),
    };
    return { detector, detector_options: options };
  }

  /** Something must start tracks, so "None" is offered only beside boxes or detections. */
  allowNone(allowed) {
    this.#none.disabled = !allowed;
    if (!allowed && !this.#select.value) this.choose(this.usual);
  }

  choose(name, wanted) {
    this.#select.value = name ?? "";
    const labels = isNetwork(name)
      ? [...new Set(this.#detectors.find((detector) => detector.name === name)?.labels)]
      : [];
    // The last label stays on, since a detector that looks for nothing is of no use.
    const onclick = () => this.#labels.some((input) => input.checked);
    this.#labels = labels.map((value) =>
      el("input", { type: "checkbox", value, checked: wanted?.includes(value) ?? true, onclick }),
    );
    const boxes = el(
      "div",
      { className: "actions" },
      this.#labels.map((input) => checkbox(input, input.value)),
    );
    const list =
      labels.length > LABELS_IN_VIEW
        ? el("details", {}, el("summary", {}, "What to look for"), boxes)
        : boxes;
    const ofNetwork = isNetwork(name)
      ? [list, checkbox(this.#best, "Best quality, but slower")]
      : [];
    this.#options.replaceChildren(
      ...ofNetwork,
      el("label", {}, "Least height (% of the picture)", this.#leastSize),
    );
    this.#options.hidden = !name;

    const hints = [
      name === MOTION && "Motion needs a fixed camera.",
      this.usual === MOTION &&
        "To find people and vehicles, run “keepsight models install” on the server, and reload this page.",
    ];
    this.#hint.textContent = hints.filter(Boolean).join(" ");
    this.#hint.hidden = !this.#hint.textContent;
  }
}
