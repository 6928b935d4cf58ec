// The order ticket.
/** @import { Account } from "../account/types.js" */
/** @import { OrderRequest, Review, Row, SafetyCheck } from "./types.js" */
import { current } from "../account/current.js";
import { headline, price } from "../account/orders.js";
import { call } from "../core/client.js";
import { toast } from "../core/dialog.js";
import { el, field } from "../core/dom.js";
import { quantity } from "../core/format.js";
import { askTrade } from "./dialog.js";
import { Incomplete, amountField, fieldRow, managedFields, more, numberField, select, timeInForce } from "./fields.js";
import { unanswered, writeOnce } from "./once.js";
import { levelText, managedRows, money, ratioText, riskText, verdictOf } from "./wording.js";

/** @typedef {{symbol?: string, side?: string, quantity?: number, type?: string, price?: number}} Draft */

/** @type {Record<string, string>} */
const durations = { gtc: "until cancelled", day: "for the day", ioc: "immediate or cancel" };

const gapWarning =
  "After a gap, a trigger beyond the market can fill past its price: by half the distance to the stop, or 5% " +
  "without one, as far as the account's limits allow. These figures are for a fill at the trigger.";

/** An order waits as a limit on the better side of the market, and as a stop on the worse. @param {string} symbol @param {string} side @param {number} level */
export async function waitingType(symbol, side, level) {
  const [quote] = (await call("get_quote", { symbols: [symbol] })).quotes;
  return quote && (side.startsWith("buy") ? level > quote.last : level < quote.last) ? "stop" : "limit";
}

/** check_safety takes no trigger, so one is checked as the order that waits for its price. @param {OrderRequest} request @param {Account} account */
async function asCheckable({ triggerPrice, ...order }, account) {
  if (triggerPrice === undefined) return order;
  const type = await waitingType(order.symbol, order.side, triggerPrice);
  const tif = account.capabilities.gtc ? "gtc" : "day";
  return { ...order, type, tif, [type === "stop" ? "stopPrice" : "limitPrice"]: triggerPrice };
}

/** Such as `limit 1.0500, for the day`. @param {SafetyCheck} check @param {boolean} isTrigger */
function pricingText({ symbol, type, stopPrice, limitPrice, tif }, isTrigger) {
  if (isTrigger) return `when the price reaches ${price(symbol, stopPrice ?? limitPrice)}`;
  if (type === "market") return "at the market";
  const stop = stopPrice && `stop ${price(symbol, stopPrice)}`;
  const limit = limitPrice && `limit ${price(symbol, limitPrice)}`;
  return `at ${[stop, limit, durations[tif]].filter(Boolean).join(", ")}`;
}

/** @param {SafetyCheck} check @returns {Row[]} */
function stakeRows(check) {
  const { symbol, currency } = check;
  /** @type {Row[]} */
  const size = [
    ["Quantity", quantity(check.quantity)],
    ["Price", `${check.limitPrice ? "" : "About "}${price(symbol, check.entryPrice)}`],
    ["Value", money(check.value, currency)],
  ];
  if (check.exit) return [...size, ["Effect", "Reduces the position"]];
  return [
    ...size,
    ["Stop", levelText(symbol, check.stopLoss)],
    ["Target", levelText(symbol, check.takeProfit)],
    ["Loss at the stop", riskText(check, currency), check.risk === null ? "warn" : ""],
    ["Reward to risk", ratioText(check)],
    ["Margin", money(check.margin, currency)],
  ];
}

/** @param {OrderRequest} request @param {Account} account @returns {Promise<Review<OrderRequest>>} */
async function review(request, account) {
  const check = await call("check_safety", await asCheckable(request, account));
  const isTrigger = request.triggerPrice !== undefined;
  const verdict = verdictOf(check);
  const earlier = unanswered().filter((sent) => sent.request.accountKey === account.accountKey);
  const { lots, value, riskPct, stopPips, takeProfitPips, ...unsized } = request;
  return {
    ...verdict,
    summary: `${headline(check)} ${pricingText(check, isTrigger)}`,
    rows: [
      ...stakeRows(check),
      ...managedRows(check.symbol, request).filter(([, text]) => text !== "None"),
      ...(request.tags ? /** @type {Row[]} */ ([["Tags", request.tags.join(", ")]]) : []),
    ],
    warnings: [
      ...earlier.map(({ summary }) => `The outcome of an earlier order is not known yet: ${summary}.`),
      ...verdict.warnings,
      ...(isTrigger && check.type === "stop" && !check.exit ? [gapWarning] : []),
    ],
    // The quantity and the levels that were confirmed are sent, and are not worked out again at a later price.
    exact: {
      ...unsized,
      quantity: check.quantity,
      stopLoss: stopPips ? check.stopLoss : request.stopLoss,
      takeProfit: check.takeProfit,
    },
  };
}

