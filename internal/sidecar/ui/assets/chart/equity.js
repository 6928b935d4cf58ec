// Lines of value over time, such as a strategy's equity against its benchmark.
/** @import { ISeriesApi } from "../vendor/lightweight-charts.js" */
import { LineSeries } from "../vendor/lightweight-charts.js";
import { el, fill, span } from "../core/dom.js";
import { figure } from "../core/format.js";
import { colour } from "../core/theme.js";
import { createZonedChart, relabel, stamp } from "./time-axis.js";

/** @typedef {{label: string, points: {time: number, value: number}[]}} Curve Times are Unix seconds. */

/** The style sheet's colour for each curve in turn. */
const inks = ["accent", "muted", "study0", "study2", "study3", "study4"];
const daySeconds = 86400;

/** The library needs rising times, each once. The last point of a time is kept. @param {Curve["points"]} points */
const inOrder = (points) =>
  [...new Map(points.map(({ time, value }) => [Math.floor(time), value]))]
    .sort(([a], [b]) => a - b)
    .map(([time, value]) => ({ time: stamp(time), value }));

export class EquityChart {
  #canvas = el("div", { className: "curves", role: "img" });
  #legend = el("p", { className: "key" });
  element = el("div", { className: "equity-chart" }, this.#legend, this.#canvas);
  #chart = createZonedChart(this.#canvas);
  /** @type {Curve[]} */
  #curves = [];
  /** @type {{label: string, series: ISeriesApi<"Line">, last?: number}[]} */
  #lines = [];
  #resized = new ResizeObserver(() => requestAnimationFrame(() => this.#lines.length && this.#fit()));

  constructor() {
    this.#chart.applyOptions({
      // The wheel and a vertical swipe are left to scroll the report around the chart.
      handleScroll: { vertTouchDrag: false, mouseWheel: false },
      handleScale: { mouseWheel: false },
      rightPriceScale: { entireTextOnly: true },
      timeScale: { minBarSpacing: 0.001, fixLeftEdge: true, fixRightEdge: true, lockVisibleTimeRangeOnResize: true },
    });
    this.#chart.subscribeCrosshairMove(({ time, seriesData }) =>
      this.#showLegend(time === undefined ? undefined : seriesData),
    );
    this.#resized.observe(this.#canvas);
    document.addEventListener("theme", this.#applyTheme);
    document.addEventListener("timezone", this.#applyZone);
    this.#applyTheme();
  }

  remove() {
    document.removeEventListener("theme", this.#applyTheme);
    document.removeEventListener("timezone", this.#applyZone);
    this.#resized.disconnect();
    this.#lines = [];
    this.#chart.remove();
    this.element.remove();
  }

  /** The first curve is the subject, and the others are drawn behind it. @param {Curve[]} curves */
  set(curves) {
    for (const { series } of this.#lines) this.#chart.removeSeries(series);
    const points = curves.flatMap((curve) => curve.points);
    this.#chart.applyOptions({ timeScale: { timeVisible: points.some(({ time }) => time % daySeconds !== 0) } });
    this.#curves = curves;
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
    const values = points.map(({ value }) => value);
    const spread =
      values.reduce((a, b) => Math.max(a, b), -Infinity) - values.reduce((a, b) => Math.min(a, b), Infinity);
    this.#chart.applyOptions({
      localization: {
        priceFormatter: (/** @type {number} */ value) => figure(value, spread > 100 ? 0 : 2),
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

  #applyZone = () => {
    this.set(this.#curves);
    relabel(this.#chart);
  };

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
