// Where the editors get settings from, and send changes to.
// Both kinds have the settings as `value`, and `change(edit)`, where `edit(settings)` gives the fields to replace.

import { call, patiently, read, sessionPath } from "./api.js";
import { showError } from "./dom.js";

/** The settings of a session that does not exist yet. */
export class DraftSettings {
  saving = 0;
  changed = false;
  onChange = () => {};

  constructor({ lines = [], zones = [], ground = null, detector_options = { ignore: [] } } = {}) {
    this.value = { lines, zones, ground, detector_options };
  }

  async change(edit) {
    const { renamed, ...fields } = edit(this.value);
    this.value = { ...this.value, ...fields };
    this.changed = true;
    this.onChange();
    return true;
  }
}

/** A session as the server last gave it. A change shows once the server has taken it. */
export class ServerSettings {
  /** How many changes the server has yet to take. */
  saving = 0;
  onChange = () => {};
  #path;
  #signal;
  #line = Promise.resolve();

  constructor(session, signal) {
    this.value = session;
    this.#path = sessionPath(session.id);
    this.#signal = signal;
  }

  async refresh() {
    await this.#inTurn(async () => (this.value = await read(this.#path, this.#signal)));
    this.onChange();
  }

  /** Resolves to whether it was saved. It is made to the very latest settings, so that others' edits stay. */
  async change(edit) {
    const signal = this.#signal;
    const attempt = async () => {
      const json = edit(await read(this.#path, signal));
      this.value = await call(this.#path, { method: "PATCH", json, signal });
      return true;
    };
    this.saving += 1;
    this.onChange();
    const saved = await this.#inTurn(() => patiently(attempt, signal)).catch(showError);
    this.saving -= 1;
    this.onChange();
    return Boolean(saved);
  }

  /** One request at a time, so that no older answer replaces a newer one. */
  #inTurn(step) {
    const done = this.#line.then(step);
    this.#line = done.catch(() => {});
    return done;
  }
}
