// Starts the console.

import { call, patiently, poll } from "./api.js";
import { showError } from "./dom.js";
import { acceptDrops } from "./drops.js";
import { askForKey, authorization, forgetKey } from "./key.js";
import { walkLongLists } from "./keyboard.js";
import { followAddress, go, mayLeave, unsavedWork, views } from "./router.js";
import { followSessions } from "./sessions.js";
import { camerasView } from "./views/cameras.js";
import { peopleView, personView } from "./views/people.js";
import { sessionView, unavailableView, webcamView } from "./views/session.js";
import { setupView } from "./views/setup.js";
import { startView } from "./views/start.js";

const HEALTH_MILLISECONDS = 2000;
const keyButton = document.getElementById("key-button");
const signOut = document.getElementById("sign-out");

Object.assign(views, {
  cameras: camerasView,
  people: peopleView,
  person: personView,
  session: sessionView,
  setup: setupView,
  start: startView,
  unavailable: unavailableView,
  webcam: webcamView,
});

async function showHealth() {
  const pill = document.getElementById("health");
  const response = await fetch("readyz").catch(() => null);
  const text = response?.ok ? "Ready" : response ? "Not ready" : "Offline";
  if (pill.textContent !== text) pill.textContent = text;
  pill.className = `pill ${response?.ok ? "ready" : "down"}`;
}

async function showKey() {
  signOut.hidden = !authorization().Authorization;
  const { name } = signOut.hidden
    ? {}
    : await patiently(() => call("v1/tokens", { method: "POST" })).catch(() => ({}));
  keyButton.textContent = name ? `Key: ${name}` : "Key";
}

/** Nothing of the last key's stays on the page. */
function startAfresh(hash) {
  followSessions();
  showKey();
  go(hash);
}

window.onkeydown = walkLongLists;
document.getElementById("skip").onclick = () => document.getElementById("view").focus();
window.onhashchange = followAddress;
window.onbeforeunload = (event) => {
  if (unsavedWork()) event.preventDefault();
};
window.onunhandledrejection = (event) => {
  event.preventDefault();
  showError(event.reason);
};
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (mayLeave()) go(link.hash);
});
window.addEventListener("addresschange", () => {
  for (const link of document.querySelectorAll(".places a"))
    link.ariaCurrent = location.hash.startsWith(link.hash) ? "page" : null;
});
document.getElementById("key-dialog").addEventListener("close", () =>
  setTimeout(() => {
    showKey();
    if (document.querySelector(".start")) go();
  }),
);
keyButton.onclick = async () => mayLeave() && (await askForKey(false)) && startAfresh();
signOut.onclick = () => {
  if (!mayLeave()) return;
  forgetKey();
  startAfresh("");
};

acceptDrops();
startAfresh();
poll(HEALTH_MILLISECONDS, undefined, showHealth);
