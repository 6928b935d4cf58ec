// The portfolios' symbols with their quotes, or the feeds' if there is no portfolio.
/** @import { ReadQuote } from "./quotes.js" */
import { call, can, codeOf, explain } from "../core/client.js";
import { byID, el, empty, fill, menu, show, span } from "../core/dom.js";
import { poll, pricePauseMs } from "../core/poll.js";
import { quoteParts, readQuotes } from "./quotes.js";

const maxRows = 60;
const everySymbol = "*";

/** The demo market's fifty numbered stocks would bury everything else. @param {string} symbol */
const rank = (symbol) => (/^DEMO-\d/.test(symbol) ? 2 : symbol.startsWith("DEMO-") ? 1 : 0);

/** @param {(symbol: string) => void} pick */
export function startWatchlist(pick) {
  let chosen = "",
    problem = "";
  /** @type {string[] | undefined} */
  let feedSymbols;
  /** @type {{symbol: string, row: HTMLElement}[]} */
  let rows = [];
  /** @type {Map<string, ReadQuote>} */
  const quotes = new Map();
  /** @type {Map<string, string>} */
  const reasons = new Map();

  async function readFeedSymbols() {
    const { symbols } = await call("enum_symbols", {});
    symbols.sort((a, b) => rank(a) - rank(b));
    fill(byID("symbols"), ...symbols.map((symbol) => new Option(symbol)));
    return symbols;
  }

  async function readList() {
    feedSymbols ??= await readFeedSymbols();
    const { portfolios, current } = can("enum_portfolios")
      ? await call("enum_portfolios", {})
      : { portfolios: [], current: "" };
    /** @type {[string, string][]} */
    const lists = portfolios.map(({ portID, name }) => [portID, name || portID]);
    lists.push([everySymbol, "All symbols"]);
    const portID = lists.some(([id]) => id === chosen) ? chosen : current || lists[0][0];
    show(byID("lists"), [lists, portID], () => [
      Object.assign(menu("Watchlist", lists, portID, choose), { className: "quiet" }),
    ]);
    return portID === everySymbol
      ? feedSymbols
      : [...new Set((await call("get_portfolio_symbols", { portID, limit: 1000 })).symbols)];
  }

  /** @param {string} portID */
  function choose(portID) {
    chosen = portID;
    listing.now();
  }

  const listing = poll(
    async () => {
      try {
        const symbols = await readList();
        show(byID("quotes"), symbols, () => {
          rows = symbols
            .slice(0, maxRows)
            .map((symbol) => ({ symbol, row: el("button", { className: "quote", onclick: () => pick(symbol) }) }));
          pricing.now();
          return [
            ...rows.map(({ row }) => row),
            symbols.length === 0 && empty("No symbols", "Ask your agent to add some."),
            symbols.length > maxRows &&
              empty(`The first ${maxRows} of ${symbols.length}`, "Type any other into a chart."),
          ];
        });
      } catch (error) {
        if (rows.length === 0) show(byID("quotes"), explain(error), () => [empty("No watchlist", explain(error))]);
      }
      draw();
    },
    () => 1500,
  );

  const pricing = poll(
    async () => {
      if (rows.length === 0) return;
      try {
        const read = await readQuotes(rows.map(({ symbol }) => symbol));
        for (const quote of read.quotes) quotes.set(quote.symbol.toUpperCase(), quote);
        for (const { symbol, reason } of read.problems) reasons.set(symbol.toUpperCase(), reason);
        problem = "";
      } catch (error) {
        problem = codeOf(error) === "unknown_symbol" ? "No feed has it." : explain(error);
      }
      draw();
    },
    () => pricePauseMs(rows.map(({ symbol }) => quotes.get(symbol.toUpperCase())?.source ?? "unknown")),
  );

  function draw() {
    for (const { symbol, row } of rows) {
      const quote = quotes.get(symbol.toUpperCase());
      row.title = quote ? "" : (reasons.get(symbol.toUpperCase()) ?? problem);
      const { last, origin, change } = quote
        ? quoteParts(quote)
        : { last: span("muted", "–"), origin: span("origin", row.title ? "No price" : "…"), change: null };
      fill(row, el("b", {}, symbol), last, origin, change);
    }
  }
}
