// What only a person decides: approving, rejecting and settling orders, halting and resuming.
/** @import { AccountStatus, Order } from "./types.js" */
import { call, can, freeConnections } from "../core/client.js";
import { ask, toast } from "../core/dialog.js";
import { button, byID, el, field, menu, show } from "../core/dom.js";
import { onServerEvent } from "../core/events.js";
import { moment, words, zoneName } from "../core/format.js";
import { toastOutcome } from "../trade/dialog.js";
import { numberField } from "../trade/fields.js";
import { orderOutcome, plain } from "../trade/wording.js";
import { current } from "./current.js";
import { eventText } from "./notices.js";
import { accountLine, headline, pricing } from "./orders.js";
import { details, kindOf, subject } from "./request.js";

/** How long a halt may go unanswered before reads are dropped to make way for it. */
const haltWaitMs = 500;

const reasonInput = () => el("input", { name: "reason", maxLength: 500, autocomplete: "off" });

/** @param {Order} asked @param {Order} result */
function announce(asked, result) {
  const kind = kindOf(asked);
  if (kind !== "order" || result.status === "rejected") {
    const done = kind === "run" ? "approved" : "done";
    return toast(`${subject(asked)}: ${result.status === "filled" ? done : words(result.status).toLowerCase()}.`);
  }
  const warnings = result.warnings?.filter((warning) => !asked.warnings?.includes(warning));
  const outcome = orderOutcome({ ...result, warnings });
  // A fill has a notice of its own.
  if (outcome.alarm || warnings?.length || result.status !== "filled") toastOutcome(outcome);
}

/** Takes a form's button away if its request is decided elsewhere. @param {HTMLDialogElement} dialog @param {Order} order */
function followRequest(dialog, { accountKey, orderID }) {
  const open = new AbortController();
  dialog.addEventListener("close", () => open.abort());
  onServerEvent(
    ["approval"],
    (event) => {
      const submit = dialog.querySelector("[type=submit]:enabled"); // it is disabled while this form decides
      if (event.accountKey !== accountKey || event.orderID !== orderID || event.status === "pendingApproval") return;
      submit?.parentElement?.before(el("p", { className: "down", role: "alert" }, eventText(event)));
      submit?.remove();
    },
    open.signal,
  );
}

/** @param {Order} order @param {"Approve" | "Reject"} verb */
export function askDecision(order, verb) {
  const { orderID, accountKey, warnings = [] } = order;
  const approves = verb === "Approve";
  const realMoney = approves && order.mode === "live";
  const reason = reasonInput();
  const dialog = ask(
    `${verb} this ${kindOf(order)}?`,
    [
      accountLine(order, orderID),
      el("h3", { tabIndex: -1, autofocus: approves }, subject(order)),
      ...details(order),
      ...warnings.map((warning) => el("p", { className: "warn" }, plain(warning))),
      realMoney && el("p", { className: "down" }, "This account trades real money."),
      !approves && field("Reason (optional)", Object.assign(reason, { autofocus: true })),
    ],
    {
      label: realMoney ? "Approve with real money" : verb,
      className: realMoney ? "primary real-money" : approves ? "primary" : "danger",
      async run() {
        const decision = { orderID, accountKey, reason: reason.value };
        announce(order, await call(approves ? "approve_order" : "reject_order", decision).finally(current.refresh));
      },
    },
  );
  dialog.classList.add("decision");
  followRequest(dialog, order);
}

/** @param {Order} order */
function askSettlement(order) {
  const { orderID, accountKey } = order;
  const filled = numberField("Quantity that filled (blank for none)", "filledQuantity");
  const average = numberField("Average price", "averagePrice");
  const reason = reasonInput();
  /** @param {string} status */
  function showFields(status) {
    filled.element.hidden = status !== "cancelled" && status !== "expired";
    average.element.hidden = status === "" || status === "rejected";
  }
  /** @param {typeof filled} number */
  const numberIn = (number) => (number.element.hidden ? undefined : number.read());
  /** @type {[string, string][]} */
  const outcomes = [
    ["", "Choose…"],
    ["rejected", "It never arrived, or was rejected"],
    ["filled", "It filled in full"],
    ["cancelled", "It was cancelled"],
    ["expired", "It expired"],
  ];
  const outcome = Object.assign(menu("What became of it", outcomes, "", showFields), { required: true });
  showFields("");
  ask(
    "Settle this order",
    [
      accountLine(order, orderID),
      el("h3", {}, `${headline(order)} · ${pricing(order)}`),
      el(
        "p",
        {},
        `It was placed at ${moment(order.createdAt)} ${zoneName()}, and the broker has not said what became of it. ` +
          "Look it up in the broker's own records first. Settling only records the outcome; it does not send the order.",
      ),
      field("What became of it", outcome),
      filled.element,
      average.element,
      field("Reason (optional)", reason),
    ],
    {
      label: "Settle",
      async run() {
        const { status } = await call("settle_order", {
          orderID,
          accountKey,
          status: outcome.value,
          filledQuantity: numberIn(filled),
          averagePrice: numberIn(average),
          reason: reason.value,
        }).finally(current.refresh);
        toast(`${headline(order)} is recorded as ${words(status).toLowerCase()}.`);
      },
    },
  ).classList.add("decision");
}

/** @param {Order} order @param {string} [className] */
export const settleButton = (order, className = "") =>
  can("settle_order") &&
  Object.assign(
    button("Settle", `settle ${className}`, () => askSettlement(order)),
    { ariaLabel: `Settle ${headline(order)}` },
  );

function askHalt() {
  const reason = reasonInput();
  const effect =
    "Working entries are cancelled and new ones refused. Positions stay open, with their stops. " +
    "Resuming needs an Operator key.";
  ask("Halt trading on every account?", [el("p", {}, effect), field("Reason (optional)", reason)], {
    label: "Halt",
    className: "danger",
    async run() {
      const makingWay = setTimeout(freeConnections, haltWaitMs);
      try {
        await call("halt_trading", { reason: reason.value.trim() || "Halted from the workspace." });
      } finally {
        clearTimeout(makingWay);
        current.refresh();
      }
    },
  });
}

/** The button stays whatever else has failed. */
export function offerHalt() {
  show(byID("halt"), can("halt_trading"), () => [can("halt_trading") && button("Halt trading", "danger", askHalt)]);
}

/** @param {AccountStatus} account */
export function askResume(account) {
  const { accountKey, haltReason = "" } = account;
  ask("Resume trading?", [accountLine(account), el("p", {}, `It was halted because: ${haltReason}`)], {
    label: "Resume",
    async run() {
      const { accounts } = await call("resume_trading", { accountKey }).finally(current.refresh);
      const still = accounts.find((other) => other.accountKey === accountKey && other.halted);
      if (still) toast(`Still halted: ${still.haltReason}`, true);
    },
  });
}
