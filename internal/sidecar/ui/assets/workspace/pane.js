// One pane of the grid: its place in the layout, its price, and what it says when there is no chart.
/** @import { Book } from "../account/types.js" */
/** @import { Layout, Pane } from "./types.js" */
/** @import { SharedWorkspace } from "./workspace.js" */
import { Chart } from "../chart/chart.js";
import { codeOf, explain, suggestionsOf } from "../core/client.js";
import { toast, toastFailure } from "../core/dialog.js";
import { banner, button, el, empty, fill, show, span } from "../core/dom.js";
import { accountLevels } from "../trade/levels.js";
import { openPriceMenu, openToolMenu } from "./chart-menus.js";
import { drawingStore, drawingsOf } from "./drawing-store.js";
import { insertPane, linkedSymbol, retarget } from "./layout.js";
import { PaneBar } from "./pane-bar.js";
import { PaneData, lastingFailures } from "./pane-data.js";
import { quoteParts } from "./quotes.js";
import { askStudies } from "./study-form.js";

/** @type {{id?: string} | undefined} The pane that the person last chose, until the layout has caught up. */
let chosen;

export class PaneView {
  element = el("article", { className: "pane card" });
  #notice = el("div");
  #cover = el("div", { className: "cover" });
  #workspace;
  #pane;
  #bar;
  /** @type {Chart} */
  #chart;
  /** @type {PaneData} */
  #data;
  /** A price's age goes on rising while reads hang. */
  #clock = window.setInterval(() => this.#showPrice(), 1000);

