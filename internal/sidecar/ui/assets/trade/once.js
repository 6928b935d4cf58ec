// Gives each confirmed order one clientOrderID, and keeps it until the order's outcome is known, even across a reload.
/** @import { CloseRequest, OrderRequest, Write } from "./types.js" */
import { current } from "../account/current.js";
import { call } from "../core/client.js";
import { toast } from "../core/dialog.js";
import { randomID } from "../core/ids.js";
import { poll } from "../core/poll.js";
import { mayHaveHappened, toastOutcome } from "./dialog.js";
import { orderOutcome } from "./wording.js";

/** @typedef {"place_order" | "place_gtt_order" | "close_position"} OrderTool */
/** @typedef {{tool: OrderTool, request: OrderRequest | CloseRequest, summary: string, clientOrderID: string, sentAt: number}} Sent */

const storageItem = "tickside.unanswered";
const lookPauseMs = 3000;
/** No call waits in the server for this long, so one that has left no record by then never will. */
const patienceMs = 5 * 60_000;

/** The orders that this tab has sent, and has had no answer about. @returns {Sent[]} */
export const unanswered = () => JSON.parse(sessionStorage.getItem(storageItem) ?? "[]");

/** @param {Sent} sent */
const others = ({ clientOrderID }) => unanswered().filter((other) => other.clientOrderID !== clientOrderID);

/** @param {Sent} sent */
const forget = (sent) => sessionStorage.setItem(storageItem, JSON.stringify(others(sent)));

/** @param {Sent} sent */
async function find(sent) {
  const query = { accountKey: sent.request.accountKey, clientOrderID: sent.clientOrderID, limit: 1 };
  const { orders } = await call(sent.tool === "place_gtt_order" ? "list_gtt_orders" : "get_orders", query);
  if (!orders[0]) return undefined;
  forget(sent);
  return orderOutcome(orders[0]);
}

/** Goes on looking for an order after its dialog has gone. @param {string} clientOrderID */
function follow(clientOrderID) {
  const looking = poll(
    async () => {
      const sent = unanswered().find((other) => other.clientOrderID === clientOrderID);
      if (!sent) return looking.stop();
      try {
        const outcome = await find(sent);
        if (outcome) {
          toastOutcome(outcome);
          current.refresh();
        } else if (Date.now() - sent.sentAt > patienceMs) {
          forget(sent);
          toast(`${sent.summary}: it never arrived, so nothing was done.`, true);
        }
      } catch {
        // The page's other reads report an outage.
      }
    },
    () => lookPauseMs,
  );
}

/** Looks for the orders that were unanswered when the page was last left. */
export const followUnanswered = () => unanswered().forEach(({ clientOrderID }) => follow(clientOrderID));

/**
 * The same request as an unanswered one is taken for another try at it, and gets its id.
 * @param {OrderTool} tool @param {OrderRequest | CloseRequest} request @param {string} summary
 * @returns {Write}
 */
export function writeOnce(tool, request, summary) {
  const earlier = unanswered().find(
    (other) => other.tool === tool && JSON.stringify(other.request) === JSON.stringify(request),
  );
  const sent = earlier ?? { tool, request, summary, clientOrderID: `page-${randomID(3)}`, sentAt: 0 };
  return {
    async send() {
      const isFirstTry = sent.sentAt === 0;
      sent.sentAt = Date.now();
      sessionStorage.setItem(storageItem, JSON.stringify([...others(sent), sent]));
      try {
        const order = await call(tool, { ...request, clientOrderID: sent.clientOrderID });
        forget(sent);
        return orderOutcome(order);
      } catch (error) {
        if (isFirstTry && !mayHaveHappened(error)) forget(sent);
        throw error;
      }
    },
    find: () => find(sent),
    abandon: () => follow(sent.clientOrderID),
  };
}
