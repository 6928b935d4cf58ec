// Follows the chosen account, and the halts and approvals of them all.
//
// An event makes it read at once, and a timer keeps the open profit moving. Both take the gateway's snapshot as it is.
// The broker is asked only when the person opens the account, comes back to it or presses Refresh, and while it is down.
/** @import { Account, AccountStatus, Book } from "./types.js" */
import { call, can, explain, session } from "../core/client.js";
import { byID, el, menu, show, span } from "../core/dom.js";
import { followEvents, onMissedEvents, onServerEvent } from "../core/events.js";
import { figure, signed, tone } from "../core/format.js";
import { poll } from "../core/poll.js";
import { showApprovals } from "./approvals.js";
import { UnknownOrders, showBanners } from "./banners.js";
import { Blotter } from "./blotter.js";
import { current } from "./current.js";
import { offerHalt } from "./decisions.js";
import { startNotices } from "./notices.js";
import { modeBadge } from "./orders.js";
import { readBook } from "./reads.js";

const accountItem = "tickside.account";
const pauseMs = 1500;
/** The least time between two requests to a broker that the person has not asked for. */
const brokerPauseMs = 15_000;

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

/** @param {AccountStatus[]} statuses */
function countInTitle(statuses) {
  const waiting = statuses.reduce((sum, status) => sum + status.pendingApproval, 0);
  document.title = waiting ? `(${waiting}) Tickside` : "Tickside";
}

/** A hidden tab reads nothing else, but its title must go on counting. */
function countWhileHidden() {
  let latest = 0;
  async function count() {
    if (!document.hidden) return;
    const turn = ++latest;
    const status = await call("system_status", { cached: true }).catch(() => undefined);
    if (status && turn === latest) countInTitle(status.accounts);
  }
  onServerEvent(["approval"], count);
  onMissedEvents(count);
}

/** @param {Partial<Book>} parts @returns {Book | undefined} */
const wholeBook = ({ balances, positions, orders, gtts }) =>
  balances && positions && orders && gtts && { balances, positions, orders, gtts };

/** @param {(book: Book | undefined) => void} onBook */
export function startAccount(onBook) {
  /** @type {Account[]} */
  let accounts = [];
  /** @type {AccountStatus[]} */
  let statuses = [];
  /** @type {Partial<Book>} */
  let parts = {};
  let problem = "";
  let askingBroker = false;
  let askedBrokerAt = 0;
  /** Rises when the scopes or the time zone change, so that everything is drawn again. */
  let revision = 0;
  const unknown = new UnknownOrders();
  const reading = poll(read, () => pauseMs);
  const blotter = new Blotter(reading.now, askBroker);

  const chosen = () =>
    accounts.find(({ accountKey }) => accountKey === sessionStorage.getItem(accountItem)) ?? accounts.at(0);

  /** Has the snapshot renewed. It runs beside the reads, so that a slow broker delays no approval. */
  async function askBroker() {
    const account = chosen();
    if (!account || askingBroker) return;
    askingBroker = true;
    await call("get_account_balances", { accountKey: account.accountKey }).catch(() => {}); // the snapshot has the cause
    askingBroker = false;
    askedBrokerAt = account.accountKey === chosen()?.accountKey ? Date.now() : 0;
    reading.now();
  }

  const askBrokerIfDue = () => void (Date.now() - askedBrokerAt > brokerPauseMs && askBroker());

  /** @param {string} accountKey */
  function choose(accountKey) {
    sessionStorage.setItem(accountItem, accountKey);
    [parts, problem, askedBrokerAt] = [{}, "", 0];
    blotter.forget();
    draw();
    reading.now();
  }

  async function read() {
    try {
      if (can("get_positions")) await readAccount();
      else [accounts, statuses, parts, problem] = [[], [], {}, ""];
    } catch (error) {
      problem = explain(error);
    }
    draw();
  }

  async function readAccount() {
    ({ accounts } = await call("enum_trading_accounts", {}));
    const accountKey = chosen()?.accountKey ?? "";
    if (!askedBrokerAt || problem) askBrokerIfDue();
    const book = await readBook(accountKey, blotter.lengths);
    if (accountKey !== chosen()?.accountKey) return;
    parts = { ...parts, ...book.parts };
    problem = book.failure ? explain(book.failure) : "";
    draw();
    const [status] = await Promise.all([call("system_status", { cached: true }), blotter.readLog(accountKey)]);
    statuses = status.accounts;
    unknown.note(statuses);
  }

  function drawHeader() {
    const account = chosen();
    show(byID("account"), [accounts, account, revision], () => {
      if (!account) return [span("mode", can("get_positions") ? "Mode unknown" : "No account access")];
      /** @type {[string, string][]} */
      const choices = accounts.map(({ accountKey, mode }) => [accountKey, `${accountKey} (${mode})`]);
      return [
        modeBadge(account),
        accounts.length > 1
          ? menu("Account", choices, account.accountKey, choose)
          : account.accountKey !== account.mode && span("muted", account.accountKey),
      ];
    });
    const { balances } = parts;
    show(byID("balances"), balances && { ...balances, asOf: null }, () => (balances ? balanceFigures(balances) : []));
    offerHalt();
  }

  function draw() {
    const [account, book] = [chosen(), wholeBook(parts)];
    const state = { account, parts, problem, revision };
    document.body.classList.toggle("stale", problem !== "");
    drawHeader();
    showBanners(state, statuses, unknown, choose);
    showApprovals(state);
    blotter.show(state, !unknown.lasts(account?.accountKey ?? ""));
    countInTitle(statuses);
    onBook(book);
    current.set(account, book);
  }

  function redraw() {
    revision++;
    draw();
  }

  session.addEventListener("tools", redraw);
  session.addEventListener("tools", reading.now);
  document.addEventListener("timezone", redraw);
  document.addEventListener("visibilitychange", () => document.hidden || askBrokerIfDue());
  current.addEventListener("refresh", reading.now);
  onServerEvent(["order"], (event) => unknown.noteEvent(event));
  onServerEvent(
    ["order", "fill", "protection", "approval", "halt", "resume", "connection", "alert", "strategy"],
    reading.now,
  );
  onMissedEvents(reading.now);
  countWhileHidden();
  startNotices(() => accounts.length > 1);
  followEvents();
  draw();
}
