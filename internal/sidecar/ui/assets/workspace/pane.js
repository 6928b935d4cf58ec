// One pane of the grid: its controls, its price, and what it says when there is no chart.
/** @import { Book } from "../account/types.js" */
/** @import { Pane } from "./types.js" */
/** @import { ReadQuote } from "./quotes.js" */
/** @import { SharedWorkspace } from "./workspace.js" */
import { BarSeries } from "../chart/bars.js";
import { Chart } from "../chart/chart.js";
import { can, codeOf, explain } from "../core/client.js";
import { toastFailure } from "../core/dialog.js";
import { banner, button, el, empty, fill, menu, show, span } from "../core/dom.js";
import { accountLevels } from "../trade/levels.js";
import { poll, pricePauseMs } from "../core/poll.js";
import { decimalsFor, quoteParts, readQuotes } from "./quotes.js";
import { computeStudy } from "../chart/compute.js";
import { askStudies } from "./study-form.js";
import { retarget } from "./workspace.js";

const timeframes = ["1m", "5m", "15m", "30m", "1h", "4h", "1D", "1W", "1M"];
const linkColours = ["Blue", "Green", "Red", "Cyan", "Magenta", "Yellow", "Orange", "Purple", "Chocolate"];

/** @type {Record<string, string>} Failures that asking again soon will not cure. */
const lastingFailures = {
  unknown_symbol: "Unknown symbol",
  unsupported: "No bars at this timeframe",
  bad_data: "The data cannot be read",
  invalid_argument: "This chart cannot be shown",
  insufficient_bars: "Too few bars",
};

