// Changes a working order, or a position's stop and targets. Only what the person has changed is sent.
/** @import { Account, Order, Position } from "../account/types.js" */
/** @import { ChangeCheck, ChangeRequest, Managed, Outcome, Prices, Review, Row, Terms, Write } from "./types.js" */
import { headline } from "../account/orders.js";
import { call } from "../core/client.js";
import { field } from "../core/dom.js";
import { quantity } from "../core/format.js";
import { askTrade } from "./dialog.js";
import { Incomplete, fieldRow, managedFields, more, numberField, timeInForce } from "./fields.js";
import { levelText, managedRows, money, orderOutcome, plain, ratioText, riskText, verdictOf } from "./wording.js";

/** @typedef {Prices & Managed & {quantity?: number, tif?: string}} Values */

const priceLabels = { stopPrice: "Stop price", limitPrice: "Limit price", stopLoss: "Stop", takeProfit: "Target" };
const priceNames = /** @type {(keyof Prices)[]} */ (Object.keys(priceLabels));

/** @type {Record<string, string>} The argument that takes each value away. */
const removals = {
  stopLoss: "removeStop",
  takeProfit: "removeTarget",
  trail: "removeTrail",
  breakEvenAtR: "removeBreakEven",
  targets: "removeTargets",
};

const waitsText = "The change is waiting for approval. Nothing has changed yet.";

/** The arguments that turn one set of values into the other. @param {Values} old @param {Values} now @returns {Partial<ChangeRequest>} */
function difference(old, now) {
  const changed = Object.entries(now).filter(
    ([name, value]) => JSON.stringify(value) !== JSON.stringify(old[/** @type {keyof Values} */ (name)]),
  );
  if (changed.length === 0) throw new Incomplete("Change a value to see its effect");
  return Object.fromEntries(
    changed.map(([name, value]) => (value === undefined ? [removals[name], true] : [name, value])),
  );
}

/** @param {string} name @param {string} old @param {string} now @returns {Row} */
const changeRow = (name, old, now) => (old === now ? [name, old] : [name, `${old} → ${now}`, "changed"]);

/** @param {ChangeCheck} check @returns {Row[]} */
function changeRows({ before, after, currency }) {
  /** @param {string} name @param {(terms: ChangeCheck["after"]) => string} text */
  const row = (name, text) => changeRow(name, text(before), text(after));
  return [
    row("Quantity", (terms) => quantity(terms.quantity)),
    ...priceNames
      .filter((name) => before[name] ?? after[name])
      .map((name) => row(priceLabels[name], (terms) => levelText(terms.symbol, terms[name]))),
    ...(before.tif === after.tif ? [] : [row("Time in force", (terms) => terms.tif.toUpperCase())]),
    row("Value", (terms) => money(terms.value, currency)),
    row("Loss at the stop", (terms) => riskText(terms, currency)),
    row("Reward to risk", ratioText),
  ];
}

/** @param {Terms} a @param {Terms} b */
const sameTerms = (a, b) =>
  a.symbol === b.symbol &&
  a.quantity === b.quantity &&
  a.tif === b.tif &&
  priceNames.every((name) => a[name] === b[name]);

/**
 * After a lost reply, a change shows either as made or as awaiting approval.
 * @param {ChangeRequest} request @returns {Promise<"made" | "waits" | undefined>}
 */
async function findChange(request) {
  const { before, after } = await call("check_change", request);
  if (sameTerms(before, after)) return "made";
  const { orders } = await call("get_orders", {
    accountKey: request.accountKey,
    status: "pendingApproval",
    limit: 1000,
  });
  return orders.some((order) => order.isChange && sameTerms(order, after)) ? "waits" : undefined;
}

/** @param {ChangeRequest} request @returns {Write} */
const orderWrite = (request) => ({
  async send() {
    const order = await call("modify_order", request);
    const outcome = orderOutcome(order);
    return order.isChange ? { ...outcome, text: waitsText } : { ...outcome, text: `Changed. ${outcome.text}` };
  },
  async find() {
    const found = await findChange(request);
    return found && { text: found === "made" ? "The order has been changed." : waitsText };
  },
});

/** The prices of an order that can be changed. Once an entry has begun to fill, its stop and target are its position's. @param {Order} order */
export const changeablePrices = (order) =>
  priceNames.filter((name) =>
    name === "stopLoss" || name === "takeProfit" ? order.type === "oco" || order.filledQuantity === 0 : order[name],
  );

