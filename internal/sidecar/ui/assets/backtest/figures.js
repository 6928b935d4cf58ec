// The summary and the trades of a backtest, or of a review of real trades.
/** @import { Child } from "../core/dom.js" */
/** @import { Figure } from "../core/format.js" */
/** @import { Summary, Trade } from "./types.js" */
import { button, el, empty, fill, span, table } from "../core/dom.js";
import { decimalsOf, figure, moment, quantity, signed, tone, words } from "../core/format.js";

const pageRows = 100;
/** A mean of several fills can have any number of decimals. */
const priceDigits = 7;

/** @param {Figure} value */
export const percent = (value) => (value == null ? "–" : `${figure(value, 2)}%`);

/** A gain or loss, in its colour. @param {Figure} value @param {string} [unit] */
export const gain = (value, unit = "") => (value == null ? "–" : span(tone(value), signed(value) + unit));

/** @param {Summary} summary */
export function summaryFigures(summary) {
  const { benchmark } = summary;
  /** @param {string} value */
  const beside = (value) => benchmark && `${benchmark.symbol ?? "Buy and hold"} ${value}`;
  /** @type {[name: string, value: Child, detail?: Child][]} */
  const figures = [
    ["Net P&L", gain(summary.netPnl), `Equity ${figure(summary.finalEquity, 2)}`],
    ["Return", gain(summary.returnPct, "%"), beside(percent(benchmark?.returnPct))],
    ["CAGR", percent(summary.cagrPct), beside(percent(benchmark?.cagrPct))],
    ["Max drawdown", percent(summary.maxDrawdownPct), beside(percent(benchmark?.maxDrawdownPct))],
    ["Sharpe", figure(summary.sharpe, 2), beside(figure(benchmark?.sharpe, 2))],
    ["Sortino", figure(summary.sortino, 2)],
    ["Closed trades", figure(summary.trades, 0)],
    ["Win rate", percent(summary.winRatePct)],
    ["Profit factor", figure(summary.profitFactor, 2)],
    ["Average trade", gain(summary.expectancy), summary.averageR != null && `${signed(summary.averageR)} R`],
    ["Exposure", percent(summary.exposurePct)],
    ["Commission", figure(summary.commission, 2)],
  ];
  return el(
    "dl",
    { className: "summary-figures" },
    ...figures.map(([name, value, detail]) =>
      el("div", {}, el("dt", {}, name), el("dd", {}, value), detail && el("dd", { className: "detail" }, detail)),
    ),
  );
}

/** @param {Figure} price */
export const roundedPrice = (price) => (price == null ? price : Number(price.toPrecision(priceDigits)));

/**
 * @template {Trade} Row
 * @param {Row[]} trades
 * @param {(trade: Row) => void} [onPick] Makes each row a choice.
 */
export function tradeTable(trades, onPick) {
  if (!trades.length) return empty("No trades");
  // A daily bar is named by its date, which no time zone may shift.
  const daily = trades.every(({ entryTime, exitTime }) =>
    [entryTime, exitTime].every((time) => !time || time.endsWith("T00:00:00Z")),
  );
  /** @param {string | null | undefined} time */
  const when = (time) => (!time ? "–" : daily ? time.slice(0, 10) : moment(time).slice(0, 16));
  /** @type {Map<string, number>} */
  const decimals = new Map();
  for (const { symbol, entryPrice, exitPrice } of trades)
    decimals.set(
      symbol,
      Math.max(decimals.get(symbol) ?? 0, decimalsOf(roundedPrice(entryPrice), roundedPrice(exitPrice))),
    );
  /** @type {[string, string, (trade: Row) => Child][]} */
  const columns = [
    ["Opened", "", ({ entryTime }) => (onPick ? button(when(entryTime), "pick", () => {}) : when(entryTime))],
    ["Symbol", "", ({ symbol }) => symbol],
    ["Side", "", ({ side }) => words(side)],
    ["P&L", "number", ({ pnl }) => gain(pnl)],
    ["R", "number", ({ rMultiple }) => gain(rMultiple)],
    ["Quantity", "number", (trade) => quantity(trade.quantity)],
    ["Entry", "number", ({ symbol, entryPrice }) => figure(entryPrice, decimals.get(symbol) ?? 2)],
    ["Exit", "number", ({ symbol, exitPrice }) => figure(exitPrice, decimals.get(symbol) ?? 2)],
    ["Closed", "", ({ exitTime }) => when(exitTime)],
    ["Reason", "muted", ({ exitTime, exitReason = "" }) => (exitTime ? words(exitReason) : "Still open")],
  ];
  if (trades.some(({ tags }) => tags?.length)) columns.push(["Tags", "muted", ({ tags }) => tags?.join(", ")]);

  const list = table(columns, []);
  const [body] = list.tBodies;
  const more = el("p", { className: "more muted" });
  function addPage() {
    const shown = body.rows.length;
    body.append(...table(columns, trades.slice(shown, shown + pageRows)).tBodies[0].rows);
    more.hidden = body.rows.length === trades.length;
    count.textContent = `${figure(body.rows.length, 0)} of ${figure(trades.length, 0)} trades`;
  }
  const count = span("");
  fill(more, count, button("Show more", "", addPage));
  addPage();
  // The click of a row's button, which is there for the keyboard, arrives here too.
  body.onclick = ({ target }) => {
    const row = target instanceof Element && target.closest("tr");
    if (!row || !onPick) return;
    for (const other of body.rows) other.ariaCurrent = other === row ? "true" : null;
    onPick(trades[row.sectionRowIndex]);
  };
  return el("div", { className: `trade-table${onPick ? " pickable" : ""}`, tabIndex: 0 }, list, more);
}
