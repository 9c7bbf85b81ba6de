// Starts the console.

import { pause } from "./api.js";
import { showError } from "./dom.js";
import { askForKey } from "./key.js";
import { open, setHash, views } from "./router.js";
import { listSessions, sessionInHash } from "./sessions.js";
import { sessionView } from "./views/session.js";
import { setupView } from "./views/setup.js";
import { startView } from "./views/start.js";
import { webcamView } from "./views/webcam.js";

Object.assign(views, { session: sessionView, setup: setupView, start: startView, webcam: webcamView });

function route() {
  const id = sessionInHash();
  open(id ? "session" : "start", id);
  return listSessions();
}

async function watchHealth() {
  const pill = document.getElementById("health");
  for (;;) {
    const response = await fetch("readyz").catch(() => null);
    pill.textContent = response?.ok ? "Ready" : response ? "Not ready" : "Offline";
    pill.className = `pill ${response?.ok ? "ready" : "down"}`;
    await pause(5000);
  }
}

window.onhashchange = route;
window.onunhandledrejection = (event) => {
  event.preventDefault();
  showError(event.reason);
};

for (const link of document.querySelectorAll('a[href="#"]')) {
  link.onclick = (event) => {
    event.preventDefault();
    setHash("");
    route();
  };
}
document.getElementById("key-button").onclick = async () => (await askForKey(false)) && route();

window.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
window.ondragleave = () => document.body.classList.remove("dragging");
window.ondrop = (event) => {
  event.preventDefault();
  window.ondragleave();
  const [file] = event.dataTransfer.files;
  if (file) open("setup", { file });
};

route();
watchHealth();
