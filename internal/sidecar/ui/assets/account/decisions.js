// What only a person decides: approving and rejecting orders, halting and resuming.
/** @import { AccountStatus, Order } from "./types.js" */
import { call, can } from "../core/client.js";
import { ask, toast } from "../core/dialog.js";
import { banner, button, byID, el, field, show, span } from "../core/dom.js";
import { moment, words } from "../core/format.js";
import { current } from "./current.js";
import { headline, terms } from "./orders.js";

/** @param {{mode: string}} account */
export const modeBadge = ({ mode }) => span(`mode ${mode}`, mode);

const reasonInput = () => el("input", { name: "reason", maxLength: 500, autocomplete: "off" });

/** @param {Order} order */
function subject(order) {
  if (order.proposal) return `The strategy run ${order.runID}`;
  return order.isChange ? `A change on ${order.symbol}` : headline(order);
}

/** @param {Order} order */
const kind = (order) => (order.proposal ? "run" : order.isChange ? "change" : "order");

/** @param {Order} order */
const summary = (order) =>
  order.proposal ? `capital ${order.proposal.capital} ${order.proposal.currency}` : terms(order);

/** A run's rules, symbols and limits, in full. @param {Order} order */
function proposed({ proposal }) {
  if (!proposal) return false;
  const { spec, symbols, limits } = proposal;
  return el("pre", { className: "proposal", tabIndex: 0 }, JSON.stringify({ spec, symbols, limits }, null, 2));
}

/** The usual reason says only that the order waits. @param {Order} order */
const caveat = ({ reason = "" }) =>
  reason.startsWith("an operator must approve it") ? "" : reason.replace(/^./, (letter) => letter.toUpperCase());

/** @param {Order} order @param {"Approve" | "Reject"} verb */
export function askDecision(order, verb) {
  const { refresh } = current;
  const { orderID, accountKey } = order;
  const reason = reasonInput();
  ask(
    `${verb} this ${kind(order)}?`,
    [
      el("p", {}, modeBadge(order), ` ${accountKey} · ${orderID}`),
      el("p", {}, el("b", {}, subject(order)), el("br"), summary(order)),
      el("p", { className: "warn" }, caveat(order)),
      proposed(order),
      verb === "Reject" && field("Reason (optional)", reason),
    ],
    {
      label: verb === "Approve" && order.mode === "live" ? "Approve with real money" : verb,
      className: verb === "Approve" ? "primary" : "danger",
      async run() {
        const result = await call(verb === "Approve" ? "approve_order" : "reject_order", {
          orderID,
          accountKey,
          reason: reason.value,
        }).finally(refresh);
        const unprotected = result.protected === false && result.stopLoss !== undefined;
        const done = { run: "approved", change: "made", order: "filled" }[kind(order)];
        const outcome = result.status === "filled" ? done : words(result.status).toLowerCase();
        toast(
          `${subject(order)}: ${outcome}.${unprotected ? " Its stop is not in place." : ""}`,
          unprotected || result.status === "unknown",
        );
      },
    },
  );
}

/** @param {Order[]} pending @param {() => void} refresh */
export function showApprovals(pending, refresh) {
  const lack = can("reject_order") ? "Approving needs a server with --enable-write" : "Approving needs an Operator key";
  show(byID("approvals"), pending, () =>
    pending.map((order) =>
      el(
        "div",
        { className: "banner" },
        el(
          "p",
          {},
          el("strong", {}, "Awaiting approval"),
          " ",
          el("b", {}, subject(order)),
          ` · ${summary(order)}`,
          order.expiresAt && span("muted", ` · lapses at ${moment(order.expiresAt).slice(11, 16)} UTC`),
          caveat(order) && el("div", { className: "warn" }, caveat(order)),
        ),
        !can("approve_order") && span("muted", lack),
        can("reject_order") && button("Reject", "reject", () => askDecision(order, "Reject")),
        can("approve_order") && button("Approve", "approve primary", () => askDecision(order, "Approve")),
      ),
    ),
  );
}

/** The button stays whatever else has failed. @param {() => void} refresh */
export function offerHalt(refresh) {
  if (!can("halt_trading")) return;
  byID("halt").append(
    button("Halt trading", "danger", () => {
      const reason = reasonInput();
      ask(
        "Halt trading on every account?",
        [
          el(
            "p",
            {},
            "Working entries are cancelled and new ones refused. Positions stay open, with their stops. " +
              "Resuming needs an Operator key.",
          ),
          field("Reason (optional)", reason),
        ],
        {
          label: "Halt",
          className: "danger",
          run: () =>
            call("halt_trading", { reason: reason.value.trim() || "Halted from the workspace." }).finally(refresh),
        },
      );
    }),
  );
}

/** @param {AccountStatus} account @param {() => void} refresh */
export function haltBanner(account, refresh) {
  const { accountKey, haltReason = "" } = account;
  const resume = () =>
    ask(
      "Resume trading?",
      [el("p", {}, modeBadge(account), ` ${accountKey}`), el("p", {}, `It was halted because: ${haltReason}`)],
      {
        label: "Resume",
        async run() {
          const { accounts } = await call("resume_trading", { accountKey }).finally(refresh);
          const still = accounts.find((other) => other.accountKey === accountKey && other.halted);
          if (still) toast(`Still halted: ${still.haltReason}`, true);
        },
      },
    );
  return banner(
    "bad",
    `Trading is halted on ${accountKey}`,
    haltReason,
    can("resume_trading") ? button("Resume", "resume", resume) : span("muted", "Resuming needs an Operator key"),
  );
}
