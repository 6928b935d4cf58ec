// A backtest's trades on the price chart.
/** @import { Bar, Mark } from "../chart/types.js" */
/** @import { Backtest, Market, Trade } from "./types.js" */
import { Chart } from "../chart/chart.js";
import { explain } from "../core/client.js";
import { button, el, empty, fill, menu, span } from "../core/dom.js";
import { decimalsOf, figure, quantity, unixSeconds, words } from "../core/format.js";
import { colour } from "../core/theme.js";
import { gain, roundedPrice } from "./figures.js";
import { readBars, readStudies } from "./prices.js";

/** Bars in view on each side of a trade. */
const contextBars = 30;

/** A trade's fills. A sale's quantity is negative. @param {Trade} trade */
function fillsOf({ fills, side, quantity, entryTime, entryPrice, exitTime, exitPrice, splitRatio = 1 }) {
  const bought = side === "long" ? quantity : -quantity;
  const entry = { time: entryTime ?? "", quantity: bought, price: entryPrice ?? 0 };
  const exits = exitTime ? [{ time: exitTime, quantity: -bought * splitRatio, price: exitPrice ?? 0 }] : [];
  return (fills ?? [entry, ...exits]).map((fill) => ({ ...fill, time: unixSeconds(fill.time) }));
}

export class TradeChart {
  #chart = new Chart();
  #cover = el("div", { className: "cover" });
  #controls = span("");
  #caption = el("span", { className: "caption", role: "status" });
  element = el(
    "div",
    { className: "trade-chart" },
    el("div", { className: "trade-head" }, this.#controls, this.#caption),
    el("div", { className: "plot" }, ...this.#chart.elements, this.#cover),
  );
  #market;
  #backtest;
  #trades;
  #symbol = "";
  /** @type {Bar[]} */
  #bars = [];
  /** @type {Map<number, number>} By a bar's time, what puts a price as it traded on the split-adjusted bars. */
  #adjustments = new Map();
  #decimals = 2;
  /** @type {Trade | undefined} */
  #picked;
  /** Rises with each request, so that a late reply is dropped. */
  #request = 0;

  /** @param {Market} market @param {Backtest} backtest @param {Trade[]} trades */
  constructor(market, backtest, trades) {
    this.#market = market;
    this.#backtest = backtest;
    this.#trades = trades;
    document.addEventListener("theme", this.#mark);
  }

  remove() {
    this.#request++;
    document.removeEventListener("theme", this.#mark);
    this.#chart.remove();
  }

  /** Shows one trade closely. @param {Trade} trade */
  pick(trade) {
    return this.#show(trade, true);
  }

  /** Shows the bars that lead up to a symbol's last trade. @param {string} [symbol] */
  showLatest(symbol) {
    const trade = this.#trades.findLast((trade) => !symbol || trade.symbol === symbol);
    return trade && this.#show(trade, false);
  }

  /** @param {Trade} trade @param {boolean} picked */
  async #show(trade, picked) {
    const request = ++this.#request;
    const from = unixSeconds(trade.entryTime ?? "");
    const to = unixSeconds(trade.exitTime ?? this.#backtest.summary.to);
    this.#picked = picked ? trade : undefined;
    this.#describe(trade.symbol);
    const inHand = trade.symbol === this.#symbol && this.#bars[0]?.time <= from && to <= (this.#bars.at(-1)?.time ?? 0);
    try {
      if (!inHand) await this.#load(trade.symbol, to, request);
    } catch (error) {
      if (request !== this.#request) return;
      const retry = button("Try again", "", () => this.#show(trade, picked));
      return fill(this.#cover, empty("The prices cannot be shown", explain(error)), retry);
    }
    if (request !== this.#request) return;
    this.#cover.hidden = true;
    this.#mark();
    /** @param {number} time @param {number} shift In bars. */
    const beside = (time, shift) => {
      const at = this.#bars.findLastIndex((bar) => bar.time <= time) + shift;
      return this.#bars[Math.max(0, Math.min(at, this.#bars.length - 1))].time;
    };
    this.#chart.showRange(beside(from, picked ? -contextBars : -4 * contextBars), beside(to, contextBars));
  }

  /** Reads the bars around a time. @param {string} symbol @param {number} time @param {number} request */
  async #load(symbol, time, request) {
    const { summary, timeframe, rules } = this.#backtest;
    const market = this.#market;
    const last = unixSeconds(summary.to);
    // The mean time from one bar to the next, closed hours included, in seconds.
    const pace = (last - unixSeconds(summary.from)) / Math.max(1, summary.bars - 1);
    // A quarter of the bars come after the time, or more if the rest would be from before the test.
    const reach = pace * market.bars;
    const end = Math.min(last, Math.max(time + reach / 4, unixSeconds(summary.from) + reach * 0.7));
    // compute ends with the bars that have closed by then, so the last is given time to close.
    const period = { symbol, timeframe, end: new Date(Math.ceil(end + 2 * pace) * 1000).toISOString() };
    this.#cover.hidden = false;
    fill(this.#cover, empty("Loading prices…"));

    const read = await readBars(market, period, "splits");
    const bars = read.filter((bar) => bar.time <= end);
    if (!bars.length) throw new Error(`the feed no longer has bars of ${symbol} for those dates`);
    const [adjustments, studies] = await Promise.all([
      this.#fillsLieOn(bars, symbol)
        ? []
        : readBars(market, period, "none").then((traded) => {
            const closes = new Map(traded.map(({ time, close }) => [time, close]));
            return bars.map(({ time, close }) => /** @type {const} */ ([time, close / (closes.get(time) || close)]));
          }),
      readStudies(market, period, read.length, rules.indicators ?? {}),
    ]);
    if (request !== this.#request) return;
    this.#symbol = symbol;
    this.#bars = bars;
    this.#adjustments = new Map(adjustments);
    this.#decimals = decimalsOf(...bars.slice(-20).map(({ close }) => roundedPrice(close)));
    this.#chart.reset(symbol, timeframe);
    this.#chart.setBars(bars, this.#decimals);
    this.#chart.setStudies(studies);
  }

  /** Whether each fill is within its bar, give or take costs. One before a split is not. @param {Bar[]} bars @param {string} symbol */
  #fillsLieOn(bars, symbol) {
    const costs = 0.01; // as a share of the price
    const byTime = new Map(bars.map((bar) => [bar.time, bar]));
    const fills = this.#trades.filter((trade) => trade.symbol === symbol).flatMap(fillsOf);
    return fills.every(({ time, price }) => {
      const bar = byTime.get(time);
      return !bar || (price >= bar.low * (1 - costs) && price <= bar.high * (1 + costs));
    });
  }

  /** @param {string} symbol */
  #describe(symbol) {
    const symbols = [...new Set(this.#trades.map((trade) => trade.symbol))].sort();
    const [chooser] = this.#controls.getElementsByTagName("select");
    const choices = symbols.map((name) => /** @type {[string, string]} */ ([name, name]));
    if (chooser) chooser.value = symbol;
    else if (symbols.length === 1) fill(this.#controls, el("strong", {}, symbol));
    else
      fill(
        this.#controls,
        menu("Symbol", choices, symbol, (chosen) => this.showLatest(chosen)),
      );
    const trade = this.#picked;
    if (!trade) return fill(this.#caption, span("muted", "Pick a trade below to see it here."));
    const fills = fillsOf(trade);
    const prices = (trade.exitTime ? [trade.entryPrice, trade.exitPrice] : [fills[0].price]).map(roundedPrice);
    const route = prices.map((price) => figure(price, decimalsOf(...prices))).join(" → ");
    fill(this.#caption, `${words(trade.side)} ${quantity(trade.quantity)} at ${route} `, gain(trade.pnl));
  }

  #mark = () => {
    const byTime = new Map(this.#bars.map((bar) => [bar.time, bar]));
    const trades = this.#trades.filter(({ symbol }) => symbol === this.#symbol);
    this.#chart.setMarks(trades.flatMap((trade) => this.#marksOf(trade, byTime)));
  };

  /**
   * An arrow for each fill, and a line from the first to the last in the colour of the result.
   * @param {Trade} trade @param {Map<number, Bar>} byTime @returns {Mark[]}
   */
  #marksOf(trade, byTime) {
    const picked = trade === this.#picked;
    const fills = fillsOf(trade);
    /** @type {Mark[]} */
    const marks = fills.flatMap(({ time, quantity: units }) => {
      const bar = byTime.get(time);
      if (!bar) return [];
      const text = picked ? `${units > 0 ? "Buy" : "Sell"} ${quantity(Math.abs(units))}` : "";
      return units > 0
        ? { shape: "under", colour: colour("accent"), time, price: bar.low, text }
        : { shape: "over", colour: colour("warn"), time, price: bar.high, text };
    });
    if (!trade.exitTime || marks.length < fills.length) return marks;
    const [first, last] = [fills[0], fills[fills.length - 1]];
    /** @param {{time: number, price: number}} fill */
    const onChart = ({ time, price }) => price * (this.#adjustments.get(time) ?? 1);
    const ends = { time: first.time, price: onChart(first), time2: last.time, price2: onChart(last) };
    const ink = colour(trade.pnl < 0 ? "down" : "up");
    marks.push({ shape: "line", colour: ink, ...ends, faint: !picked });
    if (picked) marks.push({ shape: "box", colour: ink, ...ends, faint: true });
    return marks;
  }
}
