// Keeps one symbol's bars up to date, reading only the newest where it can, and older ones when they are wanted.
/** @import { Bar, Prices } from "./types.js" */
import { call } from "../core/client.js";
import { unixSeconds } from "../core/format.js";

const firstBars = 500;
const newestBars = 3;
const largestPage = 10_000;
/** A file can be corrected anywhere, and costs nothing to read, so this many of its bars are compared each time. */
const checkedFileBars = 2000;
/** The most that indicators can be computed over. */
export const mostBars = 100_000;

/** @param {Bar | undefined} a @param {Bar} b */
const sameBar = (a, b) =>
  a?.time === b.time &&
  a.open === b.open &&
  a.high === b.high &&
  a.low === b.low &&
  a.close === b.close &&
  a.volume === b.volume &&
  a.forming === b.forming;

/** One of get_history's bars. @param {Prices & {timestamp?: string, date?: string}} bar @returns {Bar} */
export function toBar({ timestamp, date, open, high, low, close, volume, forming }) {
  return { time: unixSeconds(timestamp ?? date ?? ""), open, high, low, close, volume, forming };
}

export class BarSeries {
  /** @type {Bar[]} A bar that has not changed stays the same object. */
  bars = [];
  source = "";
  /** Set to have the next update read more than the newest bars. */
  outdated = true;
  /** Rises whenever the closed bars have changed. */
  edition = 0;
  /** @type {string | undefined} Where the older bars go on. It is absent at the start of the history. */
  #cursor;

  /** @param {string} symbol @param {string} timeframe */
  constructor(symbol, timeframe) {
    this.symbol = symbol;
    this.timeframe = timeframe;
  }

  get startsHistory() {
    return this.#cursor === undefined;
  }

  get isFull() {
    return this.bars.length >= mostBars;
  }

  async update() {
    const isFile = this.source === "files";
    if (!this.outdated && !isFile && this.#join(await this.#read(newestBars))) return;
    this.outdated = false;
    try {
      const page = await this.#read(Math.max(firstBars, isFile ? Math.min(this.bars.length, checkedFileBars) : 0));
      if (this.#join(page)) return;
      ({ bars: this.bars, source: this.source, cursor: this.#cursor } = page);
      this.edition++;
    } catch (error) {
      this.outdated = true;
      throw error;
    }
  }

  /** Each page doubles the bars, so that a long way back takes few requests. */
  async readOlder() {
    const limit = Math.min(Math.max(firstBars, this.bars.length), largestPage, mostBars - this.bars.length);
    const { bars, source, cursor } = await this.#read(limit, this.#cursor);
    if (source !== this.source) throw new Error(`they came from ${source}, and the others from ${this.source}`);
    const older = bars.filter(({ time }) => time < this.bars[0].time);
    this.#cursor = older.length ? cursor : undefined;
    this.bars = [...older, ...this.bars];
    this.edition++;
  }

  /**
   * Reports whether the newest bars join on to those that are held. Two feeds' bars are never joined, and nor are
   * those whose oldest closed bar has changed, as after a split.
   * @param {{bars: Bar[], source: string, cursor?: string}} page
   */
  #join({ bars, source, cursor }) {
    const overlap = this.bars.findLastIndex(({ time }) => time === bars[0]?.time);
    if (overlap < 0 || source !== this.source) return false;
    const held = this.bars.slice(overlap);
    if (overlap > 0 && (cursor === undefined || !(held[0].forming || sameBar(held[0], bars[0])))) return false;
    const kept = bars.map((bar, at) => (sameBar(held[at], bar) ? held[at] : bar));
    const [closed, closedBefore] = [kept, held].map((list) => list.filter(({ forming }) => !forming));
    if (closed.length !== closedBefore.length || closed.some((bar, at) => bar !== closedBefore[at])) this.edition++;
    if (overlap === 0) this.#cursor = cursor;
    this.bars = this.bars.slice(0, overlap).concat(kept);
    return true;
  }

  /** @param {number} limit @param {string} [cursor] */
  async #read(limit, cursor) {
    const { symbol, timeframe } = this;
    const { bars, source, nextCursor } = await call("get_history", { symbol, timeframe, limit, cursor });
    return {
      source,
      cursor: nextCursor,
      bars: bars.map(toBar),
    };
  }
}
