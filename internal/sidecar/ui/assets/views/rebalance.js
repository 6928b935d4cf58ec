// Target weights, and the orders that would reach them. Nothing here sends one.
/** @import { PlannedOrder, Valuation } from "./types.js" */
import { percent } from "../backtest/figures.js";
import { can, explain } from "../core/client.js";
import { ask } from "../core/dialog.js";
import { button, el, empty, span } from "../core/dom.js";
import { figure, quantity, words } from "../core/format.js";
import { openTicket } from "../trade/ticket.js";
import { box, cardTable, note, numberInput, numberOf, panel, rowButton, scrolling, symbolInput } from "./parts.js";

/** @typedef {Record<string, number>} Targets Percentages by symbol. */

/**
 * Today's weights to two decimals. The server rounds a quantity down, so a weight that was rounded down would sell a
 * share of each holding that is left alone. They are rounded up, unless they would then pass 100.
 * @param {Valuation} valuation
 */
function presentWeights({ holdings }) {
  /** @param {(hundredths: number) => number} round */
  const rounded = (round) =>
    holdings.map(
      ({ weightPct }) => (Math.sign(weightPct ?? 0) * round(Number((Math.abs(weightPct ?? 0) * 100).toFixed(4)))) / 100,
    );
  const raised = rounded(Math.ceil);
  const weights = raised.reduce((sum, weight) => sum + weight, 0) <= 100 ? raised : rounded(Math.floor);
  return Object.fromEntries(holdings.map(({ symbol }, at) => [symbol, weights[at]]));
}

/** @param {Valuation} valuation @param {Targets | undefined} targets @param {(targets: Targets) => Promise<void>} use */
function askTargets(valuation, targets, use) {
  /** @type {{symbol: HTMLInputElement, weight: HTMLInputElement}[]} */
  const rows = [];
  const list = box("targets", span("muted", "Symbol"), span("muted", "Target, % of value"));
  const total = el("p", { role: "status" });

  /** @param {string} name @param {number} [share] */
  function addRow(name, share) {
    const symbol = symbolInput("symbol", { value: name, ariaLabel: "Symbol" });
    const weight = numberInput("weight", share, { ariaLabel: `Target for ${name || "this symbol"}, %` });
    rows.push({ symbol, weight });
    list.append(symbol, weight);
    return symbol;
  }

  function showTotal() {
    try {
      const sum = rows.reduce((sum, { weight }) => sum + (numberOf(weight) ?? 0), 0);
      const rest = sum > 100 + 1e-9 ? "which is over 100%" : `and ${percent(100 - sum)} in cash`;
      total.textContent = `${percent(sum)} in all, ${rest}.`;
    } catch (error) {
      total.textContent = explain(error);
    }
  }

  function entered() {
    const given = rows.flatMap(({ symbol, weight }) => {
      const share = numberOf(weight);
      return share === undefined ? [] : { symbol: symbol.value.trim(), share };
    });
    const symbols = new Set(given.map(({ symbol }) => symbol.toUpperCase()));
    if (given.length === 0) throw new Error("Give at least one target.");
    if (symbols.has("")) throw new Error("Each target needs a symbol.");
    if (symbols.size < given.length) throw new Error("Give each symbol once.");
    return Object.fromEntries(given.map(({ symbol, share }) => [symbol, share]));
  }

  for (const [symbol, share] of Object.entries(targets ?? presentWeights(valuation))) addRow(symbol, share);
  addRow("");
  list.oninput = showTotal;
  showTotal();
  ask(
    "Target weights",
    [
      list,
      button("Add a row", "", () => addRow("").focus()),
      total,
      el("p", { className: "muted" }, "A holding with no target is sold, unless it is an option. A short is below 0."),
    ],
    { label: "Show the orders", run: () => use(entered()) },
  );
}

/** @param {PlannedOrder} order */
function remark({ refused, needsApproval }) {
  if (refused) return span("down", `The account would refuse it. ${explain(refused)}`);
  return needsApproval && span("warn", "It would need approval.");
}

/** @param {PlannedOrder} order */
function ticketButton({ symbol, side, quantity }) {
  const open = () => openTicket({ symbol, side, quantity });
  return can("place_order") && rowButton("Open ticket", `to ${words(side).toLowerCase()} ${symbol}`, open);
}

/** @param {PlannedOrder[]} orders */
const orderTable = (orders) =>
  cardTable(
    [
      ["Order", "", (order) => el("b", {}, `${words(order.side)} ${quantity(order.quantity)} ${order.symbol}`)],
      ["Value", "number", (order) => figure(order.value, 2)],
      ["Note", "prose", remark],
      ["", "row-actions", ticketButton],
    ],
    orders,
  );

/**
 * @param {Valuation} valuation @param {Targets | undefined} targets Those that it was made with.
 * @param {(targets: Targets | undefined) => Promise<void>} use
 */
export function rebalancing(valuation, targets, use) {
  const { orders, portID } = valuation;
  const edit = button(targets ? "Change targets" : "Set targets", "set-targets", () =>
    askTargets(valuation, targets, use),
  );
  if (!targets) return panel("Rebalance", note("Give target weights to see the orders that would reach them.", edit));
  const aims = Object.entries(targets).map(([symbol, share]) => `${symbol} ${percent(share)}`);
  const caveat = portID
    ? "A ticket trades on the chosen account, and its fill changes neither this portfolio nor this list."
    : "The list is made again after each fill, and does not count orders that are still open.";
  return panel(
    "Rebalance",
    note(
      aims.join(" · "),
      edit,
      button("Clear", "", () => use(undefined)),
    ),
    !orders && empty("No orders can be listed", "The notes above say why."),
    orders?.length === 0 && empty("No orders are needed"),
    ...(orders?.length
      ? [scrolling(orderTable(orders)), note(`None of these has been sent. Make the sales first. ${caveat}`)]
      : []),
  );
}
