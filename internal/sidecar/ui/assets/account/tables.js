// The tables of positions, orders, events and the audit trail.
/** @import { AuditEntry, Order, Position } from "./types.js" */
/** @import { Child } from "../core/dom.js" */
/** @import { ServerEvent } from "../core/types.js" */
import { el, span, table } from "../core/dom.js";
import { moment, quantity, signed, tone, words } from "../core/format.js";
import { orderActions, positionActions } from "../trade/actions.js";
import { managedRows, plain } from "../trade/wording.js";
import { settleButton } from "./decisions.js";
import { eventLabel, eventText, needsAttention } from "./notices.js";
import { average, headline, isOpen, price, pricing, sideTone } from "./orders.js";
import { changesText, isTrade, subject } from "./request.js";

/** @type {Record<string, string>} */
const statusTones = {
  filled: "up",
  rejected: "down",
  unknown: "down",
  pendingApproval: "warn",
  cancelled: "muted",
  expired: "muted",
};

/**
 * A table in which a row's notes have a line of their own, so that no width cuts them off.
 * @template Row
 * @param {[string, string, (row: Row) => Child][]} columns @param {Row[]} rows
 * @param {(row: Row) => string} keyOf @param {(row: Row) => Child[]} notesOf
 */
function tableWithNotes(columns, rows, keyOf, notesOf) {
  const list = table(columns, rows);
  [...list.tBodies[0].rows].forEach((line, i) => {
    line.dataset.key = keyOf(rows[i]);
    const notes = notesOf(rows[i]).filter(Boolean);
    const text = el("p", {}, ...notes.flatMap((note, at) => (at ? [" · ", note] : [note])));
    if (notes.length) line.after(el("tr", { className: "notes" }, el("td", { colSpan: columns.length }, text)));
  });
  return list;
}

/** @param {Order | Position} trade */
const managedNotes = (trade) =>
  managedRows(trade.symbol, trade).map(([name, value]) => value !== "None" && `${name} ${value}`);

/** @param {string | undefined} runID */
const runLink = (runID) => runID && el("a", { href: `#strategies/${encodeURIComponent(runID)}` }, `Run ${runID}`);

/** @param {string | undefined} holder */
const holderText = (holder) => (holder ? ` held by the ${holder}` : "");

/**
 * The position's own stop, or else the furthest of the stop orders that cover it.
 * @param {Position} position @param {Order[]} open
 */
function stopOf(position, open) {
  if (position.stopLoss !== null || !position.stopHeldBy) return position.stopLoss;
  const levels = open
    .filter((order) => order.positionID === position.positionID && sideTone(order) !== sideTone(position))
    .flatMap((order) => (order.status === "pendingApproval" ? [] : (order.stopPrice ?? order.stopLoss ?? [])));
  if (!levels.length) return null;
  return position.side === "long" ? Math.min(...levels) : Math.max(...levels);
}

/** @param {Position} position */
function protection({ protected: covered, stopLoss, stopHeldBy }) {
  if (!covered) return span("warn", stopHeldBy ? "The stop cannot fire" : "Not covered by a stop");
  const title = stopHeldBy === "gateway" ? "It fires only while Tickside is running" : "";
  return el(
    "span",
    { className: "muted", title },
    (stopLoss === null ? "Stop order" : "Stop") + holderText(stopHeldBy),
  );
}

/** @param {Position[]} positions @param {Order[]} open */
export const positionTable = (positions, open) =>
  tableWithNotes(
    [
      ["Symbol", "", (p) => el("b", {}, p.symbol)],
      ["Side", "", (p) => span(sideTone(p), words(p.side))],
      ["Open P&L", "number", (p) => span(tone(p.unrealizedPnl), signed(p.unrealizedPnl))],
      ["Quantity", "number", (p) => quantity(p.quantity)],
      ["Entry", "number", (p) => average(p.symbol, p.averagePrice)],
      ["Closes at", "number", (p) => span(p.priceProblem ? "warn" : "", average(p.symbol, p.currentPrice))],
      ["Stop", "number", (p) => price(p.symbol, stopOf(p, open))],
      ["Target", "number", (p) => price(p.symbol, p.takeProfit)],
      ["Protection", "", protection],
      ["", "actions", (p) => span("", ...positionActions(p))],
    ],
    positions,
    (p) => p.positionID,
    (p) => [
      runLink(p.runID),
      ...managedNotes(p),
      p.warning && span("warn", plain(p.warning)),
      p.priceProblem && span("warn", `Old price: ${p.priceProblem}`),
    ],
  );

