// Follows the gateway's event log.
//
// A browser opens at most six connections to a host, for all its tabs together, and a stream holds one for good. So
// that a Halt always finds one free, only the tab that was shown last holds a stream. It tells the others when the
// stream stirs, and each then reads the log with its own key and cursor.
/** @import { ServerEvent } from "./types.js" */
import { authorization, call, can, session } from "./client.js";

const firstRetryMs = 250;
const longestRetryMs = 5000;
/** The server writes at least every 10 s, so a stream that is silent for this long is dead. */
const silenceMs = 15_000;
const pageSize = 500;

/** @type {Set<{types: ServerEvent["type"][], handle: (event: ServerEvent) => void}>} */
const listeners = new Set();
const gaps = new EventTarget();
const tabs = new BroadcastChannel("tickside.events");

/** The place in the log up to which this tab has had every event. @type {string | undefined} */
let cursor;
/** Set while this tab holds the stream. Of two claims, the higher wins. @type {{claim: number, stop: AbortController} | undefined} */
let holding;
let takeoverTimer = 0;
let catchingUp = false;
let stirred = false;

/**
 * Calls the handler for each new event of these types, until the signal aborts.
 * @param {ServerEvent["type"][]} types @param {(event: ServerEvent) => void} handle @param {AbortSignal} [signal]
 */
export function onServerEvent(types, handle, signal) {
  const listener = { types, handle };
  listeners.add(listener);
  signal?.addEventListener("abort", () => listeners.delete(listener));
}

/**
 * Calls the handler when events may have been missed, so that whatever was read before must be read again.
 * @param {() => void} handle @param {AbortSignal} [signal]
 */
export const onMissedEvents = (handle, signal) => gaps.addEventListener("gap", handle, { signal });

const reportGap = () => gaps.dispatchEvent(new Event("gap"));

/** @param {ServerEvent} event */
function deliver(event) {
  // Each in a task of its own, so that one which throws stops neither the others nor the stream.
  for (const { types, handle } of listeners) if (types.includes(event.type)) queueMicrotask(() => handle(event));
}

/** Reads what follows the cursor. With no cursor yet, it only finds the log's end. */
async function readLog() {
  const since = cursor;
  const page = await call("get_events", { since, limit: since ? pageSize : 1 });
  if (cursor !== since) return; // the stream has got there first
  cursor = page.cursor;
  if (since) page.events.forEach(deliver);
  if (!since || page.warnings) reportGap();
  if (page.more) await readLog();
}

/** Reads the log once more than it has been asked to while a read was under way. */
async function catchUp() {
  stirred = true;
  if (catchingUp) return;
  catchingUp = true;
  while (stirred && !holding) {
    stirred = false;
    await readLog().catch(() => {}); // the stream stirs again within 10 s
  }
  catchingUp = false;
}

/** Acts on one server-sent message, in which each field is one line. @param {string} message */
function receive(message) {
  /** @param {string} name */
  const field = (name) =>
    message
      .split("\n")
      .find((line) => line.startsWith(`${name}: `))
      ?.slice(name.length + 2);
  const [id, data] = [field("id"), field("data")];
  if (field("event") === "warning") reportGap();
  if (id && data) deliver(JSON.parse(data));
  cursor = id ?? cursor;
}

/** Reads the stream until it ends. @param {AbortSignal} signal @param {() => void} onActivity */
async function readStream(signal, onActivity) {
  if (!cursor) await readLog();
  const silent = new AbortController();
  let timer = setTimeout(() => silent.abort(), silenceMs);
  const response = await fetch("/events", {
    headers: { ...authorization(), "Last-Event-ID": cursor ?? "" },
    cache: "no-store",
    signal: AbortSignal.any([signal, silent.signal]),
  });
  if (!response.ok || !response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done && !signal.aborted; chunk = await reader.read()) {
    clearTimeout(timer);
    timer = setTimeout(() => silent.abort(), silenceMs);
    const messages = (unfinished + chunk.value).split("\n\n");
    unfinished = messages.pop() ?? "";
    messages.forEach(receive);
    onActivity();
  }
}

/** Takes the stream from whichever tab has it, and connects again whenever it ends. */
async function takeStream() {
  dropStream();
  if (!can("get_events")) return;
  const { claim, stop } = (holding = { claim: Date.now() + Math.random(), stop: new AbortController() });
  let retryMs = firstRetryMs;
  while (!stop.signal.aborted) {
    await readStream(stop.signal, () => {
      retryMs = firstRetryMs;
      tabs.postMessage(claim);
    }).catch(() => {}); // the page's other reads report an outage
    await new Promise((resume) => setTimeout(resume, retryMs));
    retryMs = Math.min(2 * retryMs, longestRetryMs);
  }
}

function dropStream() {
  clearTimeout(takeoverTimer);
  holding?.stop.abort();
  holding = undefined;
}

/** Gives the stream up, and has another tab take it. */
function handOver() {
  if (holding) tabs.postMessage(null);
  dropStream();
}

/** A message is the claim of a tab whose stream has stirred, or null from one that has given it up. @param {MessageEvent<number | null>} message */
function hearTab({ data: claim }) {
  if (!can("get_events") || (holding && (claim ?? 0) < holding.claim)) return;
  if (claim === null) return void takeStream();
  dropStream();
  takeoverTimer = window.setTimeout(takeStream, silenceMs);
  catchUp();
}

/** Follows the log for as long as the page is open. */
export function followEvents() {
  tabs.onmessage = hearTab;
  session.addEventListener("tools", () => (can("get_events") ? takeStream() : handOver()));
  document.addEventListener("visibilitychange", () => document.hidden || holding || takeStream());
  addEventListener("pagehide", handOver);
  takeStream();
}