  /** @param {SharedWorkspace} workspace @param {Pane} pane */
  constructor(workspace, pane) {
    this.#workspace = workspace;
    this.#pane = pane;
    this.#chart = new Chart({
      wantOlder: () => this.#data.readOlder(),
      openMenu: (anchor, place) => {
        const last = this.#data.quote?.last ?? this.#data.series.bars.at(-1)?.close;
        openPriceMenu(this.#chart, { symbol: this.#pane.symbol, last }, anchor, place);
      },
      drawings: drawingStore(workspace),
      editStudy: (place) => this.#askStudies(Object.keys(this.#pane.indicators ?? {})[place]),
      keys: "W watchlist",
    });
    this.#data = new PaneData(this.#chart, () => this.#showState());
    this.#bar = new PaneBar(pane, {
      setSymbol: (symbol) => this.#setSymbol(symbol),
      setTimeframe: (timeframe) => this.#setTimeframe(timeframe),
      setLink: (link) => this.#setLink(link),
      askStudies: () => this.#askStudies(),
      chooseTool: (opener) => openToolMenu(this.#chart, opener),
      close: () => this.#close(),
    });
    for (const type of ["pointerdown", "focusin"])
      this.element.addEventListener(type, ({ target }) => target !== this.#bar.closer && this.#activate(), true);
    const plot = el("div", { className: "plot" }, ...this.#chart.elements, this.#cover);
    // Tabbing to the watchlist would pass through the later charts, and make each active in turn.
    plot.onkeydown = ({ key, ctrlKey, metaKey }) => {
      const quote = document.querySelector("#quotes button");
      if (key.toLowerCase() === "w" && !ctrlKey && !metaKey && quote instanceof HTMLElement) quote.focus();
    };
    fill(this.element, this.#bar.element, this.#notice, plot);
  }

  remove() {
    clearInterval(this.#clock);
    this.#data.stop();
    this.element.remove();
    this.#chart.remove();
  }

  repaint() {
    this.#data.refresh();
  }

  /** @param {Pane} pane @param {Book | undefined} book */
  update(pane, book) {
    const { layout } = this.#workspace;
    const { symbol, timeframe, link } = pane;
    this.#pane = pane;
    this.#data.follow(pane);
    this.element.ariaLabel = `${symbol} ${timeframe}`;
    this.element.classList.toggle("active", (chosen?.id ?? layout?.activePane) === pane.id);
    this.element.style.setProperty("--link", link ? `var(--link-${link.toLowerCase()})` : null);
    this.#chart.setOverlays(accountLevels(book, symbol), drawingsOf(this.#workspace, symbol));
    this.#bar.update(pane, (layout?.panes.length ?? 0) > 1);
    this.#showState();
  }

  /** Edits take turns, so a symbol that is picked straight after this goes to this pane. */
  async #activate() {
    const { id } = this.#pane;
    if ((chosen?.id ?? this.#workspace.layout?.activePane) === id) return;
    const choice = { id };
    chosen = choice;
    for (const pane of this.element.parentElement?.children ?? [])
      pane.classList.toggle("active", pane === this.element);
    await this.#workspace.edit((layout) => layout.panes.some((pane) => pane.id === id) && (layout.activePane = id));
    if (chosen === choice) chosen = undefined;
  }

  /** @param {(pane: Pane, layout: Layout) => unknown} change */
  #apply(change) {
    return this.#workspace.apply((layout) => {
      const pane = layout.panes.find(({ id }) => id === this.#pane.id);
      if (pane) change(pane, layout);
    });
  }

  /** @param {string} symbol */
  #setSymbol(symbol) {
    return this.#workspace.edit((layout) => retarget(layout, this.#pane.id, symbol));
  }

  /** @param {string} timeframe */
  #setTimeframe(timeframe) {
    return this.#apply((pane) => (pane.timeframe = timeframe)).catch(toastFailure);
  }

  /** @param {string} link */
  #setLink(link) {
    return this.#apply((pane, layout) =>
      Object.assign(pane, { link, symbol: linkedSymbol(layout, { ...pane, link }) }),
    ).catch(toastFailure);
  }

  /** @param {string} [name] The one to edit. */
  #askStudies(name) {
    askStudies(
      () => this.#pane,
      (change) => this.#apply((pane) => change((pane.indicators ??= {}))),
      name,
    ).catch(toastFailure);
  }

  async #close() {
    const workspace = this.#workspace;
    const pane = this.#pane;
    const grid = this.element.parentElement;
    const place = workspace.layout?.panes.findIndex(({ id }) => id === pane.id) ?? 0;
    await workspace.edit((layout) => {
      if (layout.panes.length > 1) layout.panes = layout.panes.filter(({ id }) => id !== pane.id);
    });
    if (this.element.isConnected) return;
    const focusActive = () =>
      /** @type {HTMLElement | null | undefined} */ (grid?.querySelector(".active .canvas"))?.focus({
        preventScroll: true,
      });
    if (document.activeElement === document.body) focusActive();
    async function reopen() {
      await workspace.edit((layout) => insertPane(layout, place, pane));
      focusActive();
    }
    toast(`Closed ${pane.symbol} ${pane.timeframe}.`, false, { label: "Undo", run: reopen });
  }

  #showPrice() {
    const { series, quote } = this.#data;
    const parts = quote && quoteParts(quote);
    const barsOrigin =
      series.source && series.source !== quote?.source && span("origin warn", `bars: ${series.source}`);
    fill(this.#bar.price, parts?.last, parts?.change, parts?.origin, barsOrigin);
  }

  #showState() {
    const { failure, series } = this.#data;
    const { bars, edition, timeframe } = series;
    const code = codeOf(failure);
    const problem = failure ? explain(failure) : "";
    const suggestions = suggestionsOf(failure);
    this.#showPrice();
    show(this.#notice, bars.length > 0 && problem, () => [
      bars.length > 0 && problem && banner("", "Not updating", problem),
    ]);
    this.#cover.hidden = bars.length > 0;
    /** The button goes away with the cover. @param {string} label @param {string} className @param {() => unknown} run */
    const remedy = (label, className, run) =>
      button(label, className, () => {
        this.#chart.focus();
        run();
      });
    show(this.#cover, [problem, edition > 0, timeframe], () => {
      if (!problem) return [edition ? empty("No bars", "The feed has none at this timeframe.") : empty("", "Loading…")];
      const detail = suggestions.length ? `No feed has ${series.symbol}. Did you mean one of these?` : problem;
      return [
        empty(lastingFailures[code] ?? "No prices", detail),
        el(
          "div",
          { className: "chips" },
          ...suggestions.map((symbol) => remedy(symbol, "suggestion", () => this.#setSymbol(symbol))),
          code === "unsupported" &&
            timeframe !== "1D" &&
            remedy("Show daily bars", "daily", () => this.#setTimeframe("1D")),
          code !== "unsupported" && remedy("Try again", "retry quiet", () => this.repaint()),
        ),
      ];
    });
  }
}
