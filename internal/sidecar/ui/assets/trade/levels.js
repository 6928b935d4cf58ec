// The account's prices on one symbol.
/** @import { Book } from "../account/types.js" */
/** @import { Level } from "../chart/types.js" */
import { quantity, sameSymbol, words } from "../core/format.js";

/** @param {Book | undefined} book @param {string} symbol */
export function accountLevels(book, symbol) {
  /** @type {Level[]} */
  const levels = [];
  /** @param {number | null | undefined} price @param {string} title @param {string} tone @param {boolean} [waiting] */
  const add = (price, title, tone, waiting) => {
    if (price != null && !levels.some((level) => level.price === price && level.tone === tone))
      levels.push({ price, title, tone, waiting });
  };
  for (const position of book?.positions ?? []) {
    if (!sameSymbol(position.symbol, symbol)) continue;
    add(position.averagePrice, `${words(position.side)} ${quantity(position.quantity)}`, "accent");
    add(position.stopLoss, "Stop", "down");
    add(position.takeProfit, "Target", "up");
  }
  for (const order of book ? [...book.orders.open, ...book.gtts.open] : []) {
    // The price of several legs is a net debit, not a price of the symbol.
    if (!sameSymbol(order.symbol, symbol) || order.legs || order.status === "pendingApproval") continue;
    const exits = order.type === "oco";
    add(
      order.stopPrice ?? order.limitPrice,
      `${words(order.side)} ${quantity(order.quantity - order.filledQuantity)}`,
      "warn",
      true,
    );
    add(order.stopLoss, exits ? "Stop" : "Stop if filled", "down", !exits);
    add(order.takeProfit, exits ? "Target" : "Target if filled", "up", !exits);
  }
  return levels;
}
