// Repeats the reads of prices. Outside services ration requests, and a broker's ration is also its orders'.
import { byID } from "../core/dom.js";
import { poll } from "../core/poll.js";

const localPauseMs = 1500;
const leastOutsidePauseMs = 15_000;
/** The whole page asks outside services for no more than one price in this time, on average: 30 a minute. */
const outsideRequestMs = 2000;

/** @param {string} source */
export const isLocal = (source) => source === "demo" || source === "files";

/** @type {Set<() => number>} For each poll, how many outside requests its next read may cause. */
const costs = new Set();

/**
 * Polls while the charts are the view on screen. `now` reads at once, for a person who has asked for something new.
 * @param {() => Promise<void>} task
 * @param {() => string[]} sources The source of each quote or series that the task reads.
 */
export function pollPrices(task, sources) {
  const main = byID("main");
  const cost = () => sources().filter((source) => !isLocal(source)).length;
  let readAt = -Infinity;

  function remainingMs() {
    const total = [...costs].reduce((sum, other) => sum + other(), 0);
    const pauseMs = cost() ? Math.max(leastOutsidePauseMs, total * outsideRequestMs) : localPauseMs;
    return readAt + pauseMs - performance.now();
  }

  // Coming back to the tab or the view starts no read that is not yet due.
  const reading = poll(
    async () => {
      if (main.hidden || remainingMs() > 0) return;
      readAt = Infinity;
      await task().finally(() => (readAt = Math.min(readAt, performance.now())));
    },
    () => (main.hidden ? 250 : Math.min(Math.max(remainingMs(), 0), localPauseMs)),
  );
  costs.add(cost);
  return {
    now() {
      readAt = -Infinity;
      reading.now();
    },
    stop() {
      costs.delete(cost);
      reading.stop();
    },
  };
}
