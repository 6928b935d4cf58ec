// One candlestick chart, with its volume, indicators, levels and legend.
/** @import { AutoscaleInfo, IPriceLine, ISeriesApi, UTCTimestamp } from "../vendor/lightweight-charts.js" */
/** @import { Bar, Drag, Drawing, Level, Mark, PlotLook, Point, Study } from "./types.js" */
import {
  CandlestickSeries,
  CrosshairMode,
  HistogramSeries,
  LineSeries,
  LineStyle,
  LineType,
  createChart,
} from "../vendor/lightweight-charts.js";
import { el, fill, span } from "../core/dom.js";
import { compact, figure, tone } from "../core/format.js";
import { MarkPainter, drawingMark, indexAt } from "./marks.js";
import { handleDrags } from "./pointer.js";
import { studyMarks } from "./studies.js";
import { colour } from "../core/theme.js";

/** @typedef {ISeriesApi<"Line" | "Histogram" | "Candlestick">} PlotSeries */
/** @typedef {{series: PlotSeries, ink: string, values: Map<number, number>}} Plot */

const studyColours = 6;
/** @type {Record<string, string>} The style sheet's colour for each ink that has a meaning. */
const inks = { up: "up", down: "down", quiet: "muted", warning: "warn" };
/** The room on the right, in bars, keeps the account's labels off the newest candles. */
const openingView = { rightOffset: 16, barSpacing: 6 };
const unmarked = { priceLineVisible: false, lastValueVisible: false };

/** @param {number} time */
const stamp = (time) => /** @type {UTCTimestamp} */ (time);

/** An oscillator can be of any size. @param {number} value */
const oscillation = (value) =>
  Math.abs(value) >= 10_000
    ? compact(value)
    : Math.abs(value) >= 1
      ? figure(value, 2)
      : figure(Number(value.toPrecision(3)), 0, 8);

