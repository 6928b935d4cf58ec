// The tables of positions, orders, GTTs and the audit trail.
/** @import { AuditEntry, Book, Order, Position } from "./types.js" */
import { can } from "../core/client.js";
import { button, byID, el, empty, show, span, table } from "../core/dom.js";
import { moment, quantity, signed, tone, words } from "../core/format.js";
import { orderActions, positionActions } from "../trade/actions.js";
import { average, price, pricing, sideTone } from "./orders.js";

/** @type {Record<string, string>} */
const statusTones = {
  filled: "up",
  rejected: "down",
  unknown: "down",
  pendingApproval: "warn",
  cancelled: "muted",
  expired: "muted",
};

/** @param {Position[]} positions */
const positionTable = (positions) =>
  table(
    [
      ["Symbol", "", (p) => el("b", {}, p.symbol)],
      ["Side", "", (p) => span(sideTone(p), words(p.side))],
      ["Open P&L", "number", (p) => span(tone(p.unrealizedPnl), signed(p.unrealizedPnl))],
      ["Quantity", "number", (p) => quantity(p.quantity)],
      ["Entry", "number", (p) => average(p.symbol, p.averagePrice)],
      ["Closes at", "number", (p) => span(p.priceProblem ? "warn" : "", average(p.symbol, p.currentPrice))],
      ["Stop", "number", (p) => price(p.symbol, p.stopLoss)],
      ["Target", "number", (p) => price(p.symbol, p.takeProfit)],
      [
        "Protection",
        "prose",
        (p) =>
          span(
            p.protected && !p.priceProblem ? "" : "warn",
            p.protected ? `Stop held by the ${p.stopHeldBy ?? "broker"}` : "Not covered by a stop",
            p.priceProblem && `. Old price: ${p.priceProblem}`,
          ),
      ],
      ["", "actions", (p) => span("", ...positionActions(p))],
    ],
    positions,
  );

/** @param {Order[]} orders */
const orderTable = (orders) =>
  table(
    [
      ["Symbol", "", (o) => el("b", {}, o.symbol)],
      ["Side", "", (o) => span(sideTone(o), words(o.side))],
      ["Status", "", (o) => span(statusTones[o.status] ?? "", words(o.status))],
      ["Quantity", "number", (o) => quantity(o.quantity)],
      ["Type", "", pricing],
      [
        "Filled",
        "number",
        (o) => (o.filledQuantity ? `${quantity(o.filledQuantity)} at ${average(o.symbol, o.averagePrice)}` : "–"),
      ],
      ["Stop", "number", (o) => price(o.symbol, o.stopLoss)],
      ["Target", "number", (o) => price(o.symbol, o.takeProfit)],
      ["Placed", "muted", (o) => moment(o.createdAt)],
      ["Note", "prose", (o) => o.reason || (o.heldBy && `Held by the ${o.heldBy}`)],
      ["", "actions", (o) => span("", ...orderActions(o))],
    ],
    orders,
  );

/** @param {AuditEntry[]} entries */
const auditTable = (entries) =>
  table(
    [
      ["Time", "muted", (e) => moment(e.time)],
      ["Account", "", (e) => e.accountKey],
      ["By", "", (e) => (e.key ? `${e.key} (${e.surface})` : e.surface)],
      ["Action", "", (e) => e.action],
      ["Decision", "prose", (e) => e.decision],
      [
        "Request",
        "prose",
        (e) =>
          Object.entries(e.arguments ?? {})
            .map(([name, value]) => `${name} ${typeof value === "string" ? value : JSON.stringify(value)}`)
            .join(", "),
      ],
    ],
    entries,
  );

let tab = "Positions";

/**
 * @param {Book | undefined} book @param {AuditEntry[] | undefined} audit
 * @param {string} absence Why there is no book, when there is none.
 */
export function showBlotter(book, audit, absence) {
  /** @template Row @param {Row[] | undefined} rows @param {(rows: Row[]) => HTMLElement} build @param {string} none */
  const view = (rows, build, none) => ({
    rows,
    build: () => (rows ? (rows.length ? build(rows) : empty(none)) : empty(absence)),
  });
  const views = {
    Positions: { count: book?.positions.length, ...view(book?.positions, positionTable, "No open positions") },
    Orders: { count: book?.orders.open.length, ...view(book?.orders.all, orderTable, "No orders yet") },
    GTTs: { count: book?.gtts.open.length, ...view(book?.gtts.all, orderTable, "No triggers yet") },
    "Audit trail": can("get_audit_log")
      ? { count: 0, ...view(audit, auditTable, "Nothing has been asked for yet") }
      : { count: 0, rows: [], build: () => empty("The audit trail needs an Operator key") },
  };
  const entries = Object.entries(views);
  show(byID("tabs"), [tab, entries.map(([, { count }]) => count)], () =>
    entries.map(([name, { count }]) =>
      Object.assign(
        button(count ? `${name} (${count})` : name, "", () => open(name)),
        { role: "tab", name, ariaSelected: String(name === tab) },
      ),
    ),
  );
  const { rows, build } = views[/** @type {keyof typeof views} */ (tab)];
  show(byID("book"), [tab, rows ?? absence], () => [build()]);
  open = (name) => {
    tab = name;
    showBlotter(book, audit, absence);
  };
}

/** Opens a tab on the latest data. @type {(name: string) => void} */
let open = () => {};
