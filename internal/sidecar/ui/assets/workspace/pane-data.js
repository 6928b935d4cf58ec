// Reads a pane's bars, quote and indicators, and gives them to its chart.
/** @import { Chart } from "../chart/chart.js" */
/** @import { Pane } from "./types.js" */
/** @import { ReadQuote } from "./quotes.js" */
import { BarSeries, mostBars } from "../chart/bars.js";
import { computeStudy } from "../chart/compute.js";
import { codeOf, explain } from "../core/client.js";
import { figure } from "../core/format.js";
import { pollPrices } from "./price-poll.js";
import { decimalsFor, readQuotes } from "./quotes.js";

/** @type {Record<string, string>} Failures that asking again soon will not cure, and their titles. */
export const lastingFailures = {
  unknown_symbol: "Unknown symbol",
  unsupported: "No bars at this timeframe",
  bad_data: "The data cannot be read",
  invalid_argument: "This chart cannot be shown",
  insufficient_bars: "Too few bars",
  too_large: "Too many bars",
};

const loadingNote = "Loading older bars…";

export class PaneData {
  series = new BarSeries("", "");
  /** @type {ReadQuote | undefined} */
  quote;
  /** @type {unknown} Why the last read of bars failed. */
  failure;
  /** @type {NonNullable<Pane["indicators"]>} */
  #indicators = {};
  /** What the studies on the chart were computed from. */
  #computed = "";
  #stopped = false;
  #chart;
  #changed;
  #reading = pollPrices(
    () => this.#read(),
    () => this.#sources(),
  );

  /** @param {Chart} chart @param {() => void} changed */
  constructor(chart, changed) {
    this.#chart = chart;
    this.#changed = changed;
  }

  stop() {
    this.#stopped = true;
    this.#reading.stop();
  }

  /** Reads the bars again, and computes the indicators again. */
  refresh() {
    this.series.outdated = true;
    this.#computed = "";
    this.#reading.now();
  }

  readOlder() {
    if (this.#lacksOlder()) this.#reading.now();
  }

  /** @param {Pane} pane */
  follow({ symbol, timeframe, indicators = {} }) {
    const restudy = JSON.stringify(indicators) !== JSON.stringify(this.#indicators);
    const moved = symbol !== this.series.symbol || timeframe !== this.series.timeframe;
    this.#indicators = indicators;
    if (moved) {
      this.series = new BarSeries(symbol, timeframe);
      this.quote = this.failure = undefined;
      this.#computed = "";
      this.#chart.reset(symbol, timeframe);
    }
    if (moved || restudy) this.#reading.now();
  }

  /** Those of the bars and the quote. A symbol that cannot be read may be an outside service's, unless a file is at fault. */
  #sources() {
    const unread = this.failure && !["bad_data", "unreachable", "gateway_unavailable"].includes(codeOf(this.failure));
    const source = unread ? "unknown" : this.series.source || "demo";
    return [source, this.quote?.source ?? source];
  }

  #lacksOlder() {
    return this.#chart.wantsOlder && !this.series.startsHistory && !this.series.isFull;
  }

  /** @param {BarSeries} series */
  #isGone(series) {
    return series !== this.series || this.#stopped;
  }

  async #read() {
    const { series } = this;
    const [bars, quotes] = await Promise.allSettled([series.update(), readQuotes([series.symbol])]);
    if (this.#isGone(series)) return;
    if (quotes.status === "fulfilled") this.quote = quotes.value.quotes[0];
    this.failure = bars.status === "rejected" ? bars.reason : undefined;
    const olderFailure = !this.failure && this.#lacksOlder() && (await series.readOlder().catch((error) => error));
    if (this.#isGone(series)) return;
    this.#chart.setBars(series.bars, decimalsFor(series.symbol, ...series.bars.slice(-20).map(({ close }) => close)));
    this.#chart.setHistoryNote(historyNote(series, this.failure ?? olderFailure));
    this.#changed();
    if (!this.failure && series.bars.length) await this.#compute(series);
  }

  /** @param {BarSeries} series */
  async #compute(series) {
    const specs = Object.entries(this.#indicators);
    const basis = JSON.stringify([series.edition, specs]);
    if (basis === this.#computed) return;
    const last = Math.min(series.bars.length, mostBars);
    const studies = await Promise.all(
      specs.map(([name, spec]) => computeStudy(series.symbol, series.timeframe, last, name, spec)),
    );
    if (this.#isGone(series)) return;
    if (studies.every(({ failure }) => !failure || codeOf(failure) in lastingFailures)) this.#computed = basis;
    this.#chart.setStudies(studies);
  }
}

/** What lies before the oldest bar. @param {BarSeries} series @param {unknown} failure */
function historyNote(series, failure) {
  if (series.startsHistory) return "Start of history: the feed has no older bars.";
  if (series.isFull) return `A chart holds ${figure(mostBars, 0)} bars. A longer timeframe goes further back.`;
  return failure ? `Older bars cannot be read. ${explain(failure)}` : loadingNote;
}
