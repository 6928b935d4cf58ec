// A backtest's report, for the Backtests view and for a chat.
/** @import { Child } from "../core/dom.js" */
/** @import { Section } from "./breakdowns.js" */
/** @import { Backtest, Market, Trade } from "./types.js" */
import { EquityChart } from "../chart/equity.js";
import { el } from "../core/dom.js";
import { figure, unixSeconds } from "../core/format.js";
import { box, note, viewHead } from "../views/parts.js";
import { breakdowns, checks } from "./breakdowns.js";
import { percent, summaryFigures, tradeTable } from "./figures.js";
import { TradeChart } from "./trade-chart.js";

/** What to know before trusting the figures. @param {Backtest} backtest */
function cautionsOf({ source, failed = [], warnings = [], notes = [] }) {
  const demo = source.split(", ").includes("demo");
  return [
    ...(demo ? ["These prices are simulated, so the result says nothing about a real market."] : []),
    ...failed.map(({ config, reason }) => `${config} could not run: ${reason}`),
    ...warnings,
    // The report has no arguments or JSON paths.
    ...notes.map((text) =>
      text
        .replace("give accountKey", "backtest with its terms, costs and limits")
        .replace("summary and trades", "The figures and trades")
        .replace("ranking[0].heldOut", "its held-out row in the sweep"),
    ),
  ];
}

/** @param {Backtest} backtest */
function scopeOf({ symbol, symbols = [], timeframe, summary, source, currency, truncated }) {
  const few = symbols.length > 0 && symbols.length <= 4;
  const traded = symbol ?? (few ? symbols.join(", ") : truncated ? "Several symbols" : `${symbols.length} symbols`);
  const dates = `${summary.from.slice(0, 10)} to ${summary.to.slice(0, 10)}`;
  return [traded, timeframe, dates, `${figure(summary.bars, 0)} bars from ${source}`, currency]
    .filter(Boolean)
    .join(" · ");
}

/** @param {Backtest} backtest */
function curvesOf({ equity = [], summary }) {
  const points = equity.map((point) => ({ ...point, time: unixSeconds(point.time) }));
  const held = points.flatMap(({ time, benchmark }) => (benchmark === undefined ? [] : { time, value: benchmark }));
  const benchmark = { label: `Buy and hold ${summary.benchmark?.symbol ?? ""}`.trim(), points: held };
  return [{ label: "Strategy", points }, ...(held.length ? [benchmark] : [])];
}

/** @param {Backtest} backtest */
function chanceNote({ summary: { bootstrap } }) {
  if (!bootstrap) return undefined;
  /** @param {{low: number, high: number}} range */
  const between = ({ low, high }) => `from ${percent(low)} to ${percent(high)}`;
  return note(
    `In 90% of histories resampled from this one, the return is ${between(bootstrap.returnPct)}, ` +
      `and the drawdown ${between(bootstrap.maxDrawdownPct)}.`,
  );
}

/** @param {Section} section @param {boolean} open */
const fold = ([title, ...content], open) =>
  el("details", { className: "card fold", open, ariaLabel: title }, el("summary", {}, title), ...content);

export class Report {
  #equity = new EquityChart();
  /** @type {TradeChart | undefined} */
  #prices;

  /**
   * @param {Backtest} backtest
   * @param {object} options
   * @param {Market} [options.market] Without one, the trades are not shown on the prices.
   * @param {boolean} [options.brief] Starts with the trades and the breakdowns folded away.
   * @param {Child[]} [options.controls]
   */
  constructor(backtest, { market, brief = false, controls = [] }) {
    const cautions = cautionsOf(backtest);
    this.#equity.set(curvesOf(backtest));
    this.element = box(
      "view-stack report",
      viewHead(backtest.name, ...controls),
      el("p", { className: "muted" }, backtest.description && `${backtest.description} `, scopeOf(backtest)),
      cautions.length > 0 && el("ul", { className: "banner cautions" }, ...cautions.map((text) => el("li", {}, text))),
      el("section", { className: "card", ariaLabel: "Summary" }, summaryFigures(backtest.summary)),
      el("section", { className: "card", ariaLabel: "Equity" }, this.#equity.element, chanceNote(backtest)),
      ...checks(backtest).map((section) => section && fold(section, true)),
      this.#trades(backtest, market, !brief),
      ...breakdowns(backtest).map((section) => section && fold(section, !brief)),
    );
  }

  remove() {
    this.#equity.remove();
    this.#prices?.remove();
    this.element.remove();
  }

  /** @param {Backtest} backtest @param {Market | undefined} market @param {boolean} open */
  #trades(backtest, market, open) {
    const { trades: closed, openPosition, openPositions = [], summary } = backtest;
    const trades = [...closed, ...(openPosition ? [openPosition] : openPositions)];
    const prices = market && trades.length ? new TradeChart(market, backtest, trades) : undefined;
    this.#prices = prices;
    /** @param {Trade} trade */
    function pick(trade) {
      prices?.element.scrollIntoView({ block: "nearest" });
      prices?.pick(trade);
    }
    const section = fold(
      [
        "Trades",
        prices?.element,
        closed.length < summary.trades &&
          note(`Only the first ${figure(closed.length, 0)} of ${figure(summary.trades, 0)} closed trades are here.`),
        tradeTable(trades, prices && pick),
      ],
      open,
    );
    // The prices are read when they are first in view. A section that starts open is toggled too.
    section.addEventListener("toggle", () => this.element.isConnected && prices?.showLatest(), { once: true });
    return section;
  }
}
