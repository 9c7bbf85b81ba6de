// The settings that a new session is created with.

import { call, randomName } from "./api.js";
import { field, select } from "./dom.js";
import { OWN_ZONE } from "./words.js";

const ENGINES = {
  fused: "fused (default)",
  neural: "neural (needs its weights)",
  adasr: "adasr (Han et al.)",
  parts: "parts (Dai et al.)",
};

const DAY = 86400;
const REMEMBER = [
  [0, "No"],
  [3600, "For an hour"],
  [DAY, "For a day"],
  [7 * DAY, "For a week"],
  [30 * DAY, "For 30 days"],
];

/** An upload's video is stored anyway. */
export const REMEMBER_UPLOADS = 30 * DAY;

export function engineChoice(value = "fused") {
  const input = select(Object.entries(ENGINES), { value });
  return { input, element: field("Engine", input) };
}

export function rememberChoice(seconds, onchange) {
  const input = select(REMEMBER, { onchange });
  function show(now) {
    if (![...input.options].some(({ value }) => Number(value) === now))
      input.add(new Option(`For ${now.toLocaleString()} s`, now));
    if (Number(input.value) !== now) input.value = now;
  }
  show(seconds);
  return {
    show,
    seconds: () => Number(input.value),
    element: field("Remember people, with pictures", input),
  };
}

export const SITE = "Site, whose videos and cameras share their people";

/** A session is named after its source, so that it can be told apart in the list. */
export function sessionName(source) {
  const stem = source.replace(/\.\w+$|-[0-9a-f]{6}$/, "").replace(/[^\p{L}\p{N}]+/gu, "-");
  return `${[...stem].slice(0, 60).join("").replace(/^-|-$/g, "") || "video"}-${randomName(3)}`;
}

export const createSession = (source, settings) =>
  call("v1/sessions", {
    method: "POST",
    json: { id: sessionName(source), time_zone: OWN_ZONE, ...settings },
  });
