// The settings that a new session is created with.

import { call, randomName } from "./api.js";
import { el } from "./dom.js";

const ENGINES = {
  fused: "fused (default)",
  neural: "neural (needs its weights)",
  adasr: "adasr (Han et al.)",
  parts: "parts (Dai et al.)",
};

export function engineChoice(chosen = "fused") {
  const options = Object.entries(ENGINES).map(([value, text]) => el("option", { value, selected: value === chosen }, text));
  const select = el("select", {}, options);
  return { select, element: el("label", {}, "Engine", select) };
}

/** The session is named after its source, so that it can be told apart in the list. */
export function createSession(source, settings) {
  const stem = source.replace(/\.\w+$/, "").replace(/[^A-Za-z0-9]+/g, "-").slice(0, 40).replace(/^-|-$/g, "");
  return call("v1/sessions", { method: "POST", json: { id: `${stem || "video"}-${randomName(3)}`, ...settings } });
}
