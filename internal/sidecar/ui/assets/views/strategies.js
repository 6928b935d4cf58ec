// The strategy runs of the chosen account.
/** @import { Run } from "./types.js" */
import { current } from "../account/current.js";
import { gain, percent } from "../backtest/figures.js";
import { call, can } from "../core/client.js";
import { button, el, empty, fill, span } from "../core/dom.js";
import { figure } from "../core/format.js";
import { readPages } from "../core/pages.js";
import { live, onAccountChange, permitted } from "./live.js";
import { box, cardTable, note, readOnlyNote, scrolling, viewHead, warningBanners } from "./parts.js";
import { barTime, runEvents, runPollMs, runStatus, showRun, symbolList } from "./run.js";
import { askStart } from "./start-run.js";

/** @param {Run} run */
const attention = ({ reason, problems = [], warnings = [], status }) =>
  status !== "stopped" && problems.length + warnings.length > 0
    ? span("warn", problems[0] ? `${problems[0].symbol}: ${problems[0].reason}` : warnings[0])
    : reason;

/** @param {Run[]} runs */
const runTable = (runs) =>
  cardTable(
    [
      ["Run", "", ({ runID }) => el("a", { className: "view-link", href: `#strategies/${runID}` }, runID)],
      ["Status", "", runStatus],
      ["P&L", "number", (run) => gain(run.equity - run.capital)],
      ["Equity", "number", (run) => `${figure(run.equity, 2)} ${run.currency}`],
      ["Drawdown", "number", (run) => percent(run.drawdownPct)],
      ["Strategy", "", (run) => run.name],
      ["Symbols", "", (run) => `${symbolList(run, 2)} · ${run.timeframe}`],
      ["Last bar", "", (run) => barTime(run, run.lastBar)],
      ["Note", "prose", attention],
    ],
    runs,
  );

/** @param {HTMLElement} container @param {AbortSignal} signal @param {string} runID */
export function showStrategies(container, signal, runID) {
  if (runID) return showRun(container, signal, runID);
  let pageCount = 1;
  const list = live(signal, {
    subject: "The runs",
    events: runEvents,
    everyMs: runPollMs,
    read: () => readPages((cursor) => call("get_strategies", { cursor }), pageCount),
    draw({ pages, more }) {
      const all = pages.flatMap((page) => page.runs);
      const runs = all.filter(({ accountKey }) => !current.account || accountKey === current.account.accountKey);
      const elsewhere = [...new Set(all.filter((run) => !runs.includes(run)).map((run) => run.accountKey))];
      const showOlder = () => {
        pageCount++;
        list.refresh();
      };
      return [
        ...warningBanners(pages[0].warnings),
        box(
          "card",
          runs.length > 0
            ? scrolling(runTable(runs))
            : empty("No runs on this account", "A run trades a backtested strategy unattended."),
          elsewhere.length > 0 && note(`There are also runs on ${elsewhere.join(", ")}.`),
          more && note(`These are among the newest ${all.length} runs.`, button("Show older", "", showOlder)),
        ),
      ];
    },
  });
  onAccountChange(list.restart, signal);
  const controls = permitted(signal, () => [
    can("start_strategy")
      ? button("Start a strategy", "start-run primary", () => askStart())
      : readOnlyNote("TradingExecute"),
  ]);
  fill(container, viewHead("Strategies", controls), list.element);
}
