// Calls the tools, as any other client would. Nothing here sends a write twice.
/** @import { Tools } from "./types.js" */

const keyItem = "tickside.key";

/** The server has its own limit, which a long backtest may use in full. This one only ends a call that it has lost. */
const callLimitMs = 3_600_000;
/** The list of tools takes no work, so a server that has not sent it by then is taken to have lost every call. */
const silenceLimitMs = 30_000;
/** How long a read that takes no work may last before the person is told. */
const overdueMs = 3000;
/** How long an interrupted read waits, so that every tab has made way before any reads again. */
const interruptionMs = 300;

/** A failed call, with one of the server's codes, or `unreachable`. */
export class ToolError extends Error {
  /** Set on a write that may have happened all the same. */
  uncertain = false;
  /** @type {string[]} For `unknown_symbol`, the symbols that may have been meant. */
  suggestions = [];
  /** The path of the argument at fault, if there is one. */
  field = "";

  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** Dispatches `tools` when what `can` answers has changed, and `unauthorized` whenever the server wants a key. */
export const session = new EventTarget();

/** @typedef {{name: string, annotations?: {readOnlyHint?: boolean}}} Listed */

/** @type {Map<string, Listed>} */
let offered = new Map();

/** Aborts the calls under way. */
let pending = new AbortController();

/** Interrupts the reads under way, which are then sent again. */
let reads = new AbortController();
const otherTabs = new BroadcastChannel("tickside.connections");

function interruptReads() {
  reads.abort();
  reads = new AbortController();
}
otherTabs.onmessage = interruptReads;

/** All tabs share six connections to the server. This sends their reads to the back of the queue, behind any write. */
export function freeConnections() {
  interruptReads();
  otherTabs.postMessage(null);
}

/** @param {Listed[]} tools */
function offer(tools) {
  const same = tools.length === offered.size && tools.every(({ name }) => offered.has(name));
  offered = new Map(tools.map((tool) => [tool.name, tool]));
  if (!same) session.dispatchEvent(new Event("tools"));
}

/** The header that carries the key, if there is one. @returns {Record<string, string>} */
export function authorization() {
  const key = sessionStorage.getItem(keyItem);
  return key ? { Authorization: `Bearer ${key}` } : {};
}

const unreachable = () => new ToolError("unreachable", "Tickside is not answering.");

/** @param {string} path @param {number} limitMs @param {object} [body] @param {AbortSignal} [interruption] @returns {Promise<unknown>} */
async function send(path, limitMs, body, interruption) {
  let response, result;
  try {
    response = await fetch(path, {
      method: body ? "POST" : "GET",
      // The page says what is missing beside each list, by its nextCursor, more or truncated.
      headers: { "Content-Type": "application/json", "X-Tickside-Cut-Warning": "omit", ...authorization() },
      body: JSON.stringify(body),
      signal: AbortSignal.any([pending.signal, AbortSignal.timeout(limitMs), ...(interruption ? [interruption] : [])]),
    });
    result = await response.json();
  } catch {
    if (!interruption?.aborted) throw unreachable();
    await new Promise((resume) => setTimeout(resume, interruptionMs));
    return send(path, limitMs, body, reads.signal);
  }
  if (response.ok) return result;
  if (!result?.code) throw unreachable(); // a proxy's answer
  if (response.status === 401) session.dispatchEvent(new Event("unauthorized"));
  const { code, error, field = "", suggestions = [] } = result;
  throw Object.assign(new ToolError(code, error), { field, suggestions });
}

/** The reads that may wait on a slow feed. */
const priceReads = ["get_history", "get_quote", "compute"];
/** A browser opens six connections to a host. Prices leave some free, or a slow feed would hold up a Halt. */
let priceSlots = 3;
/** @type {((value?: unknown) => void)[]} */
const waiting = [];

/** @param {() => Promise<unknown>} read */
async function queued(read) {
  if (--priceSlots < 0) await new Promise((resume) => waiting.push(resume));
  try {
    return await read();
  } finally {
    priceSlots++;
    waiting.shift()?.();
  }
}

/**
 * @template {keyof Tools} Name
 * @param {Name} name @param {Tools[Name][0]} args
 */
export async function call(name, args) {
  const writes = !offered.get(name)?.annotations?.readOnlyHint;
  const request = () => send(`/tools/${name}`, callLimitMs, args, writes ? undefined : reads.signal);
  try {
    return /** @type {Tools[Name][1]} */ (await (priceReads.includes(name) ? queued(request) : request()));
  } catch (error) {
    if (error instanceof ToolError) error.uncertain = writes && ["unreachable", "outcome_unknown"].includes(error.code);
    throw error;
  }
}

/** Learns which tools the caller may use. One whose key is refused may use none. */
export async function listTools() {
  const started = performance.now();
  try {
    offer(/** @type {{tools: Listed[]}} */ (await send("/tools", silenceLimitMs)).tools);
  } catch (error) {
    if (codeOf(error) === "unauthorized") offer([]);
    if (performance.now() - started >= silenceLimitMs) {
      pending.abort();
      pending = new AbortController();
    }
    throw error;
  }
}

/**
 * Reports a read that should be quick and is not, and goes on waiting for it.
 * @template Result
 * @param {Promise<Result>} read @param {(failure: ToolError) => void} report
 */
export function whenOverdue(read, report) {
  const timer = setTimeout(() => report(unreachable()), overdueMs);
  return read.finally(() => clearTimeout(timer));
}

/** @param {keyof Tools} name */
export const can = (name) => offered.has(name);

export const hasKey = () => sessionStorage.getItem(keyItem) !== null;

/** Starts again under another key, or under none. @param {string} key */
export function useKey(key) {
  if (key) sessionStorage.setItem(keyItem, key);
  else sessionStorage.removeItem(keyItem);
  location.reload();
}

/** @param {unknown} error */
export const codeOf = (error) => (error instanceof ToolError ? error.code : "");

/** The failure as a sentence. @param {unknown} error */
export function explain(error) {
  const message = error instanceof Error ? error.message : String(error);
  return message.replace(/^[a-z]+\b/, (word) => word[0].toUpperCase() + word.slice(1)).replace(/(?<![.?])$/, ".");
}

/** Whether a failed write may have happened all the same. @param {unknown} error */
export const isUncertain = (error) => error instanceof ToolError && error.uncertain;

/** The symbols that an unknown one may have been meant to be. @param {unknown} error */
export const suggestionsOf = (error) => (error instanceof ToolError ? error.suggestions : []);

/** A write whose reply never came may still have happened. @param {unknown} error */
export const explainWrite = (error) =>
  explain(error) +
  (isUncertain(error) && codeOf(error) === "unreachable"
    ? " It may have gone through: look before you try again."
    : "");
