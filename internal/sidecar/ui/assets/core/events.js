// Follows the gateway's event log.
/** @import { ServerEvent } from "./types.js" */

/** @type {Set<{types: ServerEvent["type"][], handle: (event: ServerEvent) => void}>} */
const listeners = new Set();

/**
 * Calls the handler for each new event of these types, until the signal aborts.
 * @param {ServerEvent["type"][]} types @param {(event: ServerEvent) => void} handle @param {AbortSignal} [signal]
 */
export function onServerEvent(types, handle, signal) {
  const listener = { types, handle };
  listeners.add(listener);
  signal?.addEventListener("abort", () => listeners.delete(listener));
}
