// The stored portfolios and watchlists, beside the chosen account.
/** @import { Portfolio, PortfolioItem, PortfolioRows } from "./types.js" */
import { current } from "../account/current.js";
import { call, can } from "../core/client.js";
import { toastFailure } from "../core/dialog.js";
import { button, el, empty, fill, span, table } from "../core/dom.js";
import { figure, quantity, sameSymbol } from "../core/format.js";
import { readPages } from "../core/pages.js";
import { live, onAccountChange, permitted } from "./live.js";
import { box, cardTable, panel, readOnlyNote, rowButton, scrolling, statusBadge, viewHead } from "./parts.js";
import * as forms from "./portfolio-forms.js";
import { valuationOf } from "./valuation.js";

/** A change to a portfolio causes no event. */
const pollMs = 3000;
const mostRows = 1000;

const canChange = () => can("add_symbols_to_portfolio");

/** @param {string} portID Empty for the account. @param {boolean} chosen @param {string} name @param {string} detail */
const choice = (portID, chosen, name, detail) =>
  el(
    "a",
    { href: portID ? `#portfolios/${portID}` : "#portfolios", ariaCurrent: chosen ? "true" : null },
    el("b", {}, name),
    span("muted", detail),
  );

/** @param {Portfolio} portfolio */
const contents = ({ kind, rows }) =>
  `${kind === "watchlist" ? "Watchlist" : "Portfolio"} · ${rows} ${rows === 1 ? "row" : "rows"}`;

/** @param {PortfolioRows} portfolio @param {PortfolioItem[]} items */
const holdingTable = (portfolio, items) =>
  cardTable(
    [
      ["Symbol", "", (item) => item.sym],
      ["Quantity", "number", (item) => quantity(item.qty)],
      ["Price paid", "number", (item) => figure(item.paid, 2, 8)],
      ["Commission", "number", (item) => figure(item.comm, 2, 8)],
      ["Bought", "", (item) => item.purchaseDate?.slice(0, 10) ?? "–"],
      ["Note", "prose", (item) => item.note],
      [
        "",
        "row-actions",
        (item) =>
          canChange() &&
          span(
            "",
            rowButton("Edit", item.sym, () => forms.askHolding(portfolio, item)),
            rowButton("Remove", item.sym, () => forms.askRemove(portfolio, item)),
          ),
      ],
    ],
    items,
  );

/** @param {PortfolioRows} portfolio @param {string[]} symbols */
const symbolTable = (portfolio, symbols) =>
  table(
    [
      ["Symbol", "", (symbol) => symbol],
      ["", "row-actions", (sym) => canChange() && rowButton("Remove", sym, () => forms.askRemove(portfolio, { sym }))],
    ],
    symbols,
  );

/** @param {PortfolioRows} portfolio @param {boolean} isCurrent */
function storedRows(portfolio, isCurrent) {
  const { portID, name, items = [], symbols = [] } = portfolio;
  const isWatchlist = portfolio.kind === "watchlist";
  const controls = [
    !isCurrent && button("Make current", "select", () => forms.select(portfolio).catch(toastFailure)),
    button("Rename", "rename", () => forms.askRename(portfolio)),
    button("Delete", "delete", () => forms.askDelete(portfolio)),
    button("Add symbols", "add-symbols", () => forms.askSymbols(portfolio)),
    !isWatchlist && button("Add holding", "add-holding", () => forms.askHolding(portfolio)),
  ];
  const list = isWatchlist ? symbolTable(portfolio, symbols) : holdingTable(portfolio, items);
  return [
    viewHead(
      span("", name || portID, " ", isCurrent && statusBadge("Current", "muted")),
      canChange() && box("view-controls", ...controls),
    ),
    panel(
      isWatchlist ? "Symbols" : "Rows",
      portfolio.rows > 0 ? scrolling(list) : empty("Nothing here yet", "Changing a portfolio trades nothing."),
    ),
  ];
}

/** @param {HTMLElement} container @param {AbortSignal} signal @param {string} portID Empty for the account. */
export function showPortfolios(container, signal, portID) {
  const analysis = box("view-stack");
  /** @type {ReturnType<typeof valuationOf> | undefined} */
  let valuation;
  let valued = "";

  /** A valuation costs a feed's requests, so it is made again only when the rows change. @param {PortfolioRows} rows */
  function value({ items = [] }) {
    const rows = JSON.stringify(items);
    analysis.hidden = items.length === 0;
    if (rows === valued || analysis.hidden) return;
    valued = rows;
    if (valuation) return valuation.refresh();
    valuation = valuationOf(portID, signal);
    fill(analysis, valuation.element);
  }

  const choices = live(signal, {
    subject: "The portfolios",
    everyMs: pollMs,
    async read() {
      const { pages } = can("enum_portfolios")
        ? await readPages((cursor) => call("enum_portfolios", { cursor }))
        : { pages: [] };
      return { portfolios: pages.flatMap((page) => page.portfolios), account: current.account };
    },
    draw: ({ portfolios, account }) => [
      el(
        "nav",
        { className: "portfolio-choices", ariaLabel: "Portfolios" },
        choice("", !portID, "The account", account?.accountKey ?? "Not read"),
        ...portfolios.map((one) =>
          choice(one.portID, sameSymbol(one.portID, portID), one.name || one.portID, contents(one)),
        ),
        !can("enum_portfolios") && span("muted", "Stored portfolios need a key with PortfoliosRead"),
      ),
    ],
  });
  onAccountChange(choices.refresh, signal);
  forms.portfolioEdits.addEventListener("change", choices.refresh, { signal });

  function storedPortfolio() {
    const stored = live(signal, {
      subject: "The portfolio",
      everyMs: pollMs,
      async read() {
        const [rows, list] = await Promise.all([
          call("get_portfolio_symbols", { portID, detailed: true, limit: mostRows }),
          call("enum_portfolios", {}),
        ]);
        return { rows, isCurrent: list.current === rows.portID };
      },
      draw({ rows, isCurrent }) {
        value(rows);
        return storedRows(rows, isCurrent);
      },
    });
    forms.portfolioEdits.addEventListener("change", stored.refresh, { signal });
    return box("view-stack", stored.element, analysis);
  }

  const controls = permitted(signal, () => [
    canChange() ? button("New portfolio", "new-portfolio primary", forms.askNew) : readOnlyNote("PortfoliosWrite"),
  ]);
  fill(
    container,
    viewHead("Portfolios", controls),
    choices.element,
    portID ? storedPortfolio() : valuationOf("", signal).element,
  );
}