/** @param {Account} account @param {Order} order @param {Prices} [moved] Opens at the confirmation of this change. */
export function askOrderChange(account, order, moved) {
  const { accountKey, capabilities } = account;
  const size = numberField("Quantity", "quantity", order.quantity);
  size.input.disabled = !capabilities.modifyQuantity && order.heldBy !== "gateway";
  const prices = changeablePrices(order).map((name) => ({
    name,
    ...numberField(priceLabels[name], name, moved?.[name] ?? order[name]),
  }));
  const offersTIF = !order.heldBy && capabilities.day && capabilities.gtc && order.tif !== "ioc";
  const tif = offersTIF ? timeInForce(account, false, order.tif) : undefined;
  return askTrade({
    title: "Change an order",
    account,
    verb: "Change order",
    editLabel: moved && "Edit",
    fields: [
      fieldRow(size.element, tif && field("Time in force", tif)),
      fieldRow(...prices.map(({ element }) => element)),
    ],
    /** @returns {ChangeRequest} */
    read() {
      const levels = prices.map(({ name, read, require }) => [name, name in removals ? read() : require()]);
      const now = { quantity: size.require(), tif: tif?.value ?? order.tif, ...Object.fromEntries(levels) };
      return { accountKey, orderID: order.orderID, ...difference(order, now) };
    },
    async check(request) {
      const check = await call("check_change", request);
      return { ...verdictOf(check), summary: `Change ${headline(check.before)}`, rows: changeRows(check) };
    },
    write: orderWrite,
  });
}

/** @param {Position & {pending?: Order, warnings?: string[]}} position @returns {Outcome} */
function positionOutcome(position) {
  const { symbol, stopLoss, takeProfit, pending, warning, warnings = [] } = position;
  const bare = stopLoss !== null && !position.protected;
  const levels = `stop ${levelText(symbol, stopLoss)}, target ${levelText(symbol, takeProfit)}`.toLowerCase();
  return {
    text: pending ? waitsText : `${headline(position)}: ${levels}.${bare ? " Its stop is not in place." : ""}`,
    warnings: [...(warning ? [warning] : []), ...warnings].map(plain),
    alarm: bare,
  };
}

/** @param {ChangeRequest} request @param {Managed} old @returns {Managed} */
const managedAfter = (request, old) => ({
  trail: request.removeTrail ? undefined : (request.trail ?? old.trail),
  breakEvenAtR: request.removeBreakEven ? undefined : (request.breakEvenAtR ?? old.breakEvenAtR),
  targets: request.removeTargets ? undefined : (request.targets ?? old.targets),
});

/** @param {ChangeRequest} request @param {Position} old @returns {Write} */
const positionWrite = (request, old) => ({
  send: async () => positionOutcome(await call("modify_position", request)),
  async find() {
    const found = await findChange(request);
    if (found !== "made") return found && { text: waitsText };
    const { positions } = await call("get_positions", { accountKey: request.accountKey });
    const now = positions.find(({ positionID }) => positionID === request.positionID);
    if (!now) return undefined;
    /** @param {Managed} managed */
    const text = (managed) => managedRows(old.symbol, managed).join();
    const changesManaged = text(managedAfter(request, old)) !== text(old);
    return changesManaged && text(now) === text(old) ? undefined : positionOutcome(now);
  },
});

/** @param {ChangeRequest} request @param {Position} position @returns {Promise<Review<ChangeRequest>>} */
async function reviewPositionChange(request, position) {
  const check = await call("check_change", request);
  const old = managedRows(position.symbol, position);
  const managed = managedRows(position.symbol, managedAfter(request, position))
    .map(([name, now], index) => changeRow(name, old[index]?.[1] ?? "", now))
    .filter(([, text]) => text !== "None");
  return {
    ...verdictOf(check),
    summary: `${headline({ ...position, quantity: check.after.quantity })}, position ${position.positionID}`,
    rows: [...changeRows(check), ...managed],
  };
}

/** @param {Account} account @param {Position} position @param {Prices} [moved] Opens at the confirmation of this change. */
export function askPositionChange(account, position, moved) {
  const stop = numberField("Stop", "stopLoss", moved?.stopLoss ?? position.stopLoss);
  const target = numberField("Target", "takeProfit", moved?.takeProfit ?? position.takeProfit);
  const managed = managedFields(position);
  const old = {
    stopLoss: position.stopLoss ?? undefined,
    takeProfit: position.takeProfit ?? undefined,
    ...managed.read(),
  };
  return askTrade({
    title: "Change the stop and target",
    account,
    verb: "Make the change",
    editLabel: moved && "Edit",
    fields: [
      fieldRow(stop.element, target.element),
      more(Boolean(position.trail ?? position.breakEvenAtR ?? position.targets), ...managed.elements),
    ],
    /** @returns {ChangeRequest} */
    read: () => ({
      accountKey: account.accountKey,
      positionID: position.positionID,
      ...difference(old, { stopLoss: stop.read(), takeProfit: target.read(), ...managed.read() }),
    }),
    check: (request) => reviewPositionChange(request, position),
    write: (request) => positionWrite(request, position),
  });
}
