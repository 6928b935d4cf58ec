// The portfolios' symbols with their quotes, or the feeds' if there is no portfolio.
/** @import { ReadQuote } from "./quotes.js" */
import { call, can, codeOf, explain, session } from "../core/client.js";
import { button, byID, el, empty, fill, menu, show, span } from "../core/dom.js";
import { readPages } from "../core/pages.js";
import { poll } from "../core/poll.js";
import { isLocal, pollPrices } from "./price-poll.js";
import { quoteParts, readQuotes } from "./quotes.js";
import { followSymbols } from "./symbols.js";

const pageRows = 100;
/** The most symbols that get_portfolio_symbols gives at once. */
const portfolioLimit = 1000;
const everySymbol = "*";

export class Watchlist {
  #lists = el("div");
  #filter = el("input", {
    type: "search",
    className: "quiet",
    placeholder: "Filter",
    ariaLabel: "Filter the watchlist",
  });
  #chosen = "";
  #limit = pageRows;
  #problem = "";
  /** @type {string[] | undefined} */
  #feedSymbols;
  /** @type {string[] | undefined} The chosen portfolio's, if one is chosen. */
  #portfolioSymbols;
  /** @type {Map<string, HTMLButtonElement>} */
  #rows = new Map();
  /** @type {Set<string>} Only the rows in view are priced. */
  #inView = new Set();
  /** @type {Map<string, ReadQuote | string>} By upper-case symbol: its quote, or why it has none. */
  #prices = new Map();
  #pick;
  #scrollTimer = 0;
  #observer = new IntersectionObserver((entries) => this.#onScroll(entries), { root: byID("quotes") });
  /** Reads the rows that cost nothing, and those that have not been read yet. */
  #pricing = pollPrices(
    () => this.#readPrices([...this.#inView].filter((symbol) => !this.#isOutside(symbol))),
    () => [],
  );
  #listing = poll(
    () => this.#readList(),
    () => 1500,
  );

  /** @param {(symbol: string) => void} pick */
  constructor(pick) {
    this.#pick = pick;
    fill(byID("lists"), this.#lists, this.#filter);
    this.#filter.oninput = () => this.#drawList();
    this.#filter.onkeydown = (event) => {
      const [first] = this.#rows.values();
      if (event.key === "Enter") first?.click();
      if (event.key === "ArrowDown") first?.focus();
    };
    byID("quotes").onkeydown = (event) => this.#onKey(event);
    // Apart, so that an outside service's slow pace does not hold back the rest.
    const outside = () => [...this.#inView].filter((symbol) => this.#isOutside(symbol));
    pollPrices(
      () => this.#readPrices(outside()),
      () => outside().map((symbol) => this.#sourceOf(symbol)),
    );
    followSymbols((symbols) => {
      this.#feedSymbols = symbols;
      this.#drawList();
      this.#readPrices(
        [...this.#inView].filter((symbol) => this.#isOutside(symbol) && this.#sourceOf(symbol) === "none"),
      );
    });
    session.addEventListener("tools", () => {
      if (!can("enum_portfolios")) this.#portfolioSymbols = undefined;
      if (!can("get_quote")) this.#prices.clear();
      this.#drawList();
      this.#listing.now();
    });
  }

  /** @param {string} symbol */
  #isOutside(symbol) {
    return this.#prices.has(symbol.toUpperCase()) && !isLocal(this.#sourceOf(symbol));
  }

  /** A symbol with no price may be an outside service's. @param {string} symbol */
  #sourceOf(symbol) {
    const price = this.#prices.get(symbol.toUpperCase());
    return typeof price === "object" ? price.source : "none";
  }

  async #readList() {
    if (byID("main").hidden && can("enum_portfolios")) return;
    try {
      const { portfolios, current } = await readPortfolios();
      /** @type {[string, string][]} */
      const lists = portfolios.map(({ portID, name }) => [portID, name || portID]);
      lists.push([everySymbol, "All symbols"]);
      const portID = lists.some(([id]) => id === this.#chosen) ? this.#chosen : current || lists[0][0];
      show(this.#lists, [lists, portID], () => [
        Object.assign(
          menu("Watchlist", lists, portID, (chosen) => this.#choose(chosen)),
          { className: "quiet" },
        ),
      ]);
      this.#portfolioSymbols = portID === everySymbol ? undefined : await readPortfolio(portID);
      this.#problem = "";
    } catch (error) {
      this.#problem = explain(error);
    }
    this.#drawList();
  }

  /** @param {string} portID */
  #choose(portID) {
    this.#chosen = portID;
    this.#limit = pageRows;
    this.#listing.now();
  }

  #drawList() {
    const all = this.#portfolioSymbols ?? this.#feedSymbols;
    const wanted = this.#filter.value.trim().toUpperCase();
    const matches = all?.filter((symbol) => symbol.toUpperCase().includes(wanted)) ?? [];
    const shown = matches.slice(0, this.#limit);
    const blank = shown.length === 0 && [can("get_quote"), all?.length, this.#problem];
    show(byID("quotes"), [shown, matches.length, blank], () => {
      this.#observer.disconnect();
      this.#inView.clear();
      this.#rows = new Map(shown.map((symbol, place) => [symbol, this.#row(symbol, place)]));
      this.#drawPrices(shown);
      if (!can("get_quote")) return [empty("No prices")];
      if (!all) return [this.#problem ? empty("No watchlist", this.#problem) : empty("", "Loading…")];
      if (all.length === 0) return [empty("No symbols", "Add some under Portfolios, or ask your agent to.")];
      if (shown.length === 0) return [empty("No match", "A chart takes any symbol that a feed has, listed or not.")];
      return [
        ...this.#rows.values(),
        matches.length > shown.length &&
          button(`${shown.length} of ${matches.length} · Show more`, "more quiet", () => this.#showMore()),
      ];
    });
  }

  #showMore() {
    const firstNew = this.#limit;
    this.#limit += pageRows;
    this.#drawList();
    [...this.#rows.values()][firstNew]?.focus();
  }

  /** The list is one stop for Tab: the row that last had the focus. @param {string} symbol @param {number} place */
  #row(symbol, place) {
    const row = el("button", { type: "button", className: "quote", name: symbol, tabIndex: place ? -1 : 0 });
    row.onclick = () => this.#pick(symbol);
    row.onfocus = () => this.#rows.forEach((other) => (other.tabIndex = other === row ? 0 : -1));
    this.#observer.observe(row);
    return row;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const rows = [...this.#rows.values()];
    const at = rows.findIndex((row) => row === event.target);
    /** @type {Record<string, number>} */
    const places = { ArrowUp: at - 1, ArrowDown: at + 1, PageUp: at - 10, PageDown: at + 10, Home: 0, End: Infinity };
    if (at < 0 || !(event.key in places)) return;
    event.preventDefault();
    rows[Math.min(Math.max(places[event.key], 0), rows.length - 1)].focus();
  }

  /** Prices the rows that have come into view, once the scrolling stops. @param {IntersectionObserverEntry[]} entries */
  #onScroll(entries) {
    for (const { target, isIntersecting } of entries) {
      const { name } = /** @type {HTMLButtonElement} */ (target);
      if (isIntersecting) this.#inView.add(name);
      else this.#inView.delete(name);
    }
    clearTimeout(this.#scrollTimer);
    this.#scrollTimer = window.setTimeout(this.#pricing.now, 200);
  }

  /** @param {string[]} symbols */
  async #readPrices(symbols) {
    if (symbols.length === 0 || !can("get_quote")) return;
    try {
      const { quotes, problems } = await readQuotes(symbols);
      for (const quote of quotes) this.#prices.set(quote.symbol.toUpperCase(), quote);
      const reasons = new Map(problems.map(({ symbol, reason }) => [symbol.toUpperCase(), reason]));
      for (const symbol of symbols) this.#fail(symbol, reasons.get(symbol.toUpperCase()) ?? "No feed has it.");
    } catch (error) {
      if (["unreachable", "gateway_unavailable"].includes(codeOf(error))) return; // it says nothing of the symbols
      const reason = codeOf(error) === "unknown_symbol" && symbols.length > 1 ? "No feed has it." : explain(error);
      for (const symbol of symbols) this.#fail(symbol, reason);
    }
    this.#drawPrices(symbols);
  }

  /** A price that was once read stays, and its age rises. @param {string} symbol @param {string} reason */
  #fail(symbol, reason) {
    if (this.#sourceOf(symbol) === "none") this.#prices.set(symbol.toUpperCase(), reason);
  }

  /** @param {string[]} symbols */
  #drawPrices(symbols) {
    for (const symbol of symbols) {
      const [row, price] = [this.#rows.get(symbol), this.#prices.get(symbol.toUpperCase())];
      if (!row) continue;
      row.title = typeof price === "string" ? price : "";
      const { last, origin, change } =
        typeof price === "object"
          ? quoteParts(price)
          : { last: span("muted", "–"), origin: span("origin", price ? "No price" : "…"), change: null };
      fill(row, el("b", {}, symbol), last, origin, change);
    }
  }
}

async function readPortfolios() {
  if (!can("enum_portfolios")) return { portfolios: [] };
  const { pages } = await readPages((cursor) => call("enum_portfolios", { cursor }));
  return { portfolios: pages.flatMap(({ portfolios }) => portfolios), current: pages[0].current };
}

/** @param {string} portID */
async function readPortfolio(portID) {
  const { pages } = await readPages((cursor) =>
    call("get_portfolio_symbols", { portID, limit: portfolioLimit, cursor }),
  );
  return [...new Set(pages.flatMap(({ symbols }) => symbols))].filter((symbol) => !/^\$CASH(:|$)/i.test(symbol));
}
