// Previews and replies in a trader's words.
/** @import { Order } from "../account/types.js" */
/** @import { Stake, Managed, Outcome, Row, Target, Verdict } from "./types.js" */
import { average, headline, price } from "../account/orders.js";
import { explain } from "../core/client.js";
import { figure, quantity } from "../core/format.js";

/** @type {[RegExp, string][]} The server names arguments and tools, and the page names fields and buttons. */
const pageWords = [
  [/, rounded to the tick,/g, ""],
  [/\bgive removeTrail too\b/g, "clear the trailing stop too"],
  [/\bgive targets or takeProfit\b/g, "give scale-out targets or one target"],
  [/\bgive stopLoss and takeProfit\b/g, "enter the stop and the target"],
  [/\bgive stopLoss( or stopPips)?\b/g, "enter a stop"],
  [/\bstopLoss\b/g, "the stop"],
  [/\btakeProfit\b/g, "the target"],
  [/\blimitPrice\b/g, "the limit price"],
  [/\bstopPrice\b/g, "the stop price"],
  [/\bpriceCap\b/g, "price cap"],
  [/\briskPct\b/g, "a size by risk"],
  [/\bbreakEvenAtR\b/g, "the break-even"],
  [/\bsellShort\b/g, "Sell short"],
  [/\bclose_position\b/g, "the position's Close button"],
  [/\bmodify_position\b/g, "the position's Edit button"],
  [/\bcall cancel_order with\b/g, "cancel order"],
  [/\bCall flatten\b/g, "Flatten"],
  [/; see left\b/g, ""],
  [/\bget_orders\b/g, "the Orders tab"],
  [/\bget_positions\b/g, "the Positions tab"],
];

/** The server's message as a sentence. @param {unknown} message A string or an error. */
export function plain(message) {
  const text = (message instanceof Error ? message.message : String(message)).replace(
    /\btargets\[(\d+)\]/g,
    (_, index) => `target ${Number(index) + 1}`,
  );
  return explain(pageWords.reduce((result, [name, label]) => result.replace(name, label), text));
}

/** @param {number | undefined} amount @param {string} currency */
export const money = (amount, currency) => `${figure(amount, 2)} ${currency}`;

/** @param {Stake} stake @param {string} currency */
export function riskText({ risk, riskPct }, currency) {
  if (risk === null) return "No stop";
  return money(risk, currency) + (riskPct === undefined ? "" : ` (${figure(riskPct, 2)}% of equity)`);
}

/** @param {Stake} stake */
export const ratioText = ({ rewardToRisk }) => (rewardToRisk === undefined ? "–" : `${figure(rewardToRisk, 2)} to 1`);

/** @param {string} symbol @param {number | null | undefined} level */
export const levelText = (symbol, level) => (level == null ? "None" : price(symbol, level));

/** @param {Verdict} verdict */
export const verdictOf = ({ violations, warnings = [], needsApproval }) => ({
  problems: violations.map(({ message }) => plain(message)),
  warnings: warnings.map(plain),
  needsApproval,
});

/** @param {string} symbol @param {Target} target */
function targetText(symbol, target) {
  const size = target.percent ? `${target.percent}%` : target.quantity ? quantity(target.quantity) : "the rest";
  return `${size} at ${target.price ? price(symbol, target.price) : `${target.r} R`}`;
}

/** A row for each kind of managed exit, whose value is "None" if it is not set. @param {string} symbol @param {Managed} managed @returns {Row[]} */
export function managedRows(symbol, { trail, breakEvenAtR, targets }) {
  const distance =
    trail && (trail.percent ? `${trail.percent}%` : trail.pips ? `${trail.pips} pips` : `${trail.atr} ATR`);
  return [
    ["Trailing stop", distance ?? "None"],
    ["Break even at", breakEvenAtR ? `${breakEvenAtR} R` : "None"],
    ["Scale out", targets?.map((target) => targetText(symbol, target)).join(", ") ?? "None"],
  ];
}

/** How an order stands. @param {Order} order @returns {Outcome} */
export function orderOutcome(order) {
  const { status, symbol, filledQuantity, reason } = order;
  const fill = `${quantity(filledQuantity)} filled at ${average(symbol, order.averagePrice)}`;
  /** @type {Record<string, string>} */
  const states = {
    filled: `filled at ${average(symbol, order.averagePrice)}`,
    partiallyFilled: "still working",
    accepted: "working",
    pendingApproval: "waiting for approval. Nothing has been sent to the broker",
    unknown: "outcome unknown. The broker may have it, so do not place it again",
  };
  const part = filledQuantity > 0 && status !== "filled" ? `, with ${fill}` : "";
  const wantsStop = order.stopLoss !== undefined;
  const bare = order.protected === false ? (wantsStop ? " Its stop is not in place." : " It has no stop.") : "";
  const explains = reason && status !== "filled" && status !== "pendingApproval";
  return {
    text: `${headline(order)}: ${states[status] ?? status}${part}.${bare}`,
    warnings: [...(explains ? [reason] : []), ...(order.warnings ?? [])].map(plain),
    alarm: status === "unknown" || status === "rejected" || (order.protected === false && wantsStop),
  };
}
