// A job's results, fetched page by page, so that a video of any length opens at once.

import { jobPath, readResults } from "./api.js";
import { TRAIL_SECONDS } from "./paint.js";

const PAGE = 200;
const KEPT_PAGES = 12;
const ROUNDING_SECONDS = 0.002;

export class JobResults {
  #job;
  #signal;
  #pages = new Map();
  #origin;

  constructor(job, signal) {
    this.#job = job;
    this.#signal = signal;
    this.frames = job.frames_done;
  }

  async open() {
    this.#origin = (await this.frame(0)).timestamp;
    this.seconds = this.timeOf(await this.frame(this.frames - 1));
    return this;
  }

  /** Seconds from the first frame to a result or an event. */
  timeOf({ timestamp }) {
    return timestamp - this.#origin;
  }

  async frame(number) {
    return (await this.#page(Math.floor(number / PAGE)))[number % PAGE];
  }

  /** The results of the last moments up to the frame shown at `seconds`, oldest first. */
  async around(seconds) {
    const due = (result) => this.timeOf(result) <= seconds + ROUNDING_SECONDS;
    const last = Math.floor((this.frames - 1) / PAGE);
    let [low, high] = [0, last];
    // The guess is right unless the frame rate varies; then the pages are bisected.
    let number = Math.min(
      Math.max(Math.floor(((seconds / this.seconds || 0) * (this.frames - 1)) / PAGE), 0),
      last,
    );
    while (low < high) {
      const page = await this.#page(number);
      if (!due(page[0])) high = Math.max(number - 1, low);
      else if (page.length > PAGE && due(page[PAGE])) low = number + 1;
      else break;
      number = Math.floor((low + high) / 2);
    }
    const [earlier, page] = await Promise.all([
      number ? this.#page(number - 1) : [],
      this.#page(number),
    ]);
    if (number < last) this.#page(number + 1).catch(() => {});
    const results = [...earlier.slice(0, PAGE), ...page];
    const end = Math.max(results.findLastIndex(due), 0);
    return results
      .slice(0, end + 1)
      .filter(({ timestamp }) => timestamp >= results[end].timestamp - TRAIL_SECONDS);
  }

  /** Each page also holds the first result of the next, which says where it ends. */
  #page(number) {
    const [from, to] = [number * PAGE, Math.min((number + 1) * PAGE, this.frames - 1)];
    const page =
      this.#pages.get(number) ?? readResults(jobPath(this.#job.id), from, to, this.#signal);
    this.#pages.delete(number);
    this.#pages.set(number, page);
    if (this.#pages.size > KEPT_PAGES) this.#pages.delete(this.#pages.keys().next().value);
    return page;
  }
}
