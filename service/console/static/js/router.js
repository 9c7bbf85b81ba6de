// Which view is shown. A view is a function of a page: { show(element), signal }.

import { startView } from "./views/start.js";

const main = document.getElementById("view");
let current;

/** Leaves the current view, whose `signal` then aborts, and runs another. One that fails gives way to the start view. */
export async function open(view, ...details) {
  current?.abort();
  const { signal } = (current = new AbortController());
  const show = (element) => signal.aborted || main.replaceChildren(element);
  try {
    await view({ show, signal }, ...details);
  } catch (error) {
    if (!signal.aborted) open(startView, error.message);
  }
}

/** Changes the address without opening its view. */
export function setHash(hash) {
  if (hash !== location.hash) history.pushState(null, "", hash || location.pathname);
}
