// One strategy run: how it stands, and what a person can do about it.
/** @import { ServerEvent } from "../core/types.js" */
/** @import { Run } from "./types.js" */
import { current } from "../account/current.js";
import { askDecision } from "../account/decisions.js";
import { accountLine, modeBadge } from "../account/orders.js";
import { gain, percent } from "../backtest/figures.js";
import { EquityChart } from "../chart/equity.js";
import { call, can, explain } from "../core/client.js";
import { ask, toastFailure } from "../core/dialog.js";
import { banner, button, el, empty, fill, span, table } from "../core/dom.js";
import { figure, moment, quantity, words } from "../core/format.js";
import { live } from "./live.js";
import * as parts from "./parts.js";
import { decisionTable } from "./run-decisions.js";
import { driftReport } from "./run-drift.js";

const { box, note, panel, price, scrolling } = parts;

/** @type {ServerEvent["type"][]} */
export const runEvents = ["strategy", "approval", "order", "fill", "halt"];
/** A bar on which a run does nothing causes no event. */
export const runPollMs = 3000;
const curvePointCount = 1000;
const [firstDecisions, furtherDecisions, mostDecisions] = [20, 200, 10_000];

/** @param {Run} run */
export function runStatus({ status }) {
  if (status === "pendingApproval") return parts.statusBadge("Awaiting approval", "warn");
  return parts.statusBadge(words(status), status === "running" ? "up" : status === "paused" ? "warn" : "muted");
}

/** @param {Run} run @param {number} most */
export function symbolList({ symbols, symbolCount }, most = symbols.length) {
  const shown = symbols.slice(0, most);
  return shown.join(", ") + (symbolCount > shown.length ? ` and ${symbolCount - shown.length} more` : "");
}

/** A daily bar is named by its date, which no time zone may shift. @param {Run} run @param {string | undefined} start */
export function barTime({ timeframe }, start) {
  if (!start) return "–";
  return /[DWM]$/.test(timeframe) && start.endsWith("T00:00:00Z") ? start.slice(0, 10) : moment(start).slice(0, 16);
}

/** @param {Run} run @param {() => void} refresh */
function askStop(run, refresh) {
  const { runID, mode } = run;
  const [keep, flatten] = ["keep", "flatten"].map((value) =>
    el("input", { type: "radio", name: "positions", value, required: true }),
  );
  const money = mode === "live" ? ", with real money" : "";
  ask(
    `Stop ${runID}?`,
    [
      accountLine(run),
      el("p", {}, "Its entries are cancelled, and it cannot be started again."),
      parts.checkField(keep, "Keep any positions. Their stops and targets stay, but no longer move."),
      parts.checkField(flatten, `Close any positions at the market${money}.`),
    ],
    {
      label: "Stop the run",
      className: "danger",
      async run() {
        const stopped = await call("stop_strategy", { runID, flatten: flatten.checked }).finally(() => {
          refresh();
          current.refresh();
        });
        parts.announce(`The run ${runID} is ${stopped.status}.`, stopped.warnings);
      },
    },
  );
}

/** @param {Run} run @param {"Approve" | "Reject"} verb */
async function decide({ accountKey, orderID }, verb) {
  try {
    const { orders } = await call("get_orders", { accountKey, orderID, limit: 1 });
    if (orders[0]?.status !== "pendingApproval") throw new Error("It no longer awaits approval.");
    askDecision(orders[0], verb);
  } catch (error) {
    toastFailure(error);
  }
}

/** @param {Run} run */
function statusBanner(run) {
  const reason = run.reason ? explain(run.reason) : "";
  if (run.status !== "pendingApproval") return reason && banner("", words(run.status), reason);
  return banner(
    "",
    "Awaiting approval",
    can("approve_order") ? "It trades nothing until it is approved." : "Approving needs an Operator key.",
    run.orderID && can("reject_order") && button("Reject", "reject-run", () => decide(run, "Reject")),
    run.orderID && can("approve_order") && button("Approve", "approve-run primary", () => decide(run, "Approve")),
  );
}

