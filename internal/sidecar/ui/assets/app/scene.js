// Draws what render_chart's PNG shows, on the page's own chart.
/** @import { Scene } from "./types.js" */
import { Chart } from "../chart/chart.js";
import { toStudy } from "../chart/studies.js";
import { el, span } from "../core/dom.js";
import { colour } from "../core/theme.js";

export class SceneChart {
  #chart = new Chart();
  #scene;

  /** @param {Scene} scene */
  constructor(scene) {
    const { symbol, timeframe, source, studies = [], warnings = [], readings = [] } = scene;
    this.#scene = scene;
    const plot = el("div", { className: "plot" }, ...this.#chart.elements);
    plot.style.setProperty("--panes", String(studies.filter(({ look }) => look.place === "pane").length));
    this.element = el(
      "div",
      { className: "scene" },
      el(
        "div",
        { className: "scene-head" },
        el("h1", {}, `${symbol} ${timeframe}`),
        span("muted", `${scene.time.length} closed bars from ${source}`),
        ...warnings.map((warning) => span("warn", warning)),
      ),
      plot,
      readings.length > 0 && el("p", { className: "scene-head muted" }, ...readings.map((text) => span("", text))),
    );
  }

  /** Call it once the element is in the document, where the chart has a width to fit its bars to. */
  draw() {
    const { symbol, timeframe, decimals, time: times, open, high, low, close, volume } = this.#scene;
    const { studies = [], drawings = [] } = this.#scene;
    const chart = this.#chart;
    chart.reset(symbol, timeframe);
    chart.setBars(
      times.map((time, at) => ({
        time,
        open: open[at],
        high: high[at],
        low: low[at],
        close: close[at],
        volume: volume[at],
      })),
      decimals,
    );
    chart.setStudies(studies.map((study) => toStudy({ ...study, times })));
    chart.setOverlays(
      [],
      drawings.map((drawing, at) => ({ ...drawing, symbol, id: String(at) })),
    );
    this.#mark();
    document.addEventListener("theme", this.#mark);
    this.#resized.observe(this.element);
  }

  remove() {
    document.removeEventListener("theme", this.#mark);
    this.#resized.disconnect();
    this.#chart.remove();
  }

  #resized = new ResizeObserver(() => requestAnimationFrame(this.#showAll));

  #showAll = () => {
    const { time } = this.#scene;
    if (this.element.isConnected) this.#chart.showRange(time[0], time[time.length - 1]);
  };

  #mark = () =>
    this.#chart.setMarks(
      (this.#scene.marks ?? []).map(({ tone, ...mark }) => ({
        ...mark,
        colour: colour(tone),
        faint: mark.shape !== "under" && mark.shape !== "over",
      })),
    );
}
