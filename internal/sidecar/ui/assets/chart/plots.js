// Indicators' lines, columns and bands, as the library's series.
/** @import { IChartApi, ISeriesApi } from "../vendor/lightweight-charts.js" */
/** @import { Bar, PlotLook, Reading, Study } from "./types.js" */
/** @import { Viewport } from "./viewport.js" */
import { CandlestickSeries, HistogramSeries, LineSeries, LineStyle, LineType } from "../vendor/lightweight-charts.js";
import { compact, figure } from "../core/format.js";
import { colour } from "../core/theme.js";
import { Layer } from "./layer.js";
import { stamp } from "./time-axis.js";
import { lastAtOrBefore } from "./viewport.js";

/** @typedef {{look: PlotLook, ink: string, series: ISeriesApi<"Line" | "Histogram" | "Candlestick">}} Plot */
/**
 * `rows` has the study's row for each bar that the library holds, or −1.
 * @typedef {{study: Study, pane: number, plots: Plot[], rows: number[]}} Drawn
 */

const studyColours = 6;
const priceStretch = 3.2;
/** Shares of an indicator pane's height. The top one is for its legend. */
const paneMargins = { top: 0.3, bottom: 0.08 };
const bandOpacity = "17"; // hexadecimal, of ff
/** @type {Record<string, string>} The style sheet's colour for each ink that has a meaning. */
const inks = { up: "up", down: "down", quiet: "muted", warning: "warn" };

export const unmarked = { priceLineVisible: false, lastValueVisible: false };

export function candleColours() {
  const up = colour("up");
  const down = colour("down");
  return { upColor: up, wickUpColor: up, downColor: down, wickDownColor: down, borderVisible: false };
}

/** An oscillator can be of any size. @param {number} value */
function oscillation(value) {
  if (Math.abs(value) >= 10_000) return compact(value);
  return Math.abs(value) >= 1 ? figure(value, 2) : figure(Number(value.toPrecision(3)), 0, 8);
}

/** @param {Study} study @param {number} time */
function rowAt({ times }, time) {
  const row = lastAtOrBefore(times.length, (at) => times[at], time);
  return times[row] === time ? row : -1;
}

/** @param {Study} study @param {PlotLook} look @param {number} row */
function valueAt({ columns, times }, { field = "", style, when, is }, row) {
  if (when && columns[when][row] !== is) return null;
  const value = columns[field]?.[style === "level" ? times.length - 1 : row] ?? null;
  if (style === "flags") return value ? 0 : null;
  return value;
}

export class StudyPlots {
  /** @type {Drawn[]} */
  #drawn = [];
  /** @type {Bar[]} */
  #bars = [];
  /** @type {Map<string, number>} Each pane's share of the height, by its study's label. The prices' is under "". */
  #stretches = new Map([["", priceStretch]]);
  #chart;
  #view;

  /** @param {IChartApi} chart @param {Viewport} view */
  constructor(chart, view) {
    this.#chart = chart;
    this.#view = view;
    chart.panes()[0].setStretchFactor(priceStretch);
  }

  get studies() {
    return this.#drawn.map(({ study }) => study);
  }

