// Reads an account's lists, from the gateway's snapshot at any age. That costs the broker no request.
/** @import { Book, Lengths, Log, OrderList } from "./types.js" */
/** @import { ServerEvent } from "../core/types.js" */
import { call, can } from "../core/client.js";
import { isOpen } from "./orders.js";

/** The most rows that a tool gives at once. */
export const mostRows = 10_000;

/**
 * Open orders are read apart, so that no number of newer ones hides one.
 * @param {"get_orders" | "list_gtt_orders"} tool @param {string} accountKey @param {number} limit
 * @returns {Promise<OrderList>}
 */
async function readOrders(tool, accountKey, limit) {
  const recent = await call(tool, { accountKey, limit, cached: true });
  const open = recent.nextCursor
    ? (await call(tool, { accountKey, status: "open", limit: mostRows, cached: true })).orders
    : recent.orders.filter(isOpen);
  const ended = recent.orders.filter((order) => !open.some(({ orderID }) => orderID === order.orderID));
  return { open, all: [...open, ...ended], more: Boolean(recent.nextCursor), warning: recent.warning };
}

/**
 * Reads as much of the book as can be read: while a broker is down, the gateway still knows the orders.
 * @param {string} accountKey @param {Lengths} lengths
 * @returns {Promise<{parts: Partial<Book>, failure?: unknown}>}
 */
export async function readBook(accountKey, lengths) {
  /** @type {Partial<Book>} */
  const parts = {};
  /** @type {unknown} */
  let failure;
  /** @param {unknown} error */
  const note = (error) => void (failure ??= error);
  // With no snapshot yet, a read waits for the broker. This one goes first, so that only one connection is held up.
  await call("get_account_balances", { accountKey, cached: true }).then(
    (balances) => (parts.balances = balances),
    note,
  );
  await Promise.all([
    call("get_positions", { accountKey, cached: true }).then(({ positions }) => (parts.positions = positions), note),
    readOrders("get_orders", accountKey, lengths.Orders).then((orders) => (parts.orders = orders), note),
    readOrders("list_gtt_orders", accountKey, lengths.GTTs).then((gtts) => (parts.gtts = gtts), note),
  ]);
  return { parts, failure };
}

/** What has happened, newest first. @param {string} accountKey @param {number} limit @returns {Promise<Log<ServerEvent>>} */
export async function readActivity(accountKey, limit) {
  const types = ["fill", "protection", "approval", "halt", "resume", "connection", "strategy"];
  if (can("get_alerts")) types.push("alert");
  const { events, truncated } = await call("get_events", { accountKey, types, limit });
  // A stop-out is logged twice, and its fill says more.
  const rows = events.filter(({ type, reason }) => type !== "protection" || reason !== "stopLoss");
  return { rows: rows.reverse(), more: Boolean(truncated) };
}

/** @param {string} accountKey @param {number} limit */
export async function readAudit(accountKey, limit) {
  const { entries, nextCursor } = await call("get_audit_log", { accountKey, limit });
  return { rows: entries, more: Boolean(nextCursor) };
}
