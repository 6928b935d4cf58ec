// Says in words why a run's profit differs from its backtest's.
/** @import { Drift, DriftPart, Run } from "./types.js" */
import { gain } from "../backtest/figures.js";
import { button, el, empty, table } from "../core/dom.js";
import { figure } from "../core/format.js";
import { note } from "./parts.js";

/** @type {[part: DriftPart, name: string, meaning: string][]} */
const causes = [
  ["slippage", "Slippage", "Fills at other prices than the backtest's"],
  ["costs", "Costs", "Other commissions, financing, dividends and rounding"],
  ["refusals", "Refusals", "Orders that a limit, a halt, a pause or the broker refused, delayed or cut"],
  ["downtime", "Downtime", "Entries missed and exits made late while the gateway, the broker or the bars were away"],
  ["revisedBars", "Revised bars", "Bars that the feed changed after the run had seen them"],
  ["manualAction", "Manual action", "Positions closed and stops tightened by hand"],
  ["unexplained", "Unexplained", "No record accounts for this, and it should be zero"],
];

/** @param {Drift} drift @param {string} currency */
function verdict({ difference, ...parts }, currency) {
  if (difference !== 0) {
    const amount = `${figure(Math.abs(difference), 2)} ${currency}`;
    return `The run is ${amount} ${difference < 0 ? "behind" : "ahead of"} its backtest.`;
  }
  const offsets = causes.some(([part]) => parts[part] !== 0);
  return `The run is level with its backtest${offsets ? ", as these causes cancel out" : ""}.`;
}

/** @param {Run} run @param {() => void} retry */
export function driftReport({ drift, currency }, retry) {
  if (!drift) return [empty("It cannot be worked out now"), note(button("Try again", "", retry))];
  const found = causes
    .filter(([part]) => drift[part] !== 0)
    .sort(([a], [b]) => Math.abs(drift[b]) - Math.abs(drift[a]));
  return [
    el(
      "p",
      { className: "verdict" },
      el("b", {}, verdict(drift, currency)),
      " Its profit is ",
      gain(drift.runPnl),
      ", and the backtest's on the same bars is ",
      gain(drift.backtestPnl),
      ".",
    ),
    found.length > 0 &&
      table(
        [
          ["Cause", "", ([, name]) => name],
          ["Effect", "number", ([part]) => gain(drift[part])],
          ["Meaning", "meaning muted", ([, , meaning]) => meaning],
        ],
        found,
      ),
  ];
}