  /** New values for the same indicators keep their series, and so their panes. @param {Study[]} studies */
  set(studies) {
    const looks = (/** @type {Study[]} */ list) => JSON.stringify(list.map(({ look }) => look));
    if (looks(studies) !== looks(this.studies)) return this.rebuild(studies);
    for (const [at, drawn] of this.#drawn.entries()) drawn.study = studies[at];
    this.fill(this.#bars);
  }

  /** @param {Study[]} studies */
  rebuild(studies) {
    for (const [label, pane] of this.#panes()) this.#stretches.set(label, pane.getStretchFactor());
    for (const { series } of this.#drawn.flatMap(({ plots }) => plots)) this.#chart.removeSeries(series);
    let panes = 0;
    let overlays = 0;
    this.#drawn = studies.map((study) => {
      const looks = (study.look.plots ?? []).filter(({ style }) => style !== "markers");
      const pane = study.look.place === "pane" && looks.length ? ++panes : 0;
      let next = pane === 0 && looks.length ? overlays++ : 1;
      let ink = "";
      const plots = looks.map((look) => {
        if (look.ink !== "same") ink = colour(inks[look.ink ?? ""] ?? `study${next % studyColours}`);
        if (!look.ink) next += studyColours - 1;
        return { look, ink, series: this.#addSeries(look, pane, ink) };
      });
      if (pane > 0) plots[0].series.priceScale().applyOptions({ scaleMargins: paneMargins });
      const guide = { color: colour("line"), lineStyle: LineStyle.Dashed, axisLabelVisible: false };
      for (const price of study.look.guides ?? []) plots[0].series.createPriceLine({ ...guide, price });
      /** @type {Drawn} */
      const drawn = { study, pane, plots, rows: [] };
      if (study.look.bands) plots[0].series.attachPrimitive(new Layer(["bottom", (pen) => this.#shade(pen, drawn)]));
      return drawn;
    });
    for (const [label, pane] of this.#panes()) pane.setStretchFactor(this.#stretches.get(label) ?? 1);
    this.fill(this.#bars);
  }

  /** Plots these bars' values only: a time that the candles lack would shift every index. @param {Bar[]} bars */
  fill(bars) {
    this.#bars = bars;
    for (const drawn of this.#drawn) {
      drawn.rows = bars.map(({ time }) => rowAt(drawn.study, time));
      for (const plot of drawn.plots) this.#fillPlot(drawn, plot);
    }
  }

  /** Each study's values at a time, in the order that it declares them. @param {number} time @returns {Reading[]} */
  readings(time) {
    return this.#drawn.map(({ study, pane, plots }) => {
      const row = rowAt(study, time);
      const values = plots.flatMap(({ look, ink }) => {
        const value = valueAt(study, look, row);
        if (value === null) return [];
        const number = pane ? oscillation(value) : figure(value, this.#view.decimals);
        const text = [look.label, look.style !== "flags" && number].filter(Boolean).join(" ");
        return { ink, text, isLevel: look.style === "level" };
      });
      return { label: study.label, note: study.note, pane, values };
    });
  }

  #panes() {
    const labels = ["", ...this.#drawn.filter(({ pane }) => pane > 0).map(({ study }) => study.label)];
    return this.#chart.panes().map((pane, at) => /** @type {const} */ ([labels[at], pane]));
  }

  /** @param {PlotLook} look @param {number} pane @param {string} color @returns {Plot["series"]} */
  #addSeries({ style, when }, pane, color) {
    const priceFormat = { type: /** @type {const} */ ("custom"), formatter: oscillation, minMove: 1e-8 };
    const options = { ...unmarked, ...(pane > 0 && { priceFormat }) };
    if (style === "candles") return this.#chart.addSeries(CandlestickSeries, { ...options, ...candleColours() }, pane);
    if (style === "histogram") return this.#chart.addSeries(HistogramSeries, options, pane);
    const dotted = style === "dots" || style === "flags";
    return this.#chart.addSeries(
      LineSeries,
      {
        ...options,
        color,
        lineWidth: 1,
        lineType: style === "steps" && !when ? LineType.WithSteps : LineType.Simple,
        crosshairMarkerVisible: false,
        lineVisible: !dotted && style !== "level",
        pointMarkersVisible: dotted,
        pointMarkersRadius: 1.5,
      },
      pane,
    );
  }

  /** @param {Drawn} drawn @param {Plot} plot */
  #fillPlot({ study, rows }, { look, ink, series }) {
    const { style } = look;
    const up = `${colour("up")}80`;
    const down = `${colour("down")}80`;
    const points = rows.flatMap((row, at) => {
      const value = row < 0 || (style === "level" && row < study.times.length - 1) ? null : valueAt(study, look, row);
      return value === null ? [] : { time: stamp(this.#bars[at].time), value, row };
    });
    series.setData(
      points.map(({ time, value, row }) => {
        if (style === "candles") {
          const [open, high, low] = ["open", "high", "low"].map((price) => study.columns[price][row] ?? value);
          return { time, open, high, low, close: value };
        }
        if (style === "histogram") return { time, value, color: value < 0 ? down : up };
        // The library joins across a gap, in the colour of the point before.
        const beforeGap = style !== "dots" && style !== "flags" && valueAt(study, look, row + 1) === null;
        return { time, value, color: beforeGap ? "transparent" : ink };
      }),
    );
  }

  /** The levels that studies put on the prices, such as Fibonacci retracements. */
  levels() {
    return this.#drawn.flatMap(({ study, plots }) =>
      plots.flatMap(({ look, ink }) => {
        const price = look.style === "level" ? valueAt(study, look, 0) : null;
        return price === null ? [] : { price, text: look.label ?? "", ink };
      }),
    );
  }

  /** Shades each band in the colour of its higher edge. @param {CanvasRenderingContext2D} pen @param {Drawn} drawn */
  #shade(pen, { study, plots, rows }) {
    const view = this.#view;
    const first = Math.max(view.start, view.indexAtX(0) - 1);
    const last = Math.min(view.end - 1, view.indexAtX(view.width) + 1);
    for (const band of study.look.bands ?? []) {
      const edges = [band.first, band.second].flatMap((field) => plots.find(({ look }) => look.field === field) ?? []);
      const paths = edges.map(() => new Path2D());
      let before = [NaN];
      for (let index = first; index <= last; index++) {
        const heights = edges.map(({ look }) => {
          const value = valueAt(study, look, rows[index - view.start]);
          return value === null ? NaN : (plots[0].series.priceToCoordinate(value) ?? NaN);
        });
        const [x, a, b] = [view.x(index), ...heights];
        if (!Number.isNaN(x + a + b + before[0] + before[1] + before[2])) {
          const path = paths[a <= b ? 0 : 1];
          path.moveTo(before[0], before[1]);
          path.lineTo(x, a);
          path.lineTo(x, b);
          path.lineTo(before[0], before[2]);
        }
        before = [x, a, b];
      }
      for (const [at, { ink }] of edges.entries()) {
        pen.fillStyle = ink + bandOpacity;
        pen.fill(paths[at]);
      }
    }
  }
}
