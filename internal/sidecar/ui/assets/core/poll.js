// Repeats a read while the page is in view.

/**
 * Runs the task now, and again after each pause. Runs never overlap.
 * @param {() => Promise<void>} task
 * @param {() => number} pauseMs
 */
export function poll(task, pauseMs) {
  let timer = 0;
  let running = false;
  let wanted = false;
  let stopped = false;

  async function now() {
    clearTimeout(timer);
    wanted = running;
    if (running || stopped || document.hidden) return;
    running = true;
    try {
      await task();
    } finally {
      running = false;
      if (!stopped) timer = window.setTimeout(now, wanted ? 0 : pauseMs());
    }
  }

  document.addEventListener("visibilitychange", now);
  queueMicrotask(now);
  return {
    now,
    stop() {
      stopped = true;
      clearTimeout(timer); // it would keep all that the task refers to, for up to a day
      document.removeEventListener("visibilitychange", now);
    },
  };
}
