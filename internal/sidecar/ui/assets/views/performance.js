// The review of the chosen account's trades.
/** @import { Review, ReviewQuery } from "./types.js" */
import { current } from "../account/current.js";
import { gain, percent, summaryFigures, tradeTable } from "../backtest/figures.js";
import { EquityChart } from "../chart/equity.js";
import { call } from "../core/client.js";
import { toastFailure } from "../core/dialog.js";
import { banner, button, empty, field, fill, menu, span, table } from "../core/dom.js";
import { figure } from "../core/format.js";
import { downloadCSV } from "./csv.js";
import { isOfChosenAccount, live, onAccountChange } from "./live.js";
import * as parts from "./parts.js";

const { box, note, panel, textInput, textOf } = parts;

/** Each listed trade costs a read of its bars, for its worst and best prices. */
const tradesAtOnce = 100;
/** The most that get_performance gives. */
const [mostTrades, mostPoints] = [100_000, 10_000];

/** @type {[value: string, text: string][]} */
const groupings = [
  ["", "Nothing"],
  ["symbol", "Symbol"],
  ["tag", "Tag"],
  ["weekday", "Weekday of entry"],
  ["month", "Month of exit"],
  ["key", "Key"],
];

/** @param {NonNullable<Review["groups"]>} groups */
const groupTable = (groups) =>
  table(
    [
      ["Group", "", ({ group }) => group || span("muted", "None")],
      ["Net P&L", "number", ({ netPnl }) => gain(netPnl)],
      ["Trades", "number", ({ trades }) => figure(trades, 0)],
      ["Win rate", "number", ({ winRatePct }) => percent(winRatePct)],
      ["Profit factor", "number", ({ profitFactor }) => figure(profitFactor, 2)],
      ["Average trade", "number", ({ expectancy }) => gain(expectancy)],
      ["Average R", "number", ({ averageR }) => gain(averageR)],
    ],
    groups,
  );

/** @param {Review} review */
const profitParts = ({ summary, currency }) =>
  note(
    span("", "Closed trades ", gain(summary.closedPnl)),
    span("", "Open trades ", gain(summary.openPnl)),
    summary.otherCharges !== 0 && span("", "Other charges ", gain(-summary.otherCharges)),
    `Money is in ${currency}`,
  );

/**
 * @param {HTMLElement} container @param {AbortSignal} signal
 * @param {string} item Empty, or an account and one of its runs, as `paper:first-run`.
 */
export function showPerformance(container, signal, item) {
  const linkedAccount = item.slice(0, Math.max(0, item.lastIndexOf(":")));
  const linkedRun = item.slice(item.lastIndexOf(":") + 1);
  const start = parts.dateFilter("start");
  const end = parts.dateFilter("end");
  const symbol = parts.symbolInput("symbol", { placeholder: "All" });
  const tag = textInput("tag", { placeholder: "All", maxLength: 40 });
  const runID = textInput("runID", { placeholder: "All", value: linkedRun });
  const groupBy = menu("Group by", groupings, "", () => {});
  const chart = new EquityChart();
  signal.addEventListener("abort", () => chart.remove());

  const typed = () => ({
    start: textOf(start),
    end: textOf(end),
    symbol: textOf(symbol),
    tag: textOf(tag),
    runID: textOf(runID),
    groupBy: textOf(groupBy),
  });
  let filters = typed(),
    maxTrades = tradesAtOnce;

  function apply() {
    if (JSON.stringify(typed()) === JSON.stringify(filters)) return report.refresh();
    [filters, maxTrades] = [typed(), tradesAtOnce];
    report.restart();
  }

  function showMore() {
    maxTrades = Math.min(5 * maxTrades, mostTrades);
    report.refresh();
  }

  /** @param {string} label @param {Partial<ReviewQuery>} table */
  function download(label, table) {
    const name = label.toLowerCase().replace(" ", "-");
    return button(`${label} CSV`, `csv-${name}`, () => {
      const accountKey = current.account?.accountKey;
      const query = { ...filters, groupBy: undefined, accountKey, ...table };
      downloadCSV(`${accountKey ?? "account"}-${name}.csv`, "get_performance", query).catch(toastFailure);
    });
  }

  /** @param {Review} review */
  function draw(review) {
    const { summary, trades, openPositions = [], groups = [], equity = [] } = review;
    const isElsewhere = linkedAccount && filters.runID === linkedRun && review.accountKey !== linkedAccount;
    const notices = [
      isElsewhere && banner("", "Another account", `This run is on ${linkedAccount}. Choose that account above.`),
      ...parts.warningBanners(review.warnings),
    ];
    if (summary.trades + openPositions.length === 0 && summary.netPnl === 0) {
      const isFiltered = Object.values({ ...filters, groupBy: "" }).some(Boolean);
      const title = isFiltered ? "No trades match these filters" : "No trades yet";
      return [...notices, box("card", empty(title, "A trade runs from its first entry until the position is flat."))];
    }
    chart.set([{ label: "Equity", points: parts.curvePoints(equity) }]);
    return [
      ...notices,
      box("card", summaryFigures(summary), profitParts(review)),
      equity.length > 1 && panel("Equity, without deposits and withdrawals", chart.element),
      groups.length > 0 && panel("Groups", parts.scrolling(groupTable(groups))),
      openPositions.length > 0 && panel("Open trades", tradeTable(openPositions)),
      panel(
        "Closed trades",
        tradeTable([...trades].reverse()),
        trades.length < summary.trades &&
          note(
            `These are the newest ${figure(trades.length, 0)} of ${figure(summary.trades, 0)}. The figures count them all.`,
            maxTrades < mostTrades && button("Load more", "", showMore),
          ),
      ),
    ];
  }

  const report = live(signal, {
    subject: "The trades",
    events: ["fill"],
    concerns: isOfChosenAccount,
    async read() {
      const accountKey = current.account?.accountKey;
      if (accountKey) return call("get_performance", { ...filters, accountKey, maxTrades, equity: mostPoints });
    },
    draw,
  });
  onAccountChange(report.restart, signal);
  fill(
    container,
    parts.viewHead(
      "Performance",
      box(
        "view-controls",
        download("Trades", { maxTrades: mostTrades }),
        download("Equity", { maxTrades: 0, equity: mostPoints }),
        download("Tax lots", { lots: true }),
      ),
    ),
    parts.filterForm(
      apply,
      field("Closed from", start),
      field("Closed to", end),
      field("Symbol", symbol),
      field("Tag", tag),
      field("Run", runID),
      field("Group by", groupBy),
    ),
    report.element,
  );
}