export class Chart {
  #canvas = el("div", { className: "canvas", role: "img" });
  #legend = el("div", { className: "legend" });
  elements = [this.#canvas, this.#legend];
  // The library's logo needs an inline style, which the page's policy forbids. The footer has the attribution.
  #chart = createChart(this.#canvas, {
    autoSize: true,
    layout: { attributionLogo: false, fontSize: 11, fontFamily: getComputedStyle(document.body).fontFamily },
    crosshair: { mode: CrosshairMode.Normal },
    handleScroll: { vertTouchDrag: false },
    localization: { locale: "en-GB" },
  });
  #volume = this.#chart.addSeries(HistogramSeries, { ...unmarked, priceScaleId: "volume" });
  #candles = this.#chart.addSeries(CandlestickSeries, {
    borderVisible: false,
    autoscaleInfoProvider: (/** @type {() => AutoscaleInfo | null} */ usual) => this.#scale(usual()),
  });
  #painter = new MarkPainter(this.#chart, this.#candles);
  #decimals = 2;
  /** @type {Bar[]} */
  #bars = [];
  /** @type {{study: Study, pane: number, plots: Plot[]}[]} */
  #studies = [];
  /** @type {Level[]} */
  #levels = [];
  /** @type {Drawing[]} */
  #drawings = [];
  /** @type {Mark[]} */
  #marks = [];
  /** @type {{level: Level, price: number} | undefined} */
  #dragged;
  /** @type {IPriceLine[]} */
  #priceLines = [];
  /** @type {number | undefined} The index of the bar under the crosshair. */
  #pointed;
  #title = "";
  #resized = new ResizeObserver(() => this.#showLegend());

  constructor() {
    this.#volume.priceScale().applyOptions({ scaleMargins: { top: 0.85, bottom: 0 } });
    this.#candles.priceScale().applyOptions({ scaleMargins: { top: 0.16, bottom: 0.14 }, entireTextOnly: true });
    this.#candles.attachPrimitive(this.#painter);
    this.#chart.panes()[0].setStretchFactor(3.2);
    this.#chart.subscribeCrosshairMove(({ logical }) => {
      this.#pointed = logical;
      this.#showLegend();
    });
    handleDrags(this.#canvas, (point) => this.#grabLevel(point));
    this.#resized.observe(this.#canvas);
    document.addEventListener("theme", this.#applyTheme);
    this.#applyTheme();
  }

  remove() {
    document.removeEventListener("theme", this.#applyTheme);
    this.#resized.disconnect();
    this.#chart.remove();
  }

  /** Empties the chart for another symbol or timeframe. @param {string} symbol @param {string} timeframe */
  reset(symbol, timeframe) {
    this.#title = `${symbol} ${timeframe}`;
    this.setStudies([]);
    this.setBars([], 2);
    this.#chart.applyOptions({ timeScale: { timeVisible: /\d[smh]$/.test(timeframe) } });
    this.#candles.priceScale().applyOptions({ autoScale: true });
  }

  /** @param {Bar[]} bars @param {number} decimals */
  setBars(bars, decimals) {
    const first = this.#bars.length === 0 && bars.length > 0;
    this.#bars = bars;
    this.#decimals = decimals;
    const up = `${colour("up")}40`,
      down = `${colour("down")}40`;
    this.#candles.applyOptions({
      priceFormat: {
        type: "custom",
        formatter: (/** @type {number} */ price) => figure(price, decimals),
        minMove: Number(`1e-${decimals}`),
      },
    });
    this.#candles.setData(bars.map((bar) => ({ ...bar, time: stamp(bar.time) })));
    this.#volume.setData(
      bars
        .filter((bar) => bar.volume > 0)
        .map((bar) => ({ time: stamp(bar.time), value: bar.volume, color: bar.close < bar.open ? down : up })),
    );
    if (first) this.#chart.timeScale().applyOptions(openingView);
    this.#showMarks();
  }

  /** @param {Study[]} studies */
  setStudies(studies) {
    for (const { series } of this.#studies.flatMap(({ plots }) => plots)) this.#chart.removeSeries(series);
    let panes = 0,
      overlays = 0;
    this.#studies = studies.map((study) => {
      const pane = study.look.place === "pane" ? ++panes : 0;
      const looks = (study.look.plots ?? []).filter(({ style }) => style !== "markers");
      let next = pane === 0 && looks.length ? overlays++ : 1;
      let ink = "";
      const plots = looks.map((look) => {
        if (look.ink !== "same") ink = colour(inks[look.ink ?? ""] ?? `study${next % studyColours}`);
        if (!look.ink) next += studyColours - 1;
        return this.#plot(study, look, pane, ink);
      });
      const guide = { color: colour("line"), lineStyle: LineStyle.Dashed, axisLabelVisible: false };
      for (const price of study.look.guides ?? []) plots[0].series.createPriceLine({ ...guide, price });
      return { study, pane, plots };
    });
    this.#showMarks();
  }

  /** @param {Level[]} levels @param {Drawing[]} drawings */
  setOverlays(levels, drawings) {
    const same = JSON.stringify([levels, drawings]) === JSON.stringify([this.#levels, this.#drawings]);
    this.#levels = levels;
    this.#drawings = drawings;
    if (same) return;
    this.#showLevels();
    this.#showMarks();
  }

  /** Shows marks of the caller's own, such as a backtest's trades. @param {Mark[]} marks */
  setMarks(marks) {
    this.#marks = marks;
    this.#showMarks();
  }

  /** Brings a period into view, with a margin. @param {number} from @param {number} to Unix seconds. */
  showRange(from, to) {
    if (!this.#bars.length) return;
    const [first, last] = [from, to].map((time) => indexAt(this.#bars, time));
    const margin = Math.max(10, (last - first) / 20);
    this.#chart.timeScale().setVisibleLogicalRange({ from: first - margin, to: last + margin });
  }

  /** @param {Point} point @returns {Drag | undefined} */
  #grabLevel({ y, reach }) {
    const distance = (/** @type {Level} */ { price }) => Math.abs((this.#candles.priceToCoordinate(price) ?? NaN) - y);
    const [level] = this.#levels
      .filter((level) => level.onMove && distance(level) <= reach)
      .sort((a, b) => distance(a) - distance(b));
    if (!level) return undefined;
    const cancel = () => {
      this.#dragged = undefined;
      this.#showLevels();
    };
    return {
      cursor: "ns-resize",
      move: ({ y }) => {
        this.#dragged = { level, price: Number(this.#candles.coordinateToPrice(y)?.toFixed(this.#decimals)) };
        this.#showLevels();
      },
      drop: async () => {
        try {
          if (this.#dragged && this.#dragged.price !== level.price) await level.onMove?.(this.#dragged.price);
        } finally {
          cancel();
        }
      },
      cancel,
    };
  }

  /** @param {Study} study @param {PlotLook} look @param {number} pane @param {string} color @returns {Plot} */
  #plot({ columns, times }, { field = "", label, style, when, is }, pane, color) {
    const outputs = (columns[field] ?? []).map((value, at) =>
      (when && columns[when][at] !== is) || (style === "flags" && !value) ? null : style === "flags" ? 0 : value,
    );
    // A time that the candles lack would shift every index of the chart.
    const shown = new Set(this.#bars.map(({ time }) => time));
    const points = outputs.flatMap((value, at) =>
      value === null || !shown.has(times[at]) || (style === "level" && at < outputs.length - 1)
        ? []
        : { time: stamp(times[at]), value, at, beforeGap: outputs[at + 1] === null },
    );
    const options = {
      ...unmarked,
      ...(pane > 0 && {
        priceFormat: { type: /** @type {const} */ ("custom"), formatter: oscillation, minMove: 1e-8 },
      }),
    };
    const values = new Map(style === "flags" ? [] : points.map(({ time, value }) => [time, value]));
    const up = colour("up"),
      down = colour("down");
    if (style === "candles") {
      const colours = { upColor: up, wickUpColor: up, downColor: down, wickDownColor: down, borderVisible: false };
      const series = this.#chart.addSeries(CandlestickSeries, { ...options, ...colours }, pane);
      series.setData(
        points.map(({ time, value, at }) => {
          const [open, high, low] = ["open", "high", "low"].map((price) => columns[price][at] ?? value);
          return { time, open, high, low, close: value };
        }),
      );
      return { series, ink: color, values };
    }
    if (style === "histogram") {
      const series = this.#chart.addSeries(HistogramSeries, options, pane);
      series.setData(points.map(({ time, value }) => ({ time, value, color: `${value < 0 ? down : up}80` })));
      return { series, ink: colour("muted"), values };
    }
    const dotted = style === "dots" || style === "flags";
    const series = this.#chart.addSeries(
      LineSeries,
      {
        ...options,
        color,
        lineWidth: 1,
        lineType: style === "steps" && !when ? LineType.WithSteps : LineType.Simple,
        crosshairMarkerVisible: false,
        lineVisible: !dotted,
        pointMarkersVisible: dotted,
        pointMarkersRadius: 1.5,
      },
      pane,
    );
    // The library joins across gaps, in the colour of the point before.
    series.setData(
      points.map(({ time, value, beforeGap }) => ({
        time,
        value,
        color: beforeGap && !dotted ? "transparent" : color,
      })),
    );
    if (style === "level" && points.length)
      series.createPriceLine({ price: points[0].value, color, title: label, lineStyle: LineStyle.Dashed });
    return { series, ink: color, values };
  }

  /**
   * Widens the scale to take in nearby levels; far ones would flatten the candles.
   * @param {AutoscaleInfo | null} usual
   */
  #scale(usual) {
    if (!usual?.priceRange) return usual;
    const { minValue, maxValue } = usual.priceRange;
    const reach = maxValue - minValue;
    const near = [...this.#levels, ...this.#drawings.filter(({ kind }) => kind === "level")]
      .map(({ price }) => price)
      .filter((price) => price > minValue - reach && price < maxValue + reach);
    return { ...usual, priceRange: { minValue: Math.min(minValue, ...near), maxValue: Math.max(maxValue, ...near) } };
  }

  #showLevels() {
    for (const line of this.#priceLines) this.#candles.removePriceLine(line);
    this.#priceLines = [
      ...this.#drawings
        .filter(({ kind }) => kind === "level")
        .map(({ price, color }) => ({ price, color, lineVisible: false })),
      ...this.#levels.map(({ price, title, tone, waiting }) => ({
        price:
          this.#dragged?.level.price === price && this.#dragged.level.title === title ? this.#dragged.price : price,
        title,
        color: colour(tone),
        lineStyle: waiting ? LineStyle.SparseDotted : LineStyle.Dashed,
      })),
    ].map((line) => this.#candles.createPriceLine(line));
  }

  #showMarks() {
    this.#painter.set(
      [
        ...this.#studies.flatMap(({ study }) => studyMarks(study, this.#bars)),
        ...this.#marks,
        ...this.#drawings.map(drawingMark),
      ],
      this.#bars,
    );
    this.#canvas.ariaLabel = [
      `${this.#title}, ${this.#bars.length} bars`,
      ...this.#levels.map(({ title, price }) => `${title} at ${price}`),
      ...this.#drawings.map(({ kind, text, price }) => `${text || kind} at ${price}`),
    ].join("; ");
    requestAnimationFrame(() => this.#showLegend()); // by then the library has sized its panes
  }

  #showLegend() {
    const bar = this.#bars[this.#pointed ?? -1] ?? this.#bars.at(-1);
    if (!bar || !this.#canvas.isConnected) return fill(this.#legend);
    const prices = Object.entries({ O: bar.open, H: bar.high, L: bar.low, C: bar.close });
    const rows = this.#chart.panes().map(() => el("p"));
    // Indicators are of closed bars, so a forming bar shows the values of the one before.
    const time = bar.forming ? (this.#bars.at(-2)?.time ?? 0) : bar.time;
    for (const { study, pane, plots } of this.#studies) {
      const readings = plots.flatMap(({ ink, values }) => {
        const value = values.get(time);
        if (value === undefined) return [];
        const reading = span("", ` ${pane ? oscillation(value) : figure(value, this.#decimals)}`);
        reading.style.color = ink;
        return reading;
      });
      rows[pane]?.append(span("muted", study.label, ...readings, study.note && span("warn", ` ${study.note}`)));
    }
    let top = 0;
    for (const [pane, row] of rows.entries()) {
      if (pane > 0) Object.assign(row.style, { position: "absolute", top: `${top}px` });
      top += this.#chart.panes()[pane].getHeight() + 1;
    }
    fill(
      this.#legend,
      el(
        "p",
        {},
        ...prices.map(([letter, value]) =>
          span("muted", `${letter} `, span(tone(bar.close - bar.open), figure(value, this.#decimals))),
        ),
        bar.volume > 0 && span("muted", `Vol ${compact(bar.volume)}`),
      ),
      ...rows,
    );
  }

  #applyTheme = () => {
    const up = colour("up"),
      down = colour("down"),
      line = colour("line");
    const grid = { color: colour("grid") },
      hair = { color: colour("muted"), labelBackgroundColor: line };
    this.#chart.applyOptions({
      layout: { background: { color: colour("card") }, textColor: colour("muted"), panes: { separatorColor: line } },
      grid: { vertLines: grid, horzLines: grid },
      crosshair: { vertLine: hair, horzLine: hair },
      rightPriceScale: { borderColor: line },
      timeScale: { borderColor: line },
    });
    this.#candles.applyOptions({ upColor: up, wickUpColor: up, downColor: down, wickDownColor: down });
    this.setBars(this.#bars, this.#decimals);
    this.setStudies(this.#studies.map(({ study }) => study));
    this.#showLevels();
  };
}
