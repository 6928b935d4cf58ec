// Follows the chosen account, and the halts and approvals of them all.
/** @import { Account, AccountStatus, AuditEntry, Book } from "./types.js" */
import { showBlotter } from "./blotter.js";
import { call, can, explain } from "../core/client.js";
import { current } from "./current.js";
import { followEvents, onMissedEvents, onServerEvent } from "../core/events.js";
import { haltBanner, modeBadge, offerHalt, showApprovals } from "./decisions.js";
import { banner, button, byID, el, menu, show, span } from "../core/dom.js";
import { figure, moment, signed, tone } from "../core/format.js";
import { poll } from "../core/poll.js";

const accountItem = "tickside.account";
const recentRows = 30;

/**
 * Open orders are read apart, so that no number of newer ones hides one.
 * @param {"get_orders" | "list_gtt_orders"} tool
 * @param {string} accountKey
 */
async function readOrders(tool, accountKey) {
  const recent = await call(tool, { accountKey, limit: recentRows });
  const open = recent.nextCursor
    ? (await call(tool, { accountKey, status: "open", limit: 10_000 })).orders
    : recent.orders.filter((order) => !["filled", "cancelled", "expired", "rejected"].includes(order.status));
  const ended = recent.orders.filter((order) => !open.some(({ orderID }) => orderID === order.orderID));
  return { open, all: [...open, ...ended], warning: recent.warning };
}

/** @param {string} accountKey @returns {Promise<Book>} */
async function readBook(accountKey) {
  const [balances, { positions }, orders, gtts] = await Promise.all([
    call("get_account_balances", { accountKey }),
    call("get_positions", { accountKey }),
    readOrders("get_orders", accountKey),
    readOrders("list_gtt_orders", accountKey),
  ]);
  return { balances, positions, orders, gtts };
}

/** @param {Book["balances"]} balances */
function balanceFigures({ currency, equity, available, unrealizedPnl }) {
  /** @param {string} name @param {string} value @param {string} [className] */
  const item = (name, value, className = "") => el("div", {}, el("dt", {}, name), el("dd", { className }, value));
  return [
    item("Equity", `${figure(equity, 2)} ${currency}`),
    item("Available", figure(available, 2)),
    item("Open P&L", signed(unrealizedPnl), tone(unrealizedPnl)),
  ];
}

/** @param {(book: Book | undefined) => void} onBook */
export function startAccount(onBook) {
  /** @type {Account[]} */
  let accounts = [];
  /** @type {AccountStatus[]} */
  let statuses = [];
  /** @type {Book | undefined} */
  let book;
  /** @type {AuditEntry[] | undefined} */
  let audit;
  let problem = "",
    readAt = "";

  if (!can("get_positions")) {
    offerHalt(() => {});
    byID("account").append(span("mode", "No account access"));
    showBlotter(undefined, undefined, "Reading an account needs a key with AccountsRead");
    return;
  }

  const chosen = () =>
    accounts.find(({ accountKey }) => accountKey === sessionStorage.getItem(accountItem)) ?? accounts.at(0);

  /** @param {string} accountKey */
  function choose(accountKey) {
    sessionStorage.setItem(accountItem, accountKey);
    book = undefined;
    problem = "";
    draw();
    reading.now();
  }

  const reading = poll(
    async () => {
      try {
        ({ accounts } = await call("enum_trading_accounts", {}));
        const accountKey = chosen()?.accountKey ?? "";
        const [status, read] = await Promise.allSettled([call("system_status", {}), readBook(accountKey)]);
        if (status.status === "fulfilled") statuses = status.value.accounts;
        if (accountKey !== chosen()?.accountKey) return;
        if (read.status === "rejected") throw read.reason;
        [book, readAt] = [read.value, new Date().toISOString()];
        if (status.status === "rejected") throw status.reason;
        problem = "";
      } catch (error) {
        problem = explain(error);
      }
      draw();
      // A broker rations requests, and watching must not use up what its orders need.
    },
    () => (accounts.every(({ driver }) => driver === "paper") ? 1200 : 15_000),
  );

  // The audit log costs a broker nothing, and says when there is something new to read.
  if (can("get_audit_log")) {
    poll(
      async () => {
        const entries = await call("get_audit_log", { limit: recentRows }).then(
          (log) => log.entries,
          () => audit,
        );
        if (JSON.stringify(entries) === JSON.stringify(audit)) return;
        if (audit) reading.now();
        audit = entries;
        draw();
      },
      () => 1200,
    );
  }

  /** @param {AccountStatus} status */
  function alerts(status) {
    const { accountKey, pendingApproval, unknownOrders } = status;
    const elsewhere = accountKey !== chosen()?.accountKey;
    return [
      status.halted && haltBanner(status, reading.now),
      status.problem && banner("bad", `The broker of ${accountKey} cannot be read`, status.problem),
      unknownOrders > 0 &&
        banner(
          "bad",
          `Orders of unknown outcome on ${accountKey}: ${unknownOrders}`,
          "The broker may have them. Do not place them again.",
        ),
      elsewhere &&
        pendingApproval > 0 &&
        banner(
          "",
          `Awaiting approval on ${accountKey}: ${pendingApproval}`,
          "",
          button("Show", "", () => choose(accountKey)),
        ),
    ];
  }

  function draw() {
    const account = chosen();
    show(byID("account"), [accounts, account], () =>
      account
        ? [
            modeBadge(account),
            accounts.length > 1
              ? menu(
                  "Account",
                  accounts.map(({ accountKey, mode }) => [accountKey, `${accountKey} (${mode})`]),
                  account.accountKey,
                  choose,
                )
              : account.accountKey !== account.mode && span("muted", account.accountKey),
          ]
        : [span("mode", "Mode unknown")],
    );
    show(byID("balances"), book?.balances, () => (book ? balanceFigures(book.balances) : []));
    document.body.classList.toggle("stale", problem !== "");

    const warnings = [...(book?.balances.warnings ?? []), book?.orders.warning ?? ""].filter(Boolean);
    const staleness = problem && book && `As of ${moment(readAt)} UTC. ${problem}`;
    show(
      byID("alerts"),
      [account, statuses.map((status) => ({ ...status, limits: null })), warnings, staleness],
      () => [
        staleness && banner("", "The account is out of date", staleness),
        ...statuses.flatMap(alerts),
        ...warnings.map((warning) => banner("", "Old figures", warning)),
      ],
    );

    const open = book ? [...book.orders.open, ...book.gtts.open] : [];
    const pending = [
      ...new Map(
        open.filter(({ status }) => status === "pendingApproval").map((order) => [order.orderID, order]),
      ).values(),
    ];
    showApprovals(pending.reverse(), reading.now);
    const waiting = statuses.reduce((sum, status) => sum + status.pendingApproval, 0);
    document.title = waiting ? `(${waiting}) Tickside` : "Tickside";
    showBlotter(book, audit, problem || "Loading…");
    onBook(book);
    current.set(account, book);
  }

  current.addEventListener("refresh", reading.now);
  onServerEvent(["order", "fill", "protection", "approval", "halt", "resume"], reading.now);
  onMissedEvents(reading.now);
  followEvents();
  offerHalt(reading.now);
  draw();
}