/** @param {Account} account @param {Draft} draft */
function ticketForm(account, draft) {
  const { accountKey, capabilities: can } = account;
  const symbol = el("input", { name: "symbol", value: draft.symbol ?? "", autocomplete: "off", spellcheck: false });
  symbol.setAttribute("list", "symbols");
  const sides = {
    buy: "Buy",
    sell: "Sell",
    sellShort: (can.shorts || draft.side === "sellShort") && "Sell short",
    buyToCover: draft.side === "buyToCover" && "Buy to cover",
  };
  const side = select("side", sides, draft.side);
  const type = select(
    "type",
    {
      market: "Market",
      limit: "Limit",
      stop: can.stopOrders && "Stop",
      stopLimit: can.stopLimit && "Stop-limit",
      trigger: "Trigger (GTT)",
    },
    draft.type === "stop" && !can.stopOrders ? "trigger" : draft.type,
  );
  const limitPrice = numberField("Limit price", "limitPrice", draft.price);
  const stopPrice = numberField("Stop price", "stopPrice", draft.price);
  const triggerPrice = numberField("Trigger price", "triggerPrice", draft.price);
  const tif = timeInForce(account, true);
  const tifField = field("Time in force", tif);
  const size = amountField(
    "Size",
    "size",
    { quantity: "Units", lots: "Lots", value: "Value", riskPct: "% risked" },
    draft,
  );
  const stop = amountField("Stop", "stopLoss", { stopLoss: "Price", stopPips: "Pips" });
  const target = amountField("Target", "takeProfit", { takeProfit: "Price", takeProfitPips: "Pips" });
  const managed = managedFields({});
  const managedPart = el("div", { className: "stack" }, ...managed.elements);
  const tags = el("input", { name: "tags", autocomplete: "off", placeholder: "breakout, swing" });
  (draft.symbol ? size.input : symbol).autofocus = true;

  function showFieldsOfType() {
    limitPrice.element.hidden = !["limit", "stopLimit"].includes(type.value);
    stopPrice.element.hidden = !["stop", "stopLimit"].includes(type.value);
    triggerPrice.element.hidden = type.value !== "trigger";
    tifField.hidden = type.value === "market" || type.value === "trigger";
    managedPart.hidden = type.value === "trigger";
  }
  type.oninput = showFieldsOfType;
  showFieldsOfType();

  /** @param {ReturnType<typeof numberField>} number */
  const ifShown = (number) => (number.element.hidden ? undefined : number.require());

  return {
    fields: [
      fieldRow(field("Symbol", symbol), field("Side", side)),
      fieldRow(size.element, field("Type", type)),
      fieldRow(stopPrice.element, limitPrice.element, triggerPrice.element, tifField),
      fieldRow(stop.element, target.element),
      more(false, managedPart, field("Tags", tags)),
    ],
    /** @returns {OrderRequest} */
    read() {
      if (!symbol.value.trim()) throw new Incomplete("Enter a symbol");
      if (!size.read()) throw new Incomplete("Enter a size to see the value and the risk");
      const labels = tags.value.split(",").flatMap((tag) => tag.trim() || []);
      return {
        accountKey,
        symbol: symbol.value.trim(),
        side: side.value,
        type: type.value === "trigger" ? undefined : type.value,
        tif: tifField.hidden ? undefined : tif.value,
        stopPrice: ifShown(stopPrice),
        limitPrice: ifShown(limitPrice),
        triggerPrice: ifShown(triggerPrice),
        ...size.read(),
        ...stop.read(),
        ...target.read(),
        ...(!managedPart.hidden && managed.read()),
        tags: labels.length ? labels : undefined,
      };
    },
  };
}

/** Opens the ticket on the page's chosen account. @param {Draft} draft */
export function openTicket(draft) {
  const { account } = current;
  if (!account) return toast("No account has been read yet, so there is none to trade on.", true);
  askTrade({
    title: "New order",
    account,
    verb: "Place order",
    ...ticketForm(account, draft),
    check: (request) => review(request, account),
    write: (request, summary) =>
      writeOnce(request.triggerPrice === undefined ? "place_order" : "place_gtt_order", request, summary),
  });
}
