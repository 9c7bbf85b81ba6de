// The API key, kept for the life of the tab.

const STORED = "keepsight.key";
const dialog = document.getElementById("key-dialog");
const input = document.getElementById("key-input");

let asking;
let declined = false;

export const forgetKey = () => sessionStorage.removeItem(STORED);

export function authorization() {
  const key = sessionStorage.getItem(STORED);
  return key ? { Authorization: `Bearer ${key}` } : {};
}

/** Resolves to whether a key was entered. Requests that fail together share one dialog, and respect its Cancel. */
export function askForKey(refused) {
  if (refused && declined) return Promise.resolve(false);
  asking ??= new Promise((resolve) => {
    const wrong = refused && sessionStorage.getItem(STORED);
    document.getElementById("key-reason").textContent = wrong
      ? "The server does not know that key. Enter the part after the colon."
      : "Enter a secret from the server's KEEPSIGHT_API_KEYS: the part after the colon.";
    input.value = "";
    dialog.returnValue = "";
    dialog.onclose = () => {
      const entered = dialog.returnValue === "save";
      if (entered) sessionStorage.setItem(STORED, input.value.trim());
      declined = !entered;
      asking = undefined;
      resolve(entered);
    };
    dialog.showModal();
  });
  return asking;
}
