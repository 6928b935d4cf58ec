// A backtest's results by year, symbol, setting and window.
/** @import { Child } from "../core/dom.js" */
/** @import { Backtest, Params, Performance } from "./types.js" */
import { table } from "../core/dom.js";
import { figure, quantity, words } from "../core/format.js";
import { note, scrolling } from "../views/parts.js";
import { gain, percent } from "./figures.js";

/** @template Row @typedef {[heading: string, className: string, cell: (row: Row) => Child]} Column */
/** @typedef {Pick<Performance, "returnPct" | "sharpe" | "maxDrawdownPct" | "trades">} Compared */
/** @typedef {[title: string, ...content: Child[]]} Section */

/** @template Row @param {(row: Row) => Compared | undefined} of @param {string} [prefix] @returns {Column<Row>[]} */
const comparedColumns = (of, prefix) => [
  [prefix ? `${prefix} return` : "Return", "number", (row) => gain(of(row)?.returnPct, "%")],
  ["Sharpe", "number", (row) => figure(of(row)?.sharpe, 2)],
  ["Drawdown", "number", (row) => percent(of(row)?.maxDrawdownPct)],
  ["Trades", "number", (row) => figure(of(row)?.trades, 0)],
];

/** @param {Params} settings @returns {Column<{params: Params}>[]} */
const settingColumns = (settings) =>
  Object.keys(settings).map((name) => [name, "number", ({ params }) => quantity(params[name])]);

/** @template Row @param {Column<NoInfer<Row>>[]} columns @param {Row[]} rows */
const grid = (columns, rows) => scrolling(table(columns, rows));

/** @param {Backtest} backtest @returns {Section | undefined} */
function configs({ comparison, name }) {
  if (!comparison) return undefined;
  /** @type {Column<(typeof comparison)[number]>[]} */
  const columns = [["Config", "", ({ config, swept }) => config + (swept ? " (a sweep’s leader)" : "")]];
  return [
    "Configs compared",
    note(`The rest of this report is of ${name}, which has the best Sharpe ratio.`),
    grid([...columns, ...comparedColumns((/** @type {Compared} */ row) => row)], comparison),
  ];
}

/** @param {Backtest} backtest @returns {Section | undefined} */
function holdout({ inSample, heldOut }) {
  if (!inSample || !heldOut) return undefined;
  const rows = [
    { part: "Earlier bars", ...inSample },
    { part: "Held out", ...heldOut },
  ];
  return [
    "Held-out bars",
    grid(
      [
        ["Part", "", ({ part }) => part],
        ["From", "", ({ from }) => from.slice(0, 10)],
        ...comparedColumns((/** @type {Compared} */ row) => row),
      ],
      rows,
    ),
  ];
}

/** @param {Backtest} backtest @returns {Section | undefined} */
function sweep({ sweep, ranking }) {
  if (!sweep || !ranking?.length) return undefined;
  /** @typedef {NonNullable<Backtest["ranking"]>[number]} Leader */
  const ranked = `${figure(sweep.combinations, 0)} combinations, ranked by ${words(sweep.rankBy).toLowerCase()}.`;
  return [
    "Sweep",
    note(ranked, sweep.heldOutFrom && ` The bars from ${sweep.heldOutFrom.slice(0, 10)} were held out of the ranking.`),
    grid(
      [
        ["Rank", "", ({ rank }) => String(rank)],
        ...settingColumns(ranking[0].params),
        ...(sweep.heldOutFrom ? comparedColumns((/** @type {Leader} */ row) => row.heldOut, "Held-out") : []),
        ...comparedColumns((/** @type {Leader} */ row) => row.inSample, "In-sample"),
      ],
      ranking,
    ),
  ];
}

/** @param {Backtest} backtest @returns {Section | undefined} */
function walkForward({ walkForward }) {
  const windows = walkForward?.windows;
  if (!windows?.length) return undefined;
  return [
    "Walk-forward",
    note("Each window trades the settings that led on the bars before it. This report joins the windows."),
    grid(
      [
        ["From", "", ({ testFrom }) => testFrom.slice(0, 10)],
        ["To", "", ({ testTo }) => testTo.slice(0, 10)],
        ...settingColumns(windows[0].params),
        ...comparedColumns((/** @type {{outOfSample: Performance}} */ row) => row.outOfSample),
        ["Training return", "number", ({ inSample }) => gain(inSample.returnPct, "%")],
        ["Training Sharpe", "number", ({ inSample }) => figure(inSample.sharpe, 2)],
      ],
      windows,
    ),
  ];
}

/** @param {Backtest} backtest @returns {Section | undefined} */
function years({ summary: { yearly, benchmark } }) {
  if (!yearly?.length) return undefined;
  return [
    "Yearly returns",
    grid(
      [
        ["Year", "", ({ year }) => String(year)],
        ["Strategy", "number", ({ returnPct }) => gain(returnPct, "%")],
        [benchmark?.symbol ?? "Buy and hold", "number", ({ benchmarkPct }) => gain(benchmarkPct, "%")],
      ],
      yearly,
    ),
  ];
}

/** @param {Backtest} backtest @returns {Section | undefined} */
function symbols({ bySymbol }) {
  if (!bySymbol?.length) return undefined;
  return [
    "By symbol",
    grid(
      [
        ["Symbol", "", ({ symbol }) => symbol],
        ["Net P&L", "number", ({ netPnl }) => gain(netPnl)],
        ["Trades", "number", ({ trades }) => figure(trades, 0)],
        ["Win rate", "number", ({ winRatePct }) => percent(winRatePct)],
        ["Profit factor", "number", ({ profitFactor }) => figure(profitFactor, 2)],
      ],
      bySymbol,
    ),
  ];
}

/** The sections that say how far the summary can be trusted. @param {Backtest} backtest */
export const checks = (backtest) => [configs, holdout, sweep, walkForward].map((section) => section(backtest));

/** @param {Backtest} backtest */
export const breakdowns = (backtest) => [years, symbols].map((section) => section(backtest));
