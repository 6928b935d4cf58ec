// What an operator is asked to approve, in a trader's words.
/** @import { Approval, Change, Exposure, Order, Proposal } from "./types.js" */
/** @import { Child } from "../core/dom.js" */
import { el, span, table } from "../core/dom.js";
import { figure, quantity, signed, words } from "../core/format.js";
import { managedRows, money } from "../trade/wording.js";
import { average, headline, price, pricing } from "./orders.js";

/** @typedef {[name: string, value: Child]} Fact */

/** @type {Record<string, string>} */
const fieldNames = {
  stopLoss: "Stop",
  takeProfit: "Target",
  trail: "Trailing stop",
  breakEvenAtR: "Break even at, R",
  targets: "Scale out",
  tif: "Time in force",
};
const priceFields = ["limitPrice", "stopPrice", "priceCap", "stopLoss", "takeProfit"];

/** @type {Record<string, string>} */
const surfaceNames = { rest: "REST", mcp: "MCP", stdio: "MCP on stdio", cli: "the command line" };

/** @param {Order} order */
export const kindOf = (order) => (order.proposal ? "run" : order.isChange ? "change" : "order");

/** A change or a run is in the list of orders, but trades nothing. @param {Order} order */
export const isTrade = (order) => kindOf(order) === "order";

/** @param {Order} order */
export function subject(order) {
  const { symbol, legs, approval } = order;
  if (order.proposal) return `Start the strategy run ${order.runID}`;
  if (approval?.kind === "cancellation") return `Cancel the stop order on ${symbol}`;
  if (approval?.kind === "orderChange") return `Change the ${words(order.side).toLowerCase()} order on ${symbol}`;
  if (approval?.kind === "positionChange")
    return `Change the ${order.side === "buy" ? "long" : "short"} position of ${quantity(order.quantity)} ${symbol}`;
  if (order.isChange) return `A change on ${symbol}`;
  return legs ? legs.map(headline).join(", ") : `${order.heldBy ? "GTT: " : ""}${headline(order)}`;
}

/** @param {string} symbol @param {Change} change @returns {[name: string, from: string, to: string]} */
function changeCells(symbol, { field, from, to }) {
  /** @param {string} value */
  function text(value) {
    if (value === "none") return "None";
    if (field === "quantity") return quantity(Number(value));
    if (priceFields.includes(field)) return price(symbol, Number(value));
    if (field === "tif") return value.toUpperCase();
    return field === "type" || field === "status" ? words(value) : value;
  }
  return [fieldNames[field] ?? words(field), text(from), text(to)];
}

/** Such as `Quantity 1,000 → 600,000`. @param {Order} order */
export const changesText = ({ symbol, approval }) =>
  (approval?.changes ?? [])
    .map((change) => changeCells(symbol, change))
    .map(([name, from, to]) => `${name} ${from} → ${to}`)
    .join(" · ");

/** @param {Order} order @param {Exposure} exposure */
function riskText(order, { risk }) {
  if (risk !== null) return money(risk, order.approval?.currency ?? "");
  return order.proposal ? "No drawdown limit" : order.legs ? "Not capped" : "No stop";
}

/** @param {Approval} approval */
const requester = ({ requestedBy, surface }) =>
  (requestedBy ?? "a caller with no key") + (surface ? `, over ${surfaceNames[surface] ?? surface}` : "");

