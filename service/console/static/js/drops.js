// Files that are dropped anywhere on the page.

import { showError } from "./dom.js";
import { currentPage, mayLeave, open } from "./router.js";

const isDetections = ({ name }) => /\.(txt|csv|tsv)$/i.test(name);

export function acceptDrops() {
  window.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  window.ondragleave = () => document.body.classList.remove("dragging");
  window.ondrop = (event) => {
    event.preventDefault();
    window.ondragleave();
    const refusal = take(event.dataTransfer);
    if (refusal) showError(new Error(refusal));
  };
}

/** Opens or attaches the files, or says why not. */
function take({ files, items }) {
  if ([...items].some((item) => item.webkitGetAsEntry()?.isDirectory))
    return "That is a folder. Drop one video from it.";
  const [detections, ...moreDetections] = [...files].filter(isDetections);
  const [file, ...moreVideos] = [...files].filter((one) => !isDetections(one));
  if (moreVideos.length || moreDetections.length)
    return "Drop one video at a time, with at most one detections file.";
  const { onDetections } = currentPage();
  if (file) {
    if (mayLeave()) open("setup", file, detections);
  } else if (detections) {
    if (!onDetections)
      return "Drop a detections file together with its video, or after choosing the video.";
    onDetections(detections);
  }
}
