// The webcam as a session's source. One frame is in flight at a time, so a slow link skips frames.

import { call, patiently, pause, randomName, sessionPath } from "./api.js";
import { loadVideo, snapshot } from "./stage.js";

const LEAST_MILLISECONDS = 33;

/** A video element that shows the webcam until `signal` aborts. */
export async function openWebcam(signal) {
  if (!navigator.mediaDevices)
    throw new Error("Browsers offer the webcam only on https:// pages and on localhost.");
  const stream = await navigator.mediaDevices
    .getUserMedia({ video: { width: 960, height: 540 } })
    .catch((error) => {
      throw new Error(`The webcam could not be opened: ${error.message}`);
    });
  const release = () => stream.getTracks().forEach((track) => track.stop());
  if (signal.aborted) release();
  signal.throwIfAborted();
  signal.addEventListener("abort", release);
  const video = await loadVideo(stream, signal);
  if (!video) throw new Error("The webcam sends no picture.");
  return video;
}

export async function sendFrames(id, video, onResult, signal) {
  await video.play();
  while (video.srcObject.active) {
    const spacing = pause(LEAST_MILLISECONDS);
    const body = new FormData();
    body.append("meta", JSON.stringify({ timestamp: Date.now() / 1000 }));
    body.append("image", await snapshot(video));
    const options = {
      method: "POST",
      body,
      headers: { "Idempotency-Key": randomName(16) },
      signal,
    };
    onResult(await patiently(() => call(`${sessionPath(id)}/frames`, options), signal));
    await spacing;
  }
  signal.throwIfAborted();
  throw new Error("The webcam has stopped.");
}
