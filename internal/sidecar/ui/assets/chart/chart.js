// One candlestick chart, with its volume, indicators, levels and legend. It needs no network and no storage.
/** @import { AutoscaleInfo } from "../vendor/lightweight-charts.js" */
/** @import { Anchor, Bar, ChartHost, Drawing, Level, Mark, Study } from "./types.js" */
import {
  CandlestickSeries,
  CrosshairMode,
  HistogramSeries,
  TrackingModeExitMode,
} from "../vendor/lightweight-charts.js";
import { button, el, fill } from "../core/dom.js";
import { figure } from "../core/format.js";
import { colour } from "../core/theme.js";
import { DrawingEditor } from "./drawings.js";
import { handleKeys } from "./keyboard.js";
import { Legend, speakBar } from "./legend.js";
import { LevelLayer } from "./levels.js";
import { MarkLayer, drawingMark } from "./marks.js";
import { StudyPlots, candleColours, unmarked } from "./plots.js";
import { handlePointer } from "./pointer.js";
import { studyMarks } from "./studies.js";
import { barTime, createZonedChart, relabel, stamp } from "./time-axis.js";
import { Viewport } from "./viewport.js";

/** Older bars are asked for when the view comes within this many of the oldest. */
const olderReach = 60;
const legendGap = 6; // pixels
// Shares of the candles' pane.
const leastTopMargin = 0.1;
const mostTopMargin = 0.4;
const bottomMargin = 0.14;
const readingKeys = ["←→ bars", "↑↓ price", "PgUp PgDn scroll", "+ − zoom", "End latest"];

