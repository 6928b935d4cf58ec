// Keeps a part of a view showing what the server has.
/** @import { Child } from "../core/dom.js" */
/** @import { ServerEvent } from "../core/types.js" */
import { current } from "../account/current.js";
import { codeOf, explain, session } from "../core/client.js";
import { banner, button, empty, fill, show } from "../core/dom.js";
import { onMissedEvents, onServerEvent } from "../core/events.js";
import { poll } from "../core/poll.js";
import { box } from "./parts.js";

/** Failures that pass by themselves. */
const outages = ["unreachable", "gateway_unavailable"];
const retryMs = 3000;
const dayMs = 86_400_000;
/** After a read, the next one that an event causes waits this many times as long, so a burst cannot load the server. */
const restFactor = 4;
const pressMs = 100;

/**
 * @template Value
 * @typedef {object} Source
 * @property {string} subject What is read, as in "The alerts cannot be read".
 * @property {() => Promise<Value | undefined>} read It gives undefined while it waits for the account.
 * @property {(value: Value) => Child[]} draw
 * @property {ServerEvent["type"][]} [events] Those after which it is read again.
 * @property {(event: ServerEvent) => boolean} [concerns] Narrows those events.
 * @property {number} [everyMs] For what changes with no event. Leave it out if a read costs a feed's requests.
 */

/**
 * Reads and draws until the signal aborts, with states for loading and for failure.
 * @template Value
 * @param {AbortSignal} signal @param {Source<Value>} source
 */
export function live(signal, { subject, read, draw, events = [], concerns = () => true, everyMs = dayMs }) {
  const [status, content] = [box("view-stack"), box("view-stack")];
  /** @type {Value | undefined} */
  let value;
  /** @type {unknown} */
  let failure;
  let question = 0,
    look = 0,
    restUntil = 0,
    restTimer = 0;

  function redraw() {
    if (signal.aborted) return;
    // Replacing a button that is being pressed would lose the click.
    if (content.matches(":active")) return void setTimeout(redraw, pressMs);
    const problem = failure ? explain(failure) : "";
    const title = value === undefined ? `${subject} cannot be read` : "Out of date";
    show(status, [problem, title], () => [
      problem && banner("bad", title, problem, button("Try again", "", reading.now)),
      !problem && value === undefined && empty("Loading…"),
    ]);
    show(content, [value, look], () => (value === undefined ? [] : draw(value)));
  }

  const reading = poll(
    async () => {
      const [asked, began] = [question, performance.now()];
      const [result] = await Promise.allSettled([read()]);
      restUntil = performance.now() + restFactor * (performance.now() - began);
      if (asked !== question) return;
      if (result.status === "fulfilled") [value, failure] = [result.value, undefined];
      else failure = result.reason;
      redraw();
    },
    () => (outages.includes(codeOf(failure)) ? retryMs : everyMs),
  );

  function readAfterRest() {
    clearTimeout(restTimer);
    restTimer = window.setTimeout(reading.now, restUntil - performance.now());
  }

  /** Draws the same value again, as its controls or its times have changed. */
  function restyle() {
    look++;
    redraw();
  }

  onServerEvent(events, (event) => concerns(event) && readAfterRest(), signal);
  onMissedEvents(readAfterRest, signal);
  session.addEventListener("tools", restyle, { signal });
  document.addEventListener("timezone", restyle, { signal });
  signal.addEventListener("abort", reading.stop);
  redraw();
  return {
    element: box("view-stack", status, content),
    refresh: reading.now,
    /** The question has changed, so what is shown, and any reply on its way, no longer answers it. */
    restart() {
      question++;
      [value, failure] = [undefined, undefined];
      redraw();
      reading.now();
    },
  };
}

/** A place for controls that depend on what the key may do. @param {AbortSignal} signal @param {() => Child[]} build */
export function permitted(signal, build) {
  const controls = box("view-controls", ...build());
  session.addEventListener("tools", () => fill(controls, ...build()), { signal });
  return controls;
}

/** Calls the handler when another account is chosen, or the first has been read. @param {() => void} handle @param {AbortSignal} signal */
export function onAccountChange(handle, signal) {
  let accountKey = current.account?.accountKey;
  function compare() {
    if (current.account?.accountKey === accountKey) return;
    accountKey = current.account?.accountKey;
    handle();
  }
  current.addEventListener("change", compare, { signal });
}

/** @param {ServerEvent} event */
export const isOfChosenAccount = (event) => event.accountKey === current.account?.accountKey;
