// Events in words, and the notices that tell of them as they happen.
/** @import { ServerEvent } from "../core/types.js" */
import { toast } from "../core/dialog.js";
import { onServerEvent } from "../core/events.js";
import { quantity, signed, words } from "../core/format.js";
import { plain } from "../trade/wording.js";
import { average, sideTone } from "./orders.js";

/** Older notices make way for newer, as the Activity tab keeps them all. */
const mostNotices = 4;

/** @type {Record<string, string>} */
const fillLabels = { stopLoss: "Stopped out", takeProfit: "Target reached" };

/** @param {ServerEvent} event */
export function eventLabel({ type, reason = "", protected: covered }) {
  if (type === "fill") return fillLabels[reason] ?? "Fill";
  if (type === "protection") return covered ? "Protected" : "Unprotected";
  return words(type);
}

/** @param {ServerEvent} event */
export function eventText({ type, message, reason, symbol = "", side = "", ...fill }) {
  if (type === "fill") {
    const verb = sideTone({ side }) === "up" ? "Bought" : "Sold";
    return `${verb} ${quantity(fill.quantity)} ${symbol} at ${average(symbol, fill.price ?? null)}.`;
  }
  const explains = reason && !message.includes(reason) && fill.status !== "pendingApproval" && type !== "strategy";
  return explains ? `${message} ${plain(reason)}` : message;
}

/** @param {ServerEvent} event */
export const needsAttention = ({ type, reason, protected: covered }) =>
  ["alert", "strategy", "halt"].includes(type) || (type === "fill" && reason === "stopLoss") || covered === false;

/** A notice that needs attention stays until it is dismissed. @param {() => boolean} namesAccounts */
export function startNotices(namesAccounts) {
  /** @type {HTMLElement[]} */
  let notices = [];
  onServerEvent(["fill", "protection", "alert", "strategy"], (event) => {
    if (event.type === "protection" && event.protected === undefined) return; // a stop-out, of which its fill tells
    const { accountKey, realizedPnl } = event;
    const label = eventLabel(event) + (accountKey && namesAccounts() ? ` on ${accountKey}` : "");
    const result = realizedPnl ? ` Realised ${signed(realizedPnl)}.` : "";
    const notice = toast(`${label}: ${eventText(event)}${result}`, needsAttention(event));
    notice.classList.toggle("attention", event.type === "alert" || event.type === "strategy");
    notices = [...notices.filter(({ isConnected }) => isConnected), notice];
    // One that would have gone by itself goes first.
    if (notices.length > mostNotices) (notices.find((other) => !other.matches(".bad")) ?? notices[0]).remove();
  });
}