export class Chart {
  #canvas = el("div", { className: "canvas", role: "application", ariaRoleDescription: "chart", tabIndex: 0 });
  #speech = el("p", { className: "speech", role: "status" });
  #edge = el("p", { className: "history-edge", role: "status", hidden: true });
  #latest = Object.assign(
    button("Latest »", "latest", () => this.#showLatest()),
    { hidden: true },
  );
  /** It covers the candles' pane, and holds what floats over them. */
  #overlay = el("div", { className: "overlay" });
  #chart = createZonedChart(this.#canvas);
  #volume = this.#chart.addSeries(HistogramSeries, { ...unmarked, priceScaleId: "volume" });
  #candles = this.#chart.addSeries(CandlestickSeries);
  #removal = new AbortController();
  /** @type {Viewport} */
  #view = new Viewport(this.#chart, this.#candles, {
    fill: (bars) => this.#fill(bars),
    moved: () => this.#showPosition(),
    signal: this.#removal.signal,
  });
  #plots = new StudyPlots(this.#chart, this.#view);
  #markLayer = new MarkLayer(this.#view);
  #levelLayer = new LevelLayer(this.#view, () => this.#rescale());
  #editor;
  #legend;
  #host;
  /** @type {Level[]} */
  #levels = [];
  /** @type {Mark[]} */
  #marks = [];
  /** @type {Mark[]} */
  #studyMarks = [];
  /** @type {number | undefined} The time of the bar under the crosshair. */
  #pointed;
  #title = "";
  #legendBasis = "";
  #intraday = false;
  #wantedOlder = false;
  #resized = new ResizeObserver(() => this.#showPosition());

  /** @param {ChartHost} [host] */
  constructor(host = {}) {
    this.#host = host;
    this.#legend = new Legend(host.editStudy);
    this.elements = [this.#canvas, this.#legend.element, this.#overlay];
    this.#editor = new DrawingEditor(this.#view, host.drawings, () => this.#showOverlays());
    this.#chart.applyOptions({
      crosshair: { mode: CrosshairMode.Normal },
      handleScroll: { vertTouchDrag: false },
      trackingMode: { exitMode: TrackingModeExitMode.OnTouchEnd }, // or a long press would stop later swipes
      timeScale: { minBarSpacing: 0.25 },
    });
    this.#volume.priceScale().applyOptions({ scaleMargins: { top: 0.85, bottom: 0 } });
    this.#candles.priceScale().applyOptions({ entireTextOnly: true });
    this.#candles.applyOptions({
      autoscaleInfoProvider: (/** @type {() => AutoscaleInfo | null} */ usual) => this.#levelLayer.widen(usual()),
    });
    for (const layer of [this.#markLayer, this.#levelLayer, this.#editor]) this.#candles.attachPrimitive(layer);
    const keys = [...readingKeys, host.openMenu && "Enter menu", host.drawings && "D drawings", host.keys]
      .filter(Boolean)
      .map((key) => key?.replaceAll(" ", "\u00a0"))
      .join(" · ");
    this.#canvas.ariaDescription = keys;
    const hint = el("p", { className: "keys", ariaHidden: "true" }, keys);
    fill(this.#overlay, this.#editor.bar, ...this.#levelLayer.signs, this.#edge, this.#latest, hint, this.#speech);
    this.#listen();
    this.#applyTheme();
  }

  remove() {
    this.#removal.abort();
    this.#resized.disconnect();
    this.#chart.remove();
  }

  focus() {
    this.#canvas.focus({ preventScroll: true });
  }

  /** Whether the view is at or near the oldest bar. */
  get wantsOlder() {
    return this.#view.bars.length > 0 && this.#view.width > 0 && this.#view.range.from < olderReach;
  }

  /** Empties the chart for another symbol or timeframe. @param {string} symbol @param {string} timeframe */
  reset(symbol, timeframe) {
    this.#title = `${symbol} ${timeframe}`;
    this.#intraday = /\d[smh]$/.test(timeframe);
    this.#pointed = undefined;
    this.#editor.reset(symbol);
    this.setStudies([]);
    this.setBars([], 2);
    this.setHistoryNote("");
    this.#chart.applyOptions({ timeScale: { timeVisible: this.#intraday, secondsVisible: /\ds$/.test(timeframe) } });
    relabel(this.#chart);
    this.#levelLayer.forgetRevealed();
    this.#rescale();
  }

  /** A bar that has not changed should be the same object as before. @param {Bar[]} bars @param {number} decimals */
  setBars(bars, decimals) {
    const view = this.#view;
    view.decimals = decimals;
    const formatter = (/** @type {number} */ price) => figure(price, decimals);
    this.#candles.applyOptions({ priceFormat: { type: "custom", formatter, minMove: Number(`1e-${decimals}`) } });
    const last = bars.length - 1;
    const sameTimes = last === view.bars.length - 1 && bars[last]?.time === view.bars[last]?.time;
    if (sameTimes && bars.every((bar, at) => at === last || bar === view.bars[at])) {
      if (bars[last] !== view.bars[last] && view.end === bars.length) {
        this.#candles.update({ ...bars[last], time: stamp(bars[last].time) });
        for (const column of volumeColumns([bars[last]])) this.#volume.update(column);
      }
      view.bars = bars;
      return this.#showLegend();
    }
    view.setBars(bars);
    this.#wantedOlder = false;
    this.#showStudyMarks();
  }

  /** @param {Study[]} studies */
  setStudies(studies) {
    this.#plots.set(studies);
    this.#showStudyMarks();
  }

  /** @param {Level[]} levels @param {Drawing[]} drawings */
  setOverlays(levels, drawings) {
    this.#levels = levels;
    this.#editor.set(drawings);
    this.#showOverlays();
  }

  /** Shows marks of the caller's own, such as a backtest's trades. @param {Mark[]} marks */
  setMarks(marks) {
    this.#marks = marks;
    this.#showOverlays();
  }

  /** What is said while the view reaches past the oldest bar. @param {string} text */
  setHistoryNote(text) {
    if (this.#edge.textContent !== text) this.#edge.textContent = text;
  }

  /** Brings a period into view, with a margin. @param {number} from @param {number} to Unix seconds. */
  showRange(from, to) {
    if (!this.#view.bars.length) return;
    const [first, last] = [from, to].map((time) => this.#view.indexAt(time));
    const margin = Math.max(10, (last - first) / 20);
    this.#view.show({ from: first - margin, to: last + margin });
  }

  /** Takes up a drawing tool. @param {Drawing["kind"]} kind @param {Anchor} [anchor] Its first point. */
  draw(kind, anchor) {
    this.focus();
    this.#editor.start(kind, anchor);
  }

  #listen() {
    const view = this.#view;
    const { signal } = this.#removal;
    this.#chart.subscribeCrosshairMove(({ time, point, paneIndex, sourceEvent }) => {
      if (point && !sourceEvent && this.#canvas.matches(":focus-visible")) return; // the keyboard's cursor stands
      this.#pointed = time === undefined ? undefined : Number(time);
      if (point && sourceEvent && paneIndex === 0) this.#editor.follow(view.anchorAt(point));
      this.#showLegend();
    });
    handlePointer(this.#canvas, {
      grab: (point) => {
        if (!view.contains(point)) return undefined;
        return (this.#editor.isDrawing ? undefined : this.#levelLayer.grab(point)) ?? this.#editor.grab(point);
      },
      click: (point) => this.#editor.selectAt(point),
      menu: this.#host.openMenu && ((point) => view.contains(point) && this.#openMenu(view.anchorAt(point))),
    });
    handleKeys(this.#canvas, view, this.#editor, {
      point: (cursor) => this.#pointAt(cursor),
      describeBar: (index) => {
        const bar = view.bars[index];
        return `${barTime(bar.time, this.#intraday)}: ${speakBar(bar, this.#readings(bar), view.decimals)}`;
      },
      say: (text) => (this.#speech.textContent = text),
      openMenu: (cursor) => this.#openMenu(cursor),
      showLatest: () => this.#showLatest(),
    });
    // A button that goes away when pressed must not take the focus with it.
    this.#overlay.addEventListener("click", () => this.focus(), true);
    this.#resized.observe(this.#candles.getPane().getHTMLElement() ?? this.#canvas);
    document.addEventListener("theme", () => this.#applyTheme(), { signal });
    document.addEventListener("timezone", () => this.#applyZone(), { signal });
  }

  /** @param {Anchor} anchor */
  #openMenu(anchor) {
    const { left, top } = this.#canvas.getBoundingClientRect();
    this.#host.openMenu?.(anchor, { x: left + this.#view.x(anchor.index), y: top + this.#view.y(anchor.price) });
  }

  /** @param {Anchor | undefined} cursor */
  #pointAt(cursor) {
    const time = cursor && this.#view.timeAt(cursor.index);
    this.#pointed = time;
    this.#showLegend();
    // The library scrolls only when it next draws.
    requestAnimationFrame(() => {
      if (this.#removal.signal.aborted || !this.#view.bars.length) return;
      if (!cursor || time === undefined) this.#chart.clearCrosshairPosition();
      else this.#chart.setCrosshairPosition(cursor.price, stamp(time), this.#candles);
    });
  }

  #showLatest() {
    this.#view.showLatest();
    this.#levelLayer.forgetRevealed();
    this.#rescale();
  }

  #rescale() {
    this.#candles.priceScale().applyOptions({ autoScale: true });
    this.#levelLayer.repaint();
  }

  /** @param {Bar[]} bars */
  #fill(bars) {
    this.#candles.setData(
      bars.map(({ time, open, high, low, close }) => ({ time: stamp(time), open, high, low, close })),
    );
    // The library's last bar is the latest price only if it holds the newest bars.
    this.#candles.applyOptions({ priceLineVisible: this.#view.end === this.#view.bars.length });
    this.#volume.setData(volumeColumns(bars));
    this.#plots.fill(bars);
  }

  #showStudyMarks() {
    this.#studyMarks = this.#plots.studies.flatMap((study) => studyMarks(study, this.#view.bars));
    this.#showOverlays();
    requestAnimationFrame(() => this.#showPosition()); // by then the library has sized its panes
  }

  #showOverlays() {
    if (this.#removal.signal.aborted) return;
    const drawings = this.#editor.shown;
    this.#levelLayer.holdsScale = this.#editor.hasDraft;
    const shapes = drawings.filter(({ kind }) => kind !== "level").map(drawingMark);
    this.#markLayer.set([...this.#studyMarks, ...this.#marks, ...shapes]);
    this.#levelLayer.set(this.#levels, drawings, this.#plots.levels());
    this.#canvas.ariaLabel = [
      `${this.#title}, ${this.#view.bars.length} bars`,
      ...this.#levels.map(({ title, price }) => `${title} at ${price}`),
      ...this.#editor.saved.map(({ kind, text, price }) => `${text || kind} at ${price}`),
    ].join("; ");
  }

  /** Follows the view and the sizes of the panes. */
  #showPosition() {
    if (this.#removal.signal.aborted) return;
    const view = this.#view;
    Object.assign(this.#overlay.style, { width: `${view.width}px`, height: `${view.height}px` });
    this.#legend.element.style.width = `${Math.max(0, view.width - 12)}px`;
    this.#latest.hidden = !view.bars.length || view.showsLatest;
    this.#edge.hidden = !view.bars.length || view.range.from > -1;
    this.#showLegend();
    this.#makeRoomForLegend();
    const { wantsOlder } = this;
    if (wantsOlder && !this.#wantedOlder) this.#host.wantOlder?.();
    this.#wantedOlder = wantsOlder;
  }

  /**
   * Keeps the candles below the legend. The legend's height varies with the bar that it shows, and a scale that
   * followed it would jump, so the room changes only with the size of the chart and its indicators.
   */
  #makeRoomForLegend() {
    const { width, height, bars } = this.#view;
    const basis = JSON.stringify([width, height, bars.length > 0, this.#plots.studies.map(({ label }) => label)]);
    if (basis === this.#legendBasis || !height) return;
    this.#legendBasis = basis;
    const room = this.#legend.element.offsetHeight + legendGap;
    this.#overlay.style.setProperty("--legend-height", `${room}px`);
    const top = Math.max(leastTopMargin, Math.min((room + legendGap) / height, mostTopMargin));
    this.#candles.priceScale().applyOptions({ scaleMargins: { top, bottom: bottomMargin } });
  }

  /** Indicators are of closed bars, so a forming bar has the values of the one before. @param {Bar} bar */
  #readings(bar) {
    return this.#plots.readings(bar.forming ? (this.#view.bars.at(-2)?.time ?? 0) : bar.time);
  }

  /** The legend is of the bar that is pointed at, or else of the newest in view. */
  #showLegend() {
    const view = this.#view;
    if (!view.bars.length || !this.#canvas.isConnected) return this.#legend.clear();
    const index = this.#pointed === undefined ? Math.round(view.range.to) : view.indexAt(this.#pointed);
    const bar = view.bars[Math.max(0, Math.min(index, view.bars.length - 1))];
    const heights = this.#chart.panes().map((pane) => pane.getHeight());
    this.#legend.show(bar, this.#readings(bar), view.decimals, heights);
  }

  #applyZone() {
    this.#view.refill();
    relabel(this.#chart);
  }

  #applyTheme() {
    const line = colour("line");
    const grid = { color: colour("grid") };
    const hair = { color: colour("muted"), labelBackgroundColor: line };
    this.#chart.applyOptions({
      layout: { background: { color: colour("card") }, textColor: colour("muted"), panes: { separatorColor: line } },
      grid: { vertLines: grid, horzLines: grid },
      crosshair: { vertLine: hair, horzLine: hair },
      rightPriceScale: { borderColor: line },
      timeScale: { borderColor: line },
    });
    this.#candles.applyOptions(candleColours());
    this.#plots.rebuild(this.#plots.studies);
    this.#view.refill();
    this.#showStudyMarks();
  }
}

/** @param {Bar[]} bars */
function volumeColumns(bars) {
  const up = `${colour("up")}40`;
  const down = `${colour("down")}40`;
  return bars
    .filter(({ volume }) => volume > 0)
    .map(({ time, open, close, volume }) => ({ time: stamp(time), value: volume, color: close < open ? down : up }));
}
