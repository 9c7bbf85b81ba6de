// Which view is shown, and what would be lost by leaving it.
// A view is a function of a page: { show(element), signal }. It may set the page's `onDetections`.

const main = document.getElementById("view");
const guards = new Set();
let current;
let controller;
let shownHash = location.hash;

/** The views by name, which `main.js` fills in. Views open one another by name, so they need not import one another. */
export const views = {};

export const hashOf = (parameters) => `#${new URLSearchParams(parameters)}`;
export const inHash = () => new URLSearchParams(location.hash.slice(1));
export const currentPage = () => current;

/** Until `signal` aborts, leaving needs consent whenever `unsaved()` names some work. */
export function guard(signal, unsaved) {
  guards.add(unsaved);
  signal.addEventListener("abort", () => guards.delete(unsaved));
}

export const unsavedWork = () => [...guards].map((unsaved) => unsaved()).find(Boolean);

export const mayLeave = () => !unsavedWork() || confirm(`${unsavedWork()} Leave anyway?`);

/** Leaves the current view, whose `signal` then aborts, and runs another. One that fails gives way to the start view. */
export async function open(name, ...details) {
  controller?.abort();
  const { signal } = (controller = new AbortController());
  let isFirst = true;
  function show(element) {
    if (signal.aborted) return;
    const focused = document.activeElement;
    main.replaceChildren(element);
    if (isFirst) window.scrollTo(0, 0);
    const keepsFocus =
      focused.isConnected && focused !== document.body && (!isFirst || focused.matches("input"));
    (keepsFocus ? focused : main).focus({ preventScroll: true });
    isFirst = false;
  }
  try {
    await views[name]((current = { show, signal }), ...details);
  } catch (error) {
    if (!signal.aborted) open("start", error.message);
  }
}

/** Changes the address without opening its view. */
export function setHash(hash) {
  if (hash !== location.hash) history.pushState(null, "", hash || location.pathname);
  shownHash = location.hash;
  window.dispatchEvent(new Event("addresschange"));
}

/** Opens the view of an address, whatever is unsaved. */
export function go(hash = location.hash) {
  setHash(hash);
  const parameters = inHash();
  open(["session", "person", "people", "cameras"].find((name) => parameters.has(name)) ?? "start");
}

/** After Back, or a changed address. */
export const followAddress = () => (mayLeave() ? go() : setHash(shownHash));
