// Which bars are in view, and where a time or a price lies. The library is given only the bars around the view,
// because each of its updates takes time in proportion to the bars it holds.
/** @import { IChartApi, ISeriesApi, Logical } from "../vendor/lightweight-charts.js" */
/** @import { Anchor, Bar, Pixel, Range } from "./types.js" */

const openingSpacing = 6; // pixels a bar
/** Pixels right of the newest candle, which keep the account's labels off it. A narrow chart spares a quarter. */
const rightRoom = (/** @type {number} */ width) => Math.min(96, width / 4 || Infinity);
const leastMargin = 600; // bars
const paceBars = 200;
const daySeconds = 86400;

/** The index of the last item at or before a time, or −1. @param {number} count @param {(at: number) => number} timeOf @param {number} time */
export function lastAtOrBefore(count, timeOf, time) {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(middle) <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** How many bars the library holds on each side of a range. @param {Range} range */
const marginOf = ({ from, to }) => Math.max(leastMargin, 1.5 * (to - from));

/** @param {Range} range @param {number} bars */
const shifted = ({ from, to }, bars) => ({ from: from + bars, to: to + bars });

export class Viewport {
  /** @type {Bar[]} Every bar. Indexes and ranges count in these. */
  bars = [];
  decimals = 2;
  /** The library holds the bars from `start` up to `end`. */
  start = 0;
  end = 0;
  /** @type {Range | undefined} A range that the library will take up only when it next draws. */
  #wanted;
  /** The library counts a drag from its last bar, so that bar must stay the same until the drag ends. */
  #pressed = false;
  #frame = 0;
  #scale;
  #candles;
  #fill;
  #moved;

  /**
   * @param {IChartApi} chart @param {ISeriesApi<"Candlestick">} candles
   * @param {{fill: (bars: Bar[]) => void, moved: () => void, signal: AbortSignal}} host `fill` sets every series.
   */
  constructor(chart, candles, { fill, moved, signal }) {
    this.#scale = chart.timeScale();
    this.#candles = candles;
    this.#fill = fill;
    this.#moved = moved;
    this.#scale.subscribeVisibleLogicalRangeChange(() => this.#checkSoon());
    this.#scale.subscribeSizeChange(() => this.#wanted && this.#moveTo(this.#wanted));
    chart.chartElement().addEventListener("pointerdown", () => (this.#pressed = true), { signal });
    const release = () => {
      this.#pressed = false;
      this.#checkSoon();
    };
    for (const type of ["pointerup", "pointercancel"]) window.addEventListener(type, release, { signal });
    signal.addEventListener("abort", () => cancelAnimationFrame(this.#frame));
  }

  /** @returns {Range} */
  get range() {
    const shown = this.#scale.getVisibleLogicalRange();
    return this.#wanted ?? (shown ? shifted(shown, this.start) : { from: this.end - 1, to: this.end - 1 });
  }

  get showsLatest() {
    const { from, to } = this.range;
    return from <= this.bars.length - 1 && this.bars.length - 1 <= to + 0.5;
  }

  get width() {
    return this.#scale.width();
  }

  get height() {
    return this.#candles.getPane().getHeight();
  }

  /** Keeps the same times in view, or follows new bars if the newest was in view. @param {Bar[]} bars */
  setBars(bars) {
    const { range, showsLatest, bars: before } = this;
    this.bars = bars;
    if (!before.length || !bars.length) return this.#open();
    const shift = this.indexAt(before[before.length - 1].time) - (before.length - 1);
    const kept = shifted(range, showsLatest ? bars.length - before.length : shift);
    if (kept.to < 0 || kept.from >= bars.length) return this.#open();
    const lastStays = this.end < before.length || bars.length - before.length === shift;
    const end = this.end === before.length ? bars.length : this.end + shift;
    if (end > 0 && end <= bars.length && !this.#wanted && (lastStays || this.#pressed)) this.#hold(kept, end);
    else this.#reload(kept);
  }

  /** Empties and fills the library's series, so that it works out its ticks again. */
  refill() {
    const { range } = this;
    if (!this.bars.length) return;
    this.#fill([]);
    this.#reload(range);
  }

  /** @param {Range} range */
  show(range) {
    const width = range.to - range.from;
    const from = Math.max(-width / 2, Math.min(range.from, this.bars.length - 2));
    const within = { from, to: from + width };
    if (this.#lacksOlder(within) || this.#lacksNewer(within)) this.#reload(within);
    else this.#moveTo(within);
  }

  /** @param {number} bars */
  scroll(bars) {
    this.show(shifted(this.range, bars));
  }

  showLatest() {
    const { from, to } = this.range;
    this.scroll(this.bars.length - 1 + ((to - from) * rightRoom(this.width)) / (this.width || Infinity) - to);
  }

  /** @param {number} factor Above 1 shows more bars. @param {number} pivot The index that stays in place. */
  zoom(factor, pivot) {
    const { from, to } = this.range;
    const { minBarSpacing } = this.#scale.options();
    const bounded = Math.max(10, Math.min(factor * (to - from), this.width / minBarSpacing - 1)) / (to - from);
    this.show({ from: pivot - (pivot - from) * bounded, to: pivot + (to - pivot) * bounded });
  }

  /** The index of the bar that holds a time. Beyond the bars, it goes on at their recent pace. @param {number} time */
  indexAt(time) {
    const { bars } = this;
    const nearest = Math.max(
      0,
      lastAtOrBefore(bars.length, (at) => bars[at].time, time),
    );
    const beyond = time < bars[0].time || nearest === bars.length - 1;
    return nearest + (beyond ? Math.floor((time - bars[nearest].time) / this.#pace()) : 0);
  }

  /** @param {number} index */
  timeAt(index) {
    const nearest = Math.max(0, Math.min(index, this.bars.length - 1));
    return this.bars[nearest].time + (index - nearest) * this.#pace();
  }

  /** @param {number} index */
  x(index) {
    return this.#scale.logicalToCoordinate(/** @type {Logical} */ (index - this.start)) ?? NaN;
  }

  /** @param {number} price */
  y(price) {
    return this.#candles.priceToCoordinate(price) ?? NaN;
  }

  /** @param {number} x */
  indexAtX(x) {
    return Math.round(this.#scale.coordinateToLogical(x) ?? 0) + this.start;
  }

  /** @param {number} y */
  priceAtY(y) {
    return this.round(this.#candles.coordinateToPrice(y) ?? NaN);
  }

  /** The bar and the price at a point, or at the nearest edge of the candles' pane. @param {Pixel} point @returns {Anchor} */
  anchorAt({ x, y }) {
    return { index: this.indexAtX(x), price: this.priceAtY(Math.max(0, Math.min(y, this.height))) };
  }

  /** @param {number} price */
  round(price) {
    return Number(price.toFixed(this.decimals));
  }

  /** Whether a point is among the candles, and not on an axis or an indicator's pane. @param {Pixel} point */
  contains({ x, y }) {
    return this.bars.length > 0 && x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }

  /** Whole seconds from bar to bar. */
  #pace() {
    const last = this.bars.length - 1;
    const first = Math.max(0, last - paceBars);
    return Math.round((this.bars[last].time - this.bars[first].time) / (last - first)) || daySeconds;
  }

  #open() {
    this.#wanted = undefined;
    const to = this.bars.length;
    this.#hold({ from: to - leastMargin, to }, to);
    this.#scale.applyOptions({ barSpacing: openingSpacing, rightOffset: rightRoom(this.width) / openingSpacing });
  }

  /** @param {Range} range @param {number} end */
  #hold(range, end) {
    this.start = Math.max(0, Math.floor(Math.min(range.from, end - 1) - marginOf(range)));
    this.end = end;
    this.#fill(this.bars.slice(this.start, end));
    this.#checkSoon();
  }

  /** @param {Range} range */
  #reload(range) {
    this.#hold(range, Math.min(this.bars.length, Math.ceil(range.to + marginOf(range))));
    this.#moveTo(range);
  }

  /** @param {Range} range */
  #moveTo(range) {
    this.#wanted = range;
    this.#scale.setVisibleLogicalRange(shifted(range, -this.start));
    cancelAnimationFrame(this.#frame); // the check must come after the library's frame
    this.#frame = 0;
    this.#checkSoon();
  }

  /** @param {Range} range */
  #lacksOlder(range) {
    return this.start > 0 && range.from - this.start < marginOf(range) / 2;
  }

  /** @param {Range} range */
  #lacksNewer(range) {
    return this.end < this.bars.length && this.end - range.to < marginOf(range) * 0.7;
  }

  #checkSoon() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.#scale.width() > 0) this.#wanted = undefined;
      const { range } = this;
      if (this.#lacksOlder(range) && this.#pressed) this.#hold(range, this.end);
      else if (!this.#pressed && (this.#lacksOlder(range) || this.#lacksNewer(range))) this.#reload(range);
      this.#moved();
    });
  }
}
