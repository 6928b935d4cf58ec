// The list of what awaits approval, shown above every view.
/** @import { AccountState } from "./types.js" */
import { can } from "../core/client.js";
import { button, byID, el, show, span } from "../core/dom.js";
import { moment, zoneName } from "../core/format.js";
import { askDecision } from "./decisions.js";
import { openOrders } from "./orders.js";
import { briefText, subject } from "./request.js";

/** @param {AccountState} state */
export function showApprovals({ parts, revision }) {
  const pending = openOrders(parts)
    .filter(({ status }) => status === "pendingApproval")
    .reverse();
  const lack = can("reject_order") ? "Approving needs a server with --enable-write" : "Approving needs an Operator key";
  show(byID("approvals"), [pending, revision], () =>
    pending.map((order) => {
      const row = el(
        "div",
        { className: "banner" },
        el(
          "p",
          {},
          el("strong", {}, "Awaiting approval"),
          " ",
          el("b", {}, subject(order)),
          order.expiresAt && span("muted", ` · lapses at ${moment(order.expiresAt).slice(11, 16)} ${zoneName()}`),
          el("br"),
          briefText(order),
        ),
        !can("approve_order") && span("muted", lack),
        can("reject_order") && button("Reject", "reject", () => askDecision(order, "Reject")),
        can("approve_order") && button("Approve", "approve primary", () => askDecision(order, "Approve")),
      );
      row.dataset.key = order.orderID;
      return row;
    }),
  );
}
