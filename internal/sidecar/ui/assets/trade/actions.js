// The controls that place, change and end trades.
/** @import { Account, Order, Position } from "../account/types.js" */
/** @import { Child } from "../core/dom.js" */
import { current } from "../account/current.js";
import { headline, price as priceText } from "../account/orders.js";
import { can, session } from "../core/client.js";
import { button, byID, show } from "../core/dom.js";
import { sameSymbol } from "../core/format.js";
import { askOrderChange, askPositionChange } from "./change.js";
import { askCancel, askClose, askFlatten } from "./exits.js";
import { followUnanswered } from "./once.js";
import { openTicket, waitingType } from "./ticket.js";

/** A dialog keeps the account that was chosen when it opened. @param {(account: Account) => unknown} open */
export const withAccount = (open) => current.account && open(current.account);

const canPlace = () => can("place_order") && can("check_safety");

/** @param {"modify_order" | "modify_position"} tool */
export const canChange = (tool) => can(tool) && can("check_change");

/** @param {Order} order */
export const isChangeable = ({ status, type, legs }) =>
  ["accepted", "partiallyFilled"].includes(status) && type !== "market" && !legs;

/** The symbol of the active chart, or of the first. */
function activeSymbol() {
  const input = document.querySelector(".pane.active .symbol") ?? document.querySelector(".pane .symbol");
  return input instanceof HTMLInputElement ? input.value : undefined;
}

/** Adds the header's trading controls. */
export function startTrading() {
  function draw() {
    const [places, flattens] = [canPlace(), can("flatten")].map((allowed) => allowed && Boolean(current.account));
    show(byID("trade"), [places, flattens], () => [
      places && button("New order", "new-order primary", () => openTicket({ symbol: activeSymbol() })),
      flattens && button("Flatten", "flatten", () => withAccount(askFlatten)),
    ]);
  }
  session.addEventListener("tools", draw);
  current.addEventListener("change", draw);
  draw();
  followUnanswered();
}

/** @param {string} label @param {string} className @param {Order | Position} subject @param {(account: Account) => void} open */
const rowButton = (label, className, subject, open) =>
  Object.assign(
    button(label, `row-action ${className}`, () => withAccount(open)),
    { ariaLabel: `${label} ${headline(subject)}` },
  );

/** The buttons of a position's row. @param {Position} position @returns {Child[]} */
export const positionActions = (position) => [
  canChange("modify_position") &&
    rowButton("Edit", "edit-position", position, (account) => askPositionChange(account, position)),
  can("close_position") && rowButton("Close", "close-position", position, (account) => askClose(account, position)),
];

/** The buttons of an order's row. @param {Order} order @returns {Child[]} */
export const orderActions = (order) => [
  canChange("modify_order") &&
    isChangeable(order) &&
    rowButton("Edit", "edit-order", order, (account) => askOrderChange(account, order)),
  can("cancel_order") &&
    ["accepted", "partiallyFilled", "pendingApproval"].includes(order.status) &&
    !order.proposal &&
    rowButton("Cancel", "cancel-order", order, (account) => askCancel(account, order)),
];

/** What can be traded at a price on a chart. @param {string} symbol @param {number} price @returns {{label: string, run: () => void}[]} */
export function priceActions(symbol, price) {
  if (!current.account) return [];
  const at = priceText(symbol, price);
  const held = current.book?.positions.filter((position) => sameSymbol(position.symbol, symbol)) ?? [];
  const shorts = current.account.capabilities.shorts && !held.some(({ side }) => side === "long");
  /** @param {string} label @param {string} side */
  const order = (label, side) => ({
    label: `${label} at ${at}…`,
    async run() {
      const type = await waitingType(symbol, side, price).catch(() => "limit");
      openTicket({ symbol, side, type, price });
    },
  });
  /** @param {Position} position */
  const level = (position) => {
    const isStop = price < position.currentPrice === (position.side === "long");
    const whose = held.length > 1 ? ` of position ${position.positionID}` : "";
    return {
      label: `Set the ${isStop ? "stop" : "target"}${whose} at ${at}…`,
      run: () =>
        withAccount((account) => askPositionChange(account, position, { [isStop ? "stopLoss" : "takeProfit"]: price })),
    };
  };
  return [
    ...(canPlace() ? [order("Buy", "buy"), shorts ? order("Sell short", "sellShort") : order("Sell", "sell")] : []),
    ...(canChange("modify_position") ? held.map(level) : []),
  ];
}
