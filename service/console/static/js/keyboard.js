// A list of the class `long` is one stop for Tab. Up, Down, Home and End go from row to row.

const controlsOf = (row) => row.querySelectorAll("a, button");

/** Rows come and go all the time, so a list's stop is chosen only when Tab is pressed. */
function chooseStop(list) {
  const rows = [...list.children];
  const current =
    list.querySelector("li:focus-within") ?? list.querySelector("li:has([aria-current])");
  const stop = current ?? rows.find(({ offsetTop }) => offsetTop >= list.scrollTop);
  for (const row of rows)
    for (const control of controlsOf(row)) control.tabIndex = row === stop ? 0 : -1;
}

export function walkLongLists(event) {
  if (event.key === "Tab") document.querySelectorAll(".long").forEach(chooseStop);
  const row = event.target.closest(".long > li");
  if (!row) return;
  const { previousSibling, nextSibling, parentNode: list } = row;
  const next = {
    ArrowUp: previousSibling,
    ArrowDown: nextSibling,
    Home: list.firstChild,
    End: list.lastChild,
  }[event.key];
  if (!next) return;
  event.preventDefault();
  controlsOf(next)[0].focus();
}
