// The edits to a result's tracks that have not been sent yet.

import { el, iconButton, syncRows } from "./dom.js";

/** New labels and ends of tracks, as a rerun takes them. */
export class TrackEdits {
  all = [];
  element = el("ul", { className: "rows shapes" });
  #events;
  #onChange;

  constructor(events, onChange) {
    this.#events = events;
    this.#onChange = onChange;
  }

  /** A label holds from the track's start, so that its counts go by it too. */
  relabel({ id }, label, shown) {
    const frame =
      this.#events.find((event) => event.type === "track_started" && event.track_id === id)
        ?.frame ?? shown;
    this.#set([
      ...this.all.filter((edit) => edit.id !== id || edit.end),
      ...(label ? [{ id, frame, label }] : []),
    ]);
  }

  end({ id }, frame) {
    this.#set([
      ...this.all.filter((edit) => edit.id !== id || !edit.end),
      { id, frame, end: true },
    ]);
  }

  /** The tracks of a frame's result, as the edits will leave them. */
  applyTo({ frame, tracks }) {
    const hasEnded = ({ id }) =>
      this.all.some((edit) => edit.id === id && edit.end && edit.frame <= frame);
    const labelOf = ({ id, label }) =>
      this.all.find((edit) => edit.id === id && edit.label)?.label ?? label;
    return tracks
      .filter((track) => !hasEnded(track))
      .map((track) => ({ ...track, label: labelOf(track) }));
  }

  #set(all) {
    this.all = all;
    const row = (edit) =>
      el(
        "li",
        {},
        el(
          "span",
          { className: "wrap" },
          edit.end
            ? `#${edit.id} ends at frame ${edit.frame}`
            : `#${edit.id} is labelled ${edit.label}`,
        ),
        iconButton("remove", "Undo this edit", () =>
          this.#set(this.all.filter((other) => other !== edit)),
        ),
      );
    syncRows(this.element, all, (edit) => edit, row);
    this.#onChange();
  }
}
