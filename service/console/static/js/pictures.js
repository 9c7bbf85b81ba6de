// Pictures from the server. They are fetched by script, because an `img` cannot send the key.

import { readPicture } from "./api.js";
import { el } from "./dom.js";

export async function showBlob(image, blob) {
  const address = (image.src = URL.createObjectURL(blob));
  await image.decode().catch(() => {});
  URL.revokeObjectURL(address);
}

const inView = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      inView.unobserve(target);
      target.load();
    }
  },
  { rootMargin: "50%" },
);

/** A picture that is fetched when it scrolls into view. */
export function lazyPicture(path, alt, onMissing = () => {}) {
  const image = el("img", { alt: "" });
  image.load = async () => {
    const blob = await readPicture(path);
    if (!blob) return onMissing();
    await showBlob(image, blob);
    image.alt = alt;
  };
  inView.observe(image);
  return image;
}

export function enlarge(path, caption) {
  const form = el(
    "form",
    { method: "dialog" },
    lazyPicture(path, caption),
    el("p", {}, caption),
    el("button", {}, "Close"),
  );
  const dialog = el(
    "dialog",
    { className: "enlarged", "aria-label": caption, onclose: () => dialog.remove() },
    form,
  );
  document.body.append(dialog);
  dialog.showModal();
}
