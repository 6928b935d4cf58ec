// Calls the tools, as any other client would. Nothing here sends a request twice.
/** @import { Tools } from "./types.js" */

const keyItem = "tickside.key";
const timeoutMs = 30_000;

/** A failed call, with one of the server's codes, or `unreachable`. */
export class ToolError extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** Dispatches `unauthorized` whenever the server wants a key. */
export const session = new EventTarget();

/** @type {Set<string>} */
let offered = new Set();

/** The header that carries the key, if there is one. @returns {Record<string, string>} */
export function authorization() {
  const key = sessionStorage.getItem(keyItem);
  return key ? { Authorization: `Bearer ${key}` } : {};
}

/** @param {string} path @param {object} [body] @returns {Promise<unknown>} */
async function send(path, body) {
  let response, result;
  try {
    response = await fetch(path, {
      method: body ? "POST" : "GET",
      headers: { "Content-Type": "application/json", ...authorization() },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(timeoutMs),
    });
    result = await response.json();
  } catch {
    throw new ToolError("unreachable", "Tickside is not answering.");
  }
  if (response.status === 401) session.dispatchEvent(new Event("unauthorized"));
  if (!response.ok) throw new ToolError(result.code, result.error);
  return result;
}

/**
 * @template {keyof Tools} Name
 * @param {Name} name @param {Tools[Name][0]} args
 */
export function call(name, args) {
  return /** @type {Promise<Tools[Name][1]>} */ (send(`/tools/${name}`, args));
}

/** Learns which tools the caller may use. */
export async function listTools() {
  const { tools } = /** @type {{tools: {name: string}[]}} */ (await send("/tools"));
  offered = new Set(tools.map((tool) => tool.name));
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
  return message.replace(/^[a-z]+\b/, (word) => word[0].toUpperCase() + word.slice(1)).replace(/\.?$/, ".");
}

/** A write whose reply never came may still have happened. @param {unknown} error */
export const explainWrite = (error) =>
  explain(error) + (codeOf(error) === "unreachable" ? " It may have gone through: look before you try again." : "");
