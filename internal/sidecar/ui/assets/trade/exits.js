// Closing a position, cancelling an order, and flattening. Their previews call no tool, so no failed read blocks them.
/** @import { Account, Book, Order, Position } from "../account/types.js" */
/** @import { CloseRequest, FlattenRequest, Flattening, Outcome, Review, Row } from "./types.js" */
import { current } from "../account/current.js";
import { average, headline, isOpen, openOrders, pricing } from "../account/orders.js";
import { isTrade, subject } from "../account/request.js";
import { call } from "../core/client.js";
import { field } from "../core/dom.js";
import { quantity, signed, tone } from "../core/format.js";
import { askTrade } from "./dialog.js";
import { Incomplete, amountField, select } from "./fields.js";
import { writeOnce } from "./once.js";
import { orderOutcome, plain } from "./wording.js";

/** The newest book, unless the page has moved to another account. @param {Account} account */
const bookOf = (account) => (current.account?.accountKey === account.accountKey ? current.book : undefined);

/** @param {CloseRequest} request @param {Position} position @returns {Review<CloseRequest>} */
function reviewClose(request, position) {
  const { percent = 100, quantity: units } = request;
  const part = units ? quantity(units) : percent < 100 ? `${percent}%` : "all";
  const tooMuch = percent > 100 || (units ?? 0) > position.quantity;
  return {
    summary: `Close ${part} of ${headline(position)} at the market`,
    rows: [
      ["Position", position.positionID],
      ["Entry", average(position.symbol, position.averagePrice)],
      ["Closes at", `About ${average(position.symbol, position.currentPrice)}`],
      ["Open P&L of the position", signed(position.unrealizedPnl), tone(position.unrealizedPnl)],
    ],
    problems: tooMuch ? [`The position holds only ${quantity(position.quantity)}.`] : [],
  };
}

/** @param {Account} account @param {Position} position */
export function askClose(account, position) {
  const { positionID } = position;
  const size = amountField("Amount to close", "size", { percent: "%", quantity: "Units" }, { percent: 100 });
  askTrade({
    title: "Close a position",
    account,
    verb: "Close position",
    editLabel: "Change amount",
    fields: [size.element],
    /** @returns {CloseRequest} */
    read() {
      const amount = size.read();
      if (!amount) throw new Incomplete("Enter the amount to close");
      return { accountKey: account.accountKey, positionID, ...(amount.percent !== 100 && amount) };
    },
    check(request) {
      const held = (bookOf(account)?.positions ?? [position]).find((other) => other.positionID === positionID);
      if (!held) throw new Error(`${headline(position)} is no longer open`);
      return reviewClose(request, held);
    },
    write: (request, summary) => writeOnce("close_position", request, summary),
  });
}

/** @param {Order} order @returns {Outcome} */
function cancelOutcome(order) {
  const outcome = orderOutcome(order);
  if (order.status === "pendingApproval") {
    return { ...outcome, text: "The order acts as a stop, so its cancellation is waiting for approval." };
  }
  return order.status === "cancelled" ? outcome : { ...outcome, text: `Not cancelled. ${outcome.text}`, alarm: true };
}

/** @param {Account} account @param {Order} order */
export function askCancel(account, order) {
  askTrade({
    title: "Cancel an order",
    account,
    verb: "Cancel order",
    read: () => ({ accountKey: account.accountKey, orderID: order.orderID }),
    check: () => ({
      summary: order.isChange ? `Cancel the change on ${order.symbol}` : `Cancel ${headline(order)}`,
      rows: [
        ["Order", order.orderID],
        ["Type", pricing(order)],
        ["Filled", quantity(order.filledQuantity)],
      ],
    }),
    write: (request) => ({
      send: async () => cancelOutcome((await call("cancel_order", request)).orders[0] ?? order),
      async find() {
        const [now] = (await call(order.heldBy ? "list_gtt_orders" : "get_orders", { ...request, limit: 1 })).orders;
        return now && !isOpen(now) ? cancelOutcome(now) : undefined;
      },
    }),
  });
}

/** @param {FlattenRequest} request @param {{symbol: string}} trade */
const covers = ({ symbols }, { symbol }) => !symbols || symbols.includes(symbol);

/** @param {FlattenRequest} request */
const scopeText = ({ symbols, accountKey }) => symbols?.join(", ") ?? `Account ${accountKey}`;

/** @param {Order} order @returns {Row} */
const cancelRow = (order) => [
  order.status === "pendingApproval" ? "Withdraw" : "Cancel",
  isTrade(order) ? `${subject(order)}, ${pricing(order)}` : subject(order),
];

/** @param {FlattenRequest} request @param {Book | undefined} book @returns {Review<FlattenRequest>} */
function reviewFlatten(request, book) {
  const positions = book?.positions.filter((position) => covers(request, position)) ?? [];
  const orders = openOrders(book).filter((order) => covers(request, order));
  return {
    summary: `Close every position and cancel every order${request.symbols ? ` in ${scopeText(request)}` : ""}`,
    rows: [
      ...positions.map((held) => /** @type {Row} */ (["Close", `${headline(held)} (${signed(held.unrealizedPnl)})`])),
      ...orders.map(cancelRow),
    ],
    warnings: [
      ...(book ? [] : ["The account has not been read, so what is open cannot be listed."]),
      "This does not halt trading: an agent or a strategy can open new positions.",
    ],
  };
}

/** @param {FlattenRequest} request @param {Flattening} result @returns {Outcome} */
function flattenOutcome(request, { flat, left, closes, cancelled, warnings = [] }) {
  const closed = closes.filter(({ status }) => status === "filled").length;
  const remains = left.map(
    (item) =>
      `Still open: ${item.orderID ? "an order for" : "a position of"} ${quantity(item.quantity)} ${item.symbol}. ${plain(item.reason)}`,
  );
  return {
    text: `${scopeText(request)} is ${flat ? "flat" : "not flat"}. Positions closed: ${closed}. Orders cancelled: ${cancelled.length}.`,
    warnings: [...remains, ...warnings.map(plain)],
    alarm: !flat,
  };
}

/** @param {FlattenRequest} request @returns {Promise<Outcome | undefined>} */
async function findFlat(request) {
  const { accountKey } = request;
  const [{ positions }, ...lists] = await Promise.all([
    call("get_positions", { accountKey }),
    call("get_orders", { accountKey, status: "open", limit: 10_000 }),
    call("list_gtt_orders", { accountKey, status: "open", limit: 10_000 }),
  ]);
  const open = [...positions, ...lists.flatMap(({ orders }) => orders)];
  return open.some((trade) => covers(request, trade)) ? undefined : { text: `${scopeText(request)} is flat.` };
}

/** @param {Account} account */
export function askFlatten(account) {
  const book = bookOf(account);
  const symbols = [...(book?.positions ?? []), ...openOrders(book)].map(({ symbol }) => [symbol, symbol]);
  // A run that awaits approval is an order with no symbol, which must not take the place of Everything.
  const choices = Object.fromEntries(symbols.filter(([symbol]) => symbol));
  const scope = select("scope", { "": "Everything", ...choices }, "");
  askTrade({
    title: "Flatten",
    account,
    verb: "Flatten",
    editLabel: "One symbol",
    fields: [field("What to flatten", scope)],
    /** @returns {FlattenRequest} */
    read: () => ({ accountKey: account.accountKey, symbols: scope.value ? [scope.value] : undefined }),
    check: (request) => reviewFlatten(request, bookOf(account)),
    write: (request) => ({
      send: async () => flattenOutcome(request, await call("flatten", request)),
      find: () => findFlat(request),
    }),
  });
}
