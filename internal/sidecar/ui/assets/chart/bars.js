// Keeps one symbol's bars up to date, reading only the newest where it can.
/** @import { Bar } from "./types.js" */
import { call } from "../core/client.js";
import { unixSeconds } from "../core/format.js";

const firstBars = 500,
  newestBars = 3,
  mostBars = 1500;

export class BarSeries {
  /** @type {Bar[]} */
  bars = [];
  source = "";
  /** Set to have the next update read every bar again. */
  outdated = true;
  /** Rises whenever the closed bars may have changed. */
  edition = 0;

  /** @param {string} symbol @param {string} timeframe */
  constructor(symbol, timeframe) {
    this.symbol = symbol;
    this.timeframe = timeframe;
  }

  async update() {
    if (!this.outdated && this.bars.length < mostBars && (await this.#extend())) return;
    this.outdated = false;
    try {
      ({ bars: this.bars, source: this.source } = await this.#read(firstBars));
      this.edition++;
    } catch (error) {
      this.outdated = true;
      throw error;
    }
  }

  /** Reports whether the newest bars join on to those that are held. Two feeds' bars are never joined. */
  async #extend() {
    const { bars, source } = await this.#read(newestBars);
    const overlap = this.bars.findLastIndex(({ time }) => time === bars[0]?.time);
    if (overlap < 0 || source !== this.source) return false;
    /** @param {Bar[]} tail */
    const closed = (tail) => JSON.stringify(tail.filter(({ forming }) => !forming));
    if (closed(bars) !== closed(this.bars.slice(overlap))) this.edition++;
    this.bars = [...this.bars.slice(0, overlap), ...bars];
    return true;
  }

  /** @param {number} limit */
  async #read(limit) {
    const { bars, source } = await call("get_history", { symbol: this.symbol, timeframe: this.timeframe, limit });
    return {
      source,
      bars: bars.map(({ timestamp, date, ...prices }) => ({ ...prices, time: unixSeconds(timestamp ?? date ?? "") })),
    };
  }
}
