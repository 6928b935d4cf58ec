// Accounts, orders and positions in words.
/** @import { AccountHeader, Book, Order } from "./types.js" */
import { el, span } from "../core/dom.js";
import { figure, quantity, words } from "../core/format.js";
import { decimalsFor } from "../workspace/quotes.js";

/**
 * An average price is shown to its symbol's decimals; any other, in full.
 * @param {string} symbol
 * @param {number | null | undefined} value
 */
export const price = (symbol, value) => figure(value, decimalsFor(symbol, value));

/** @param {string} symbol @param {number | null} value */
export const average = (symbol, value) =>
  figure(value, decimalsFor(symbol), value && value < 10 ? Math.max(5, decimalsFor(symbol)) : decimalsFor(symbol));

/** @param {{mode: string}} account */
export const modeBadge = ({ mode }) => span(`mode ${mode}`, mode);

/** Which account a form acts on. @param {AccountHeader} account @param {string} [id] */
export const accountLine = (account, id) =>
  el("p", {}, modeBadge(account), ` ${account.accountKey}`, id && span("muted", ` · ${id}`));

/** @param {{side: string}} trade */
export const sideTone = ({ side }) => (["buy", "buyToCover", "long"].includes(side) ? "up" : "down");

/** Such as `Limit 1.0500`. @param {Order} order */
export function pricing({ symbol, type, stopPrice, limitPrice }) {
  const levels = [stopPrice, limitPrice].filter((level) => level !== undefined).map((level) => price(symbol, level));
  return `${type === "oco" ? "OCO" : words(type)} ${levels.join(" / ")}`.trim();
}

/** @param {Pick<Order, "side" | "quantity" | "symbol">} order */
export const headline = (order) => `${words(order.side)} ${quantity(order.quantity)} ${order.symbol}`;

/** @param {Order} order */
export const isOpen = ({ status }) => !["filled", "cancelled", "expired", "rejected"].includes(status);

/** Each once, though a GTT can be in both lists. @param {Partial<Book>} [book] */
export function openOrders({ orders, gtts } = {}) {
  const open = [...(orders?.open ?? []), ...(gtts?.open ?? [])];
  return [...new Map(open.map((order) => [order.orderID, order])).values()];
}