/** @param {Order} order @param {boolean} sending */
function statusCell(order, sending) {
  if (order.status === "unknown" && sending) return span("muted", "Sending…");
  if (order.status === "filled" && !isTrade(order)) return order.proposal ? "Approved" : "Change made";
  return span(statusTones[order.status] ?? "", words(order.status));
}

/** @param {Order} order @param {boolean} sending @returns {Child[]} */
function orderNotes(order, sending) {
  const { status, reason, heldBy } = order;
  // In these states the reason only repeats the status or the holder.
  const obvious =
    status === "pendingApproval" ||
    (status === "unknown" && sending) ||
    (status === "filled" && !isTrade(order)) ||
    reason?.startsWith("the gateway holds this trigger");
  return [
    (!isTrade(order) || order.legs) && subject(order),
    changesText(order),
    runLink(order.runID),
    ...(isTrade(order) ? managedNotes(order) : []),
    heldBy && isOpen(order) && status !== "pendingApproval" && `Trigger${holderText(heldBy)}`,
    reason && !obvious && span(statusTones[status] === "down" ? "down" : "", plain(reason)),
  ];
}

/** @param {Order[]} orders @param {boolean} sending Whether an unknown order may still be on its way. */
export function orderTable(orders, sending) {
  /** @param {(order: Order) => Child} cell @returns {(order: Order) => Child} */
  const ofTrade = (cell) => (order) => (isTrade(order) ? cell(order) : "–");
  /** @param {Order} o */
  const filled = (o) =>
    o.filledQuantity ? `${quantity(o.filledQuantity)} at ${average(o.symbol, o.averagePrice)}` : "–";
  /** @param {Order} o */
  const side = (o) => (isTrade(o) ? span(sideTone(o), words(o.side)) : span("tag", o.proposal ? "Run" : "Change"));
  /** @param {Order} o */
  const actions = (o) =>
    span("", o.status === "unknown" && !sending && settleButton(o, "row-action"), ...orderActions(o));
  return tableWithNotes(
    [
      ["Symbol", "", (o) => el("b", { title: o.orderID }, o.symbol || "–")],
      ["Side", "", side],
      ["Status", "", (o) => statusCell(o, sending)],
      ["Quantity", "number", ofTrade((o) => quantity(o.quantity))],
      ["Type", "", ofTrade(pricing)],
      ["Filled", "number", ofTrade(filled)],
      ["Stop", "number", ofTrade((o) => price(o.symbol, o.stopLoss))],
      ["Target", "number", ofTrade((o) => price(o.symbol, o.takeProfit))],
      ["Placed", "muted", (o) => el("time", { title: moment(o.createdAt) }, moment(o.createdAt).slice(0, 16))],
      ["", "actions", actions],
    ],
    orders,
    (o) => o.orderID,
    (o) => orderNotes(o, sending),
  );
}

/** @param {ServerEvent[]} events */
export const activityTable = (events) =>
  table(
    [
      ["Time", "muted", (e) => moment(e.time)],
      ["Event", "", (e) => span(needsAttention(e) ? "warn" : "", eventLabel(e))],
      ["Details", "text", eventText],
      [
        "Realised P&L",
        "number",
        (e) => Boolean(e.realizedPnl) && span(tone(e.realizedPnl ?? 0), signed(e.realizedPnl ?? 0)),
      ],
    ],
    events,
  );

/** @param {AuditEntry} entry */
const orderOf = (entry) => entry.orderID ?? entry.arguments?.orderID?.toString();

/** @param {AuditEntry} entry */
const argumentsText = (entry) =>
  Object.entries(entry.arguments ?? {})
    .filter(([name, value]) => name !== "accountKey" && value !== orderOf(entry) && value !== "")
    .map(([name, value]) => `${name} ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(", ");

/** @param {AuditEntry[]} entries @param {Order[]} orders Those that are known, to put an id in words. */
export function auditTable(entries, orders) {
  const names = new Map(orders.map((order) => [order.orderID, isTrade(order) ? headline(order) : subject(order)]));
  return tableWithNotes(
    [
      ["Time", "muted", (e) => moment(e.time)],
      ["By", "", (e) => (e.key ? `${e.key} (${e.surface})` : e.surface)],
      ["Action", "", (e) => e.action],
      ["Order", "", (e) => orderOf(e) ?? "–"],
      ["Decision", "text", (e) => e.decision.replace(/^filled: (?=approved)/, "")], // a change trades nothing
    ],
    entries,
    (e) => e.time,
    (e) => [names.get(orderOf(e) ?? ""), argumentsText(e)],
  );
}