/** @param {Run} run */
const runFigures = (run) =>
  parts.figureList([
    ["P&L", gain(run.equity - run.capital)],
    [`Equity, ${run.currency}`, figure(run.equity, 2)],
    ["Capital", figure(run.capital, 2)],
    [run.maxDrawdownPct ? `Drawdown (pauses at ${run.maxDrawdownPct}%)` : "Drawdown", percent(run.drawdownPct)],
    ["Last bar", barTime(run, run.lastBar)],
    ["Started", moment(run.startedAt).slice(0, 16)],
    run.stoppedAt !== undefined && ["Stopped", moment(run.stoppedAt).slice(0, 16)],
  ]);

/** @param {Run} run */
const positionTable = ({ positions }) =>
  positions.length === 0
    ? empty("No positions")
    : scrolling(
        table(
          [
            ["Symbol", "", (held) => held.symbol],
            ["Side", "", (held) => words(held.side)],
            ["Quantity", "number", (held) => quantity(held.quantity)],
            ["Entry", "number", (held) => price(held.entryPrice)],
            ["Stop", "number", (held) => price(held.stopLoss)],
          ],
          positions,
        ),
      );

/** @param {HTMLElement} container @param {AbortSignal} signal @param {string} runID */
export function showRun(container, signal, runID) {
  const chart = new EquityChart();
  signal.addEventListener("abort", () => chart.remove());
  let limit = firstDecisions,
    changes = 0;
  /** @type {{state: string, reply: {runs: Run[], nextCursor?: string, warnings?: string[]}} | undefined} */
  let kept;

  function readAgain() {
    changes++;
    report.refresh();
  }

  /** Asking for one run backtests its whole life. The list does not, and shows whether the run has moved on. */
  async function read() {
    const { runs } = await call("get_strategies", {});
    const state = JSON.stringify([runs.find((run) => run.runID === runID), changes]);
    if (state !== kept?.state) {
      kept = { state, reply: await call("get_strategies", { runID, limit, equity: curvePointCount }) };
    }
    return kept.reply;
  }

  function showOlder() {
    limit = Math.min(limit + furtherDecisions, mostDecisions);
    readAgain();
  }

  /** @param {Run} run */
  function curves({ curves, drift }) {
    if (!curves) return empty("No curves yet", drift && "They begin once the run has seen two bars close.");
    chart.set([
      { label: "Run", points: parts.curvePoints(curves.run) },
      { label: "Backtest", points: parts.curvePoints(curves.backtest) },
    ]);
    return chart.element;
  }

  const report = live(signal, {
    subject: "The run",
    events: runEvents,
    concerns(event) {
      if (event.runID === runID || event.clientOrderID?.startsWith(`run:${runID}:`)) changes++;
      return true;
    },
    everyMs: runPollMs,
    read,
    draw: ({ runs: [run], nextCursor, warnings = [] }) => [
      box(
        "view-head",
        runStatus(run),
        modeBadge(run),
        span("run-terms muted", [run.accountKey, run.name, symbolList(run), run.timeframe].filter(Boolean).join(" · ")),
        el("a", { className: "view-link", href: `#performance/${run.accountKey}:${runID}` }, "Review its trades"),
        run.status !== "stopped" &&
          can("stop_strategy") &&
          button("Stop", "stop-run danger", () => askStop(run, readAgain)),
      ),
      statusBanner(run),
      ...(run.problems ?? []).map(({ symbol, reason }) => banner("bad", symbol, explain(reason))),
      ...parts.warningBanners([...warnings, ...(run.warnings ?? [])]),
      box("card run-figures", runFigures(run)),
      panel("Equity against the backtest", curves(run)),
      box(
        "view-columns",
        panel("Drift", ...driftReport(run, readAgain)),
        panel(run.status === "stopped" ? "Positions when it stopped" : "Positions", positionTable(run)),
      ),
      panel(
        "Decisions",
        decisionTable(run.decisions ?? [], (start) => barTime(run, start)),
        nextCursor &&
          note(`These are the newest ${limit}.`, limit < mostDecisions && button("Show older", "older", showOlder)),
      ),
    ],
  });
  const back = el("a", { className: "view-link", href: "#strategies" }, "Strategies");
  fill(container, parts.viewHead(span("", back, ` / ${runID}`)), report.element);
}
