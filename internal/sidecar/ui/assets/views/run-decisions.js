// What a run saw at each close, and what it did.
/** @import { Decision, RunOrder, SeenBar } from "./types.js" */
import { explain } from "../core/client.js";
import { ask } from "../core/dialog.js";
import { el, empty, span, table } from "../core/dom.js";
import { figure, quantity, words } from "../core/format.js";
import { box, cardTable, price, rowButton, scrolling } from "./parts.js";

/** @type {Record<string, string>} */
const actionNames = { manual: "Closed by hand", stopLoss: "Stopped out", takeProfit: "Target reached" };

/** @param {RunOrder} order */
function outcome({ outcome, quantity: ordered, filledQuantity = 0, fillPrice, expectedPrice, late }) {
  if (outcome !== "filled") return span(["refused", "lapsed"].includes(outcome) ? "down" : "muted", outcome);
  const part = ordered && filledQuantity < ordered ? ` ${quantity(filledQuantity)}` : "";
  const slipped = expectedPrice && price(expectedPrice) !== price(fillPrice);
  return `filled${part}${late ? " late" : ""} at ${price(fillPrice)}${slipped ? ` (backtest ${price(expectedPrice)})` : ""}`;
}

/** @param {RunOrder} order */
function orderLine(order) {
  const units = order.quantity ?? order.filledQuantity;
  const trade = [words(order.side).toLowerCase(), units && quantity(units), order.symbol].filter(Boolean).join(" ");
  return box(
    "",
    el("b", {}, order.hedge ? "Hedge" : (actionNames[order.action] ?? words(order.action))),
    `: ${trade}, `,
    outcome(order),
    order.reason && span("muted", `. ${explain(order.reason)}`),
  );
}

/** @param {SeenBar} bar */
const readings = ({ values = {} }) =>
  Object.entries(values)
    .map(([name, value]) => `${name} ${price(value)}`)
    .join(" · ");

/** @param {SeenBar[]} seen @param {string} when */
function showBars(seen, when) {
  const bars = table(
    [
      ["Symbol", "", (bar) => bar.symbol],
      ["Open", "number", (bar) => price(bar.open)],
      ["High", "number", (bar) => price(bar.high)],
      ["Low", "number", (bar) => price(bar.low)],
      ["Close", "number", (bar) => price(bar.close)],
      ["Volume", "number", (bar) => quantity(bar.volume)],
      ["Indicators", "muted", readings],
    ],
    seen,
  );
  ask(`What the run saw: ${when}`, [scrolling(bars)]).classList.add("wide-dialog");
}

/** @param {SeenBar[]} seen */
const glance = (seen) =>
  seen.length === 1
    ? [`Close ${price(seen[0].close)}`, readings(seen[0])].filter(Boolean).join(" · ")
    : `${seen.length} symbols`;

/** Newest first. @param {Decision[]} decisions @param {(start: string) => string} barTime */
export function decisionTable(decisions, barTime) {
  if (decisions.length === 0) return empty("No decisions yet", "The run makes one at each bar's close.");
  return scrolling(
    cardTable(
      [
        ["Bar", "", ({ bar }) => barTime(bar)],
        ["Orders", "orders", ({ orders }) => (orders ? box("", ...orders.map(orderLine)) : span("muted", "No orders"))],
        ["Equity", "number", ({ equity }) => figure(equity, 2)],
        ["Saw", "prose", ({ seen }) => glance(seen)],
        [
          "",
          "row-actions",
          ({ bar, seen }) => rowButton("Bars", `of ${barTime(bar)}`, () => showBars(seen, barTime(bar))),
        ],
      ],
      [...decisions].reverse(),
    ),
  );
}