/** The terms that an order has, or would have after a change. @param {Order} order */
function termsText(order) {
  const { symbol, stopLoss, takeProfit, priceCap, legs } = order;
  const position = order.approval?.kind === "positionChange";
  const isStopOrder =
    order.isChange && !position && order.approval?.before && stopLoss === undefined && order.stopPrice;
  return [
    !position && pricing(order) + (legs && order.limitPrice !== undefined ? " net" : ""),
    priceCap !== undefined && `No worse than ${price(symbol, priceCap)}`,
    stopLoss === undefined ? !legs && !isStopOrder && "No stop given" : `Stop ${price(symbol, stopLoss)}`,
    takeProfit !== undefined && `Target ${price(symbol, takeProfit)}`,
    ...managedRows(symbol, order).map(([name, value]) => value !== "None" && `${name} ${value}`),
    !position && order.tif.toUpperCase(),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** The request on one line, after its subject. @param {Order} order */
export function briefText(order) {
  const { approval, proposal } = order;
  const what = proposal ? symbolsText(proposal.symbols, 5) : changesText(order) || termsText(order);
  if (!approval) return what;
  /** @param {(exposure: Exposure) => string} text */
  const withOld = (text) =>
    approval.before && text(approval.before) !== text(approval)
      ? `${text(approval.before)} → ${text(approval)}`
      : text(approval);
  return [
    what,
    `${proposal ? "Capital" : "Value"} ${withOld(({ value }) => money(value, approval.currency))}`,
    `Risk${approval.risk === null && !approval.before ? ":" : ""} ${withOld((exposure) => riskText(order, exposure))}`,
    `Asked by ${requester(approval)}`,
  ].join(" · ");
}

/** @param {string[]} symbols @param {number} most */
const symbolsText = (symbols, most) =>
  symbols.slice(0, most).join(", ") + (symbols.length > most ? ` and ${symbols.length - most} more` : "");

/** @param {(Fact | false | undefined)[]} facts */
const factList = (facts) =>
  el(
    "dl",
    { className: "facts" },
    ...facts.flatMap((fact) => (fact ? [el("dt", {}, fact[0]), el("dd", {}, fact[1])] : [])),
  );

/** `maxRiskPct` as `Max risk %`. @param {string} name */
const settingName = (name) => words(name).replace(/ pct$/, " %");

/** Any value of a spec, with nothing left out. @param {unknown} value @returns {string} */
function settingText(value) {
  if (Array.isArray(value)) return value.map(settingText).join("; ") || "None";
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (value === null || typeof value !== "object") return String(value ?? "None");
  return Object.entries(value)
    .map(([name, part]) => (part === true ? name : `${name} ${settingText(part)}`))
    .join(", ");
}

/** A row for each setting, and for each rule of a group. @param {object} settings @returns {Fact[]} */
const settingFacts = (settings) =>
  Object.entries(settings).flatMap(([name, value]) =>
    ["long", "short", "rebalance"].includes(name)
      ? Object.entries(value).map(
          ([part, rule]) =>
            /** @type {Fact} */ ([
              `${words(name)} ${settingName(part).toLowerCase()}`,
              el("code", {}, settingText(rule)),
            ]),
        )
      : [/** @type {Fact} */ ([settingName(name), settingText(value)])],
  );

/** @param {Order} order @param {Proposal} proposal @returns {Child[]} */
function runDetails(order, { spec: { data, ...rules }, symbols, capital, currency, maxDrawdownPct, limits, backtest }) {
  const { approval } = order;
  const pause = approval && maxDrawdownPct && `${riskText(order, approval)}: entries pause at ${maxDrawdownPct}% down`;
  return [
    factList([
      ["Capital", el("b", {}, money(capital, currency))],
      ["Risk", pause ? el("b", {}, pause) : span("warn", "No drawdown limit")],
      approval && ["Asked by", requester(approval)],
      ["Symbols", symbols.join(", ")],
      ["Timeframe", data.timeframe],
      ...settingFacts(rules),
      [
        "Backtest",
        backtest
          ? `${signed(backtest.returnPct)}% over ${quantity(backtest.bars)} bars, ${quantity(backtest.trades)} trades, ` +
            `drawdown ${figure(backtest.maxDrawdownPct, 2)}%`
          : span("warn", "It could not be backtested"),
      ],
    ]),
    el(
      "details",
      {},
      el("summary", {}, "The account's limits, which each order must pass"),
      factList(settingFacts(limits)),
    ),
    el("p", { className: "warn" }, "Once approved, the run places its orders without asking again."),
  ];
}

/** @param {Order} order @param {Approval} approval @param {Exposure} before */
function changeTable(order, approval, before) {
  const rows = [
    ...(approval.changes ?? []).map((change) => changeCells(order.symbol, change)),
    ["Value", money(before.value, approval.currency), money(approval.value, approval.currency)],
    ["Risk", riskText(order, before), riskText(order, approval)],
  ];
  const list = table(
    [
      ["", "muted", ([name]) => name],
      ["Now", "number", ([, from]) => from],
      ["If approved", "number", ([, from, to]) => (from === to ? to : el("b", { className: "warn" }, to))],
    ],
    rows,
  );
  list.classList.add("changes");
  return list;
}

/** The request in full, below its subject. @param {Order} order @returns {Child[]} */
export function details(order) {
  const { approval, proposal, symbol } = order;
  if (proposal) return runDetails(order, proposal);
  if (!approval) return [el("p", {}, `${headline(order)} · ${termsText(order)}`)];
  const { before, currency, positionValue, kind } = approval;
  const size = kind === "positionChange" || kind === "order" ? "" : `${headline(order)} · `;
  return [
    before && changeTable(order, approval, before),
    factList([
      [kind === "order" ? "Terms" : kind === "cancellation" ? "Order" : "New terms", size + termsText(order)],
      !before && ["Value", el("b", {}, money(approval.value, currency))],
      !before && ["Risk", el("b", { className: approval.risk === null ? "warn" : "" }, riskText(order, approval))],
      positionValue !== undefined && ["Whole position", `${money(positionValue, currency)}, with working orders`],
      approval.price !== undefined && ["Entry price", average(symbol, approval.price)],
      ["Asked by", requester(approval)],
    ]),
  ];
}
