// Which view is shown. A view is a function of a page: { show(element), signal }.

const main = document.getElementById("view");
let current;

/** The views by name, which `main.js` fills in. Views open one another by name, so they need not import one another. */
export const views = {};

/** Leaves the current view, whose `signal` then aborts, and runs another. One that fails gives way to the start view. */
export async function open(name, ...details) {
  current?.abort();
  const { signal } = (current = new AbortController());
  const show = (element) => signal.aborted || main.replaceChildren(element);
  try {
    await views[name]({ show, signal }, ...details);
  } catch (error) {
    if (!signal.aborted) open("start", error.message);
  }
}

/** Changes the address without opening its view. */
export function setHash(hash) {
  if (hash !== location.hash) history.pushState(null, "", hash || location.pathname);
}
