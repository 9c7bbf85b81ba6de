// Building elements. Text always goes in as text, never as markup.

const ICONS = {
  box: "M4 5h16v14H4z",
  line: "M4 20 20 4M12 12l5 5m0-4v4h-4",
  zone: "M12 3l9 7-4 10H7L3 10z",
  move: "M5 3l14 8-6 2-2 6z",
  ignore: "M4 4h16v16H4zM4 20 20 4",
  ground: "M12 21s-6-6-6-11a6 6 0 0 1 12 0c0 5-6 11-6 11zM12 10h.01",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5",
  remove: "M6 6l12 12M18 6 6 18",
  flip: "M4 8h15m-4-4 4 4-4 4M20 16H5m4-4-4 4 4 4",
  play: "M7 4v16l13-8z",
  pause: "M8 5v14M16 5v14",
  back: "M15 6l-6 6 6 6",
  forward: "M9 6l6 6-6 6",
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  download: "M12 4v12m-5-5 5 5 5-5M4 20h16",
  camera: "M3 7h12v10H3zM15 11l6-3v8l-6-3",
};

/** An element. `aria-*` and `role` become attributes; all other keys, properties. */
export function el(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("aria-") || name === "role") element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const path = document.createElementNS(svg.namespaceURI, "path");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function iconButton(name, label, onclick) {
  // The second click of a double click would land on the row that has moved up.
  const properties = {
    className: "icon quiet",
    title: label,
    "aria-label": label,
    onclick: (event) => (name === "remove" && event.detail > 1) || onclick(),
  };
  return el("button", properties, icon(name));
}

/** A button that opens the file chooser. */
export function fileButton(label, properties, onFile) {
  const input = el("input", { type: "file", hidden: true });
  input.onchange = () => {
    if (input.files[0]) onFile(input.files[0]);
    input.value = "";
  };
  return el(
    "span",
    {},
    el("button", { ...properties, onclick: () => input.click() }, label),
    input,
  );
}

export const muted = (text) => el("p", { className: "muted" }, text);

export const card = (title, ...children) =>
  el("section", { className: "card", "aria-label": title }, el("h2", {}, title), ...children);

/** Those of `last` go under the picture on a wide screen, and under everything on a narrow one. */
export function workspace(title, subtitle, left, right, last = []) {
  for (const element of last) element.classList.add("last");
  return el(
    "div",
    { className: "workspace" },
    el("header", {}, el("h1", {}, title), subtitle),
    el("div", { className: "column" }, left, last),
    el("div", { className: "column" }, right),
  );
}

export const field = (text, input) =>
  el("label", {}, text, Object.assign(input, { ariaLabel: text }));

/** `choices` holds pairs of a value and its text. */
export const select = (choices, properties) =>
  Object.assign(
    el(
      "select",
      {},
      choices.map(([value, text]) => el("option", { value }, text)),
    ),
    properties,
  );

/** An input for a stored value. Its `show(value)` leaves alone what the user is typing. */
export function storedInput(properties, onChange) {
  const input = el("input", { maxLength: 200, ...properties });
  let typing = false;
  input.oninput = () => (typing = true);
  input.onblur = () => (typing = false);
  input.onchange = () => {
    typing = false;
    return onChange(input);
  };
  input.show = (value) => {
    if (!typing && input.value !== String(value ?? "")) input.value = value ?? "";
  };
  return input;
}

/**
 * Makes `list` hold a row for each item. A row stays for as long as its key does, and with it the
 * focus and a click that has begun. If it has an `update`, that gets the item each time.
 */
export function syncRows(list, items, keyOf, toRow) {
  const old = new Map([...list.children].map((row) => [row.key, row]));
  const rows = items.map((item) => {
    const key = keyOf(item);
    const row = old.get(key) ?? Object.assign(toRow(item), { key });
    old.delete(key);
    row.update?.(item);
    return row;
  });
  for (const row of old.values()) row.remove();
  let next = list.firstChild;
  for (const row of rows) {
    if (row === next) next = next.nextSibling;
    else list.insertBefore(row, next);
  }
}

export const checkbox = (input, text) => el("label", { className: "check" }, input, text);

export const problemNote = (text) => el("p", { className: "problem", role: "alert" }, text);

/** A list of a session's or a job's warnings, which is hidden while there are none. */
export function warningsNote(warnings) {
  const element = el("div", { className: "warnings", role: "status", "aria-label": "Warnings" });
  function show(now = []) {
    const texts = now.map(({ detail }) => detail);
    element.hidden = !texts.length;
    if (texts.join("") !== element.textContent)
      element.replaceChildren(...texts.map((text) => el("p", {}, text)));
  }
  show(warnings);
  return { element, show };
}

export function swatch(colour) {
  const element = el("span", { className: "swatch" });
  element.style.background = colour;
  return element;
}

let toastTimer;

export function showError(error) {
  if (error.name === "AbortError") return;
  const toast = document.getElementById("toast");
  toast.textContent = error.message;
  toast.hidden = false;
  toast.onclick = () => (toast.hidden = true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(toast.onclick, 12000);
}
