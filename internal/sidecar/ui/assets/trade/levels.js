// The account's prices on one symbol.
/** @import { Book, Order, Position } from "../account/types.js" */
/** @import { Level } from "../chart/types.js" */
/** @import { Prices } from "./types.js" */
import { openOrders } from "../account/orders.js";
import { quantity, sameSymbol, words } from "../core/format.js";
import { canChange, isChangeable, withAccount } from "./actions.js";
import { askOrderChange, askPositionChange, changeablePrices } from "./change.js";

/** @typedef {Omit<Level, "price"> & {price?: number | null}} OptionalLevel */

/** @param {Position} position @param {boolean} isAlone Several positions in a symbol are told apart by their ids. @returns {OptionalLevel[]} */
function positionLevels(position, isAlone) {
  const id = isAlone ? "" : ` #${position.positionID}`;
  /** @param {keyof Prices} name @returns {Level["onMove"]} */
  const mover = (name) =>
    canChange("modify_position")
      ? (price) => withAccount((account) => askPositionChange(account, position, { [name]: price }))
      : undefined;
  return [
    {
      price: position.averagePrice,
      title: `${words(position.side)} ${quantity(position.quantity)}${id}`,
      tone: "accent",
    },
    { price: position.stopLoss, title: `Stop${id}`, tone: "down", onMove: mover("stopLoss") },
    { price: position.takeProfit, title: `Target${id}`, tone: "up", onMove: mover("takeProfit") },
    ...(position.targets ?? []).map(({ price }, index) => ({ price, title: `Target ${index + 1}${id}`, tone: "up" })),
  ];
}

/** @param {Order} order @returns {OptionalLevel[]} */
function orderLevels(order) {
  const movable = canChange("modify_order") && isChangeable(order) ? changeablePrices(order) : [];
  /** @param {keyof Prices} name @param {string} title @param {string} tone @param {boolean} waiting @returns {OptionalLevel} */
  const level = (name, title, tone, waiting) => ({
    price: order[name],
    title,
    tone,
    waiting,
    onMove: movable.includes(name)
      ? (price) => withAccount((account) => askOrderChange(account, order, { [name]: price }))
      : undefined,
  });
  const title = `${words(order.side)} ${quantity(order.quantity - order.filledQuantity)}`;
  const exits = order.type === "oco";
  return [
    level("stopPrice", title, "warn", true),
    level("limitPrice", order.stopPrice ? `${title}, limit` : title, "warn", true),
    level("stopLoss", exits ? "Stop" : "Stop if filled", "down", !exits),
    level("takeProfit", exits ? "Target" : "Target if filled", "up", !exits),
  ];
}

/** @param {Book | undefined} book @param {string} symbol @returns {Level[]} */
export function accountLevels(book, symbol) {
  const positions = book?.positions.filter((position) => sameSymbol(position.symbol, symbol)) ?? [];
  // The price of several legs is a net debit, not a price of the symbol.
  const orders = openOrders(book).filter(
    (order) => sameSymbol(order.symbol, symbol) && !order.legs && order.status !== "pendingApproval",
  );
  return [
    ...positions.flatMap((position) => positionLevels(position, positions.length === 1)),
    ...orders.flatMap(orderLevels),
  ].flatMap(({ price, ...level }) => (price == null ? [] : [{ price, ...level }]));
}