export class PaneView {
  element = el("article", { className: "pane card" });
  #symbol = el("input", {
    className: "symbol quiet",
    ariaLabel: "Symbol",
    autocomplete: "off",
    spellcheck: false,
    maxLength: 128,
  });
  #controls = el("div", { className: "controls" });
  #price = el("div", { className: "price" });
  #closer = el("div");
  #notice = el("div");
  #cover = el("div", { className: "cover" });
  #chart = new Chart();
  #series = new BarSeries("", "");
  /** @type {ReadQuote | undefined} */
  #quote;
  /** @type {unknown} */
  #failure;
  /** What the studies on the chart were computed from. */
  #computed = "";
  #workspace;
  #pane;
  #reading = poll(
    () => this.#read(),
    () => (codeOf(this.#failure) in lastingFailures ? 15_000 : pricePauseMs([this.#series.source || "demo"])),
  );

  /** @param {SharedWorkspace} workspace @param {Pane} pane */
  constructor(workspace, pane) {
    this.#workspace = workspace;
    this.#pane = pane;
    this.#symbol.setAttribute("list", "symbols");
    this.#symbol.onfocus = () => this.#symbol.select();
    this.#symbol.onchange = () => {
      const symbol = this.#symbol.value.trim().toUpperCase();
      this.#symbol.blur();
      workspace.edit((layout) => symbol && retarget(layout, pane.id, symbol));
    };
    this.element.onclick = ({ target }) => {
      if (workspace.layout?.activePane === pane.id || this.#closer.contains(/** @type {Node} */ (target))) return;
      workspace.edit((layout) => layout.panes.some(({ id }) => id === pane.id) && (layout.activePane = pane.id));
    };
    fill(
      this.element,
      el("div", { className: "bar" }, this.#symbol, this.#controls, this.#price, this.#closer),
      this.#notice,
      el("div", { className: "plot" }, ...this.#chart.elements, this.#cover),
    );
  }

  remove() {
    this.#reading.stop();
    this.element.remove();
    this.#chart.remove();
  }

  repaint() {
    this.#series.outdated = true;
    this.#reading.now();
  }

  /** @param {Pane} pane @param {Book | undefined} book */
  update(pane, book) {
    const { symbol, timeframe, indicators } = pane;
    const restudy = JSON.stringify(indicators) !== JSON.stringify(this.#pane.indicators);
    const moved = symbol !== this.#series.symbol || timeframe !== this.#series.timeframe;
    this.#pane = pane;
    if (moved) {
      this.#series = new BarSeries(symbol, timeframe);
      this.#quote = this.#failure = undefined;
      this.#computed = "";
      this.#chart.reset(symbol, timeframe);
    }
    if (moved || restudy) this.#reading.now();
    if (moved || document.activeElement !== this.#symbol) this.#symbol.value = symbol;
    this.element.classList.toggle("active", this.#workspace.layout?.activePane === pane.id);
    this.#chart.setOverlays(accountLevels(book, symbol), this.#workspace.drawingsOf(symbol));
    this.#showControls();
    this.#showState();
  }

  /** @param {(pane: Pane) => unknown} change */
  #edit(change) {
    return this.#workspace.edit(({ panes }) => panes.filter(({ id }) => id === this.#pane.id).forEach(change));
  }

  #showControls() {
    const { timeframe, link = "" } = this.#pane;
    this.element.style.setProperty("--link", link ? `var(--link-${link.toLowerCase()})` : null);
    show(this.#controls, [timeframe, link], () => [
      can("set_layout")
        ? Object.assign(
            menu("Link colour", [["", "No link"], ...linkColours.map(same)], link, (chosen) => this.#link(chosen)),
            { className: "link quiet" },
          )
        : link && el("span", { className: "link", title: `Linked: ${link}` }),
      Object.assign(
        menu("Timeframe", [...new Set([...timeframes, timeframe])].map(same), timeframe, (chosen) =>
          this.#setTimeframe(chosen),
        ),
        { className: "timeframe quiet" },
      ),
      Object.assign(
        button("ƒx", "studies quiet", () => this.#askStudies()),
        { title: "Indicators", ariaLabel: "Indicators" },
      ),
    ]);
    const closable = can("set_layout") && (this.#workspace.layout?.panes.length ?? 0) > 1;
    show(this.#closer, closable, () => [
      closable &&
        Object.assign(
          button("×", "close quiet", () => this.#close()),
          { title: "Close this chart", ariaLabel: "Close this chart" },
        ),
    ]);
  }

  /** @param {string} timeframe */
  async #setTimeframe(timeframe) {
    await this.#edit((pane) => (pane.timeframe = timeframe));
    this.#revertMenus();
  }

  /** A pane that joins a colour takes the colour's symbol. @param {string} link */
  async #link(link) {
    await this.#edit((pane) =>
      Object.assign(pane, { link, symbol: this.#workspace.state?.links[link] || pane.symbol }),
    );
    this.#revertMenus();
  }

  /** A menu must not go on showing a choice that was refused. */
  #revertMenus() {
    for (const option of this.#controls.querySelectorAll("option"))
      option.selected = [this.#pane.timeframe, this.#pane.link ?? ""].includes(option.value);
  }

  #askStudies() {
    askStudies(
      () => this.#pane.indicators ?? {},
      (change) => this.#edit((pane) => change((pane.indicators ??= {}))),
    ).catch(toastFailure);
  }

  #close() {
    this.#workspace.edit((layout) => {
      layout.panes = layout.panes.filter(({ id }) => id !== this.#pane.id);
      if (layout.activePane === this.#pane.id) delete layout.activePane;
    });
  }

  async #read() {
    const series = this.#series;
    const [bars, quotes] = await Promise.allSettled([series.update(), readQuotes([series.symbol])]);
    if (series !== this.#series || !this.element.isConnected) return;
    if (quotes.status === "fulfilled") this.#quote = quotes.value.quotes[0];
    this.#failure = bars.status === "rejected" ? bars.reason : undefined;
    this.#chart.setBars(series.bars, decimalsFor(series.symbol, ...series.bars.slice(-20).map(({ close }) => close)));
    this.#showState();
    if (!this.#failure && series.bars.length) await this.#compute(series);
  }

  /** @param {BarSeries} series */
  async #compute(series) {
    const specs = Object.entries(this.#pane.indicators ?? {});
    const basis = JSON.stringify([series.edition, specs]);
    if (basis === this.#computed) return;
    const studies = await Promise.all(
      specs.map(([name, spec]) => computeStudy(series.symbol, series.timeframe, series.bars.length, name, spec)),
    );
    if (series !== this.#series || !this.element.isConnected) return;
    if (studies.every(({ failure }) => !failure || codeOf(failure) in lastingFailures)) this.#computed = basis;
    this.#chart.setStudies(studies);
  }

  #showState() {
    const { bars, source, edition, timeframe } = this.#series;
    const parts = this.#quote && quoteParts(this.#quote);
    const barsOrigin = source && source !== this.#quote?.source && span("origin warn", `bars: ${source}`);
    fill(this.#price, parts?.last, parts?.change, parts?.origin, barsOrigin);

    const code = codeOf(this.#failure),
      problem = this.#failure ? explain(this.#failure) : "";
    show(this.#notice, bars.length > 0 && problem, () => [
      bars.length > 0 && problem && banner("", "Not updating", problem),
    ]);
    this.#cover.hidden = bars.length > 0;
    show(this.#cover, [problem, edition > 0, timeframe], () => [
      problem
        ? empty(lastingFailures[code] ?? "No prices", problem)
        : edition
          ? empty("No bars", "The feed has none at this timeframe.")
          : empty("", "Loading…"),
      code === "unsupported" &&
        timeframe !== "1D" &&
        button("Show daily bars", "daily", () => this.#setTimeframe("1D")),
    ]);
  }
}

/** @param {string} value @returns {[string, string]} */
const same = (value) => [value, value];
