// Lines of value over time, such as a strategy's equity against its benchmark.
/** @import { ISeriesApi, UTCTimestamp } from "../vendor/lightweight-charts.js" */
import { LineSeries, createChart } from "../vendor/lightweight-charts.js";
import { el, fill, span } from "../core/dom.js";
import { figure, moment } from "../core/format.js";
import { colour } from "../core/theme.js";

/** @typedef {{label: string, points: {time: number, value: number}[]}} Curve Times are Unix seconds. */

/** The style sheet's colour for each curve in turn. */
const inks = ["accent", "muted", "study0", "study2", "study3", "study4"];
const daySeconds = 86400;

/** @param {number} time */
const isoOf = (time) => new Date(time * 1000).toISOString();

/** The library needs rising times, each once. The last point of a time is kept. @param {Curve["points"]} points */
const inOrder = (points) =>
  [...new Map(points.map(({ time, value }) => [Math.floor(time), value]))]
    .sort(([a], [b]) => a - b)
    .map(([time, value]) => ({ time: /** @type {UTCTimestamp} */ (time), value }));

export class EquityChart {
  #canvas = el("div", { className: "curves", role: "img" });
  #legend = el("p", { className: "key" });
  element = el("div", { className: "equity-chart" }, this.#legend, this.#canvas);
  #chart = createChart(this.#canvas, {
    autoSize: true,
    layout: { attributionLogo: false, fontSize: 11, fontFamily: getComputedStyle(document.body).fontFamily },
    // The wheel and a vertical swipe are left to scroll the report around the chart.
    handleScroll: { vertTouchDrag: false, mouseWheel: false },
    handleScale: { mouseWheel: false },
    rightPriceScale: { entireTextOnly: true },
    timeScale: { minBarSpacing: 0.001, fixLeftEdge: true, fixRightEdge: true, lockVisibleTimeRangeOnResize: true },
  });
  /** @type {{label: string, series: ISeriesApi<"Line">, last?: number}[]} */
  #lines = [];
  #resized = new ResizeObserver(() => requestAnimationFrame(() => this.#lines.length && this.#fit()));

  constructor() {
    this.#chart.subscribeCrosshairMove(({ time, seriesData }) =>
      this.#showLegend(time === undefined ? undefined : seriesData),
    );
    this.#resized.observe(this.#canvas);
    document.addEventListener("theme", this.#applyTheme);
    this.#applyTheme();
  }

  remove() {
    document.removeEventListener("theme", this.#applyTheme);
    this.#resized.disconnect();
    this.#lines = [];
    this.#chart.remove();
    this.element.remove();
  }

  /** The first curve is the subject, and the others are drawn behind it. @param {Curve[]} curves */
  set(curves) {
    for (const { series } of this.#lines) this.#chart.removeSeries(series);
    this.#lines = curves.map(({ label, points }, at) => {
      const series = this.#chart.addSeries(LineSeries, {
        lineWidth: at === 0 ? 2 : 1,
        priceLineVisible: false,
        lastValueVisible: false,
      });
      const ordered = inOrder(points);
      series.setData(ordered);
      series.setSeriesOrder(0);
      return { label, series, last: ordered.at(-1)?.value };
    });
    const points = curves.flatMap((curve) => curve.points);
    const daily = points.every(({ time }) => time % daySeconds === 0);
    const values = points.map(({ value }) => value);
    const spread =
      values.reduce((a, b) => Math.max(a, b), -Infinity) - values.reduce((a, b) => Math.min(a, b), Infinity);
    this.#chart.applyOptions({
      timeScale: { timeVisible: !daily },
      localization: {
        locale: "en-GB",
        priceFormatter: (/** @type {number} */ value) => figure(value, spread > 100 ? 0 : 2),
        timeFormatter: (/** @type {number} */ time) => (daily ? isoOf(time).slice(0, 10) : moment(isoOf(time))),
      },
    });
    this.#canvas.ariaLabel = this.#lines.map(({ label, last }) => `${label} ends at ${figure(last, 2)}`).join("; ");
    this.#applyTheme();
    this.#fit();
  }

  #fit() {
    this.#chart.timeScale().fitContent();
  }

  /** @param {Map<unknown, object>} [pointed] Each series' point under the crosshair. */
  #showLegend(pointed) {
    fill(
      this.#legend,
      ...this.#lines.map(({ label, series, last }) => {
        const point = pointed?.get(series);
        const value = point && "value" in point ? Number(point.value) : undefined;
        const swatch = span("swatch");
        swatch.style.background = series.options().color;
        return span("", swatch, span("muted", label), ` ${figure(pointed ? value : last, 2)}`);
      }),
    );
  }

  #applyTheme = () => {
    const line = colour("line");
    const hair = { color: colour("muted"), labelBackgroundColor: line };
    this.#chart.applyOptions({
      layout: { background: { color: colour("card") }, textColor: colour("muted") },
      grid: { vertLines: { visible: false }, horzLines: { color: colour("grid") } },
      crosshair: { vertLine: hair, horzLine: hair },
      rightPriceScale: { borderColor: line },
      timeScale: { borderColor: line },
    });
    for (const [at, { series }] of this.#lines.entries())
      series.applyOptions({ color: colour(inks[at % inks.length]) });
    this.#showLegend();
  };
}
