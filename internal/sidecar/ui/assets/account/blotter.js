// The tabs of positions, orders, GTTs, activity and the audit trail.
/** @import { AccountState, AuditEntry, Lengths, Log } from "./types.js" */
/** @import { Child } from "../core/dom.js" */
/** @import { ServerEvent } from "../core/types.js" */
import { can, explain } from "../core/client.js";
import { button, byID, el, empty, show, span } from "../core/dom.js";
import { moment, quantity, zoneName } from "../core/format.js";
import { openOrders } from "./orders.js";
import { mostRows, readActivity, readAudit } from "./reads.js";
import { activityTable, auditTable, orderTable, positionTable } from "./tables.js";

/** @typedef {"Positions" | keyof Lengths} Tab */

/** @type {Tab[]} */
const tabs = ["Positions", "Orders", "GTTs", "Activity", "Audit trail"];
const firstRows = 50;
const pageRows = 200;
/** A snapshot older than this is dated on the page. While anything is open, the gateway renews it sooner. */
const freshMs = 10_000;

/** @returns {Lengths} */
const firstLengths = () => ({ Orders: firstRows, GTTs: firstRows, Activity: firstRows, "Audit trail": firstRows });

export class Blotter {
  lengths = firstLengths();
  /** @type {Tab} */
  #tab = "Positions";
  /** @type {{activity?: Log<ServerEvent>, audit?: Log<AuditEntry>, problem?: string}} */
  #logs = {};
  /** @type {AccountState} */
  #state = { account: undefined, parts: {}, problem: "", revision: 0 };
  #sending = false;
  #pressed = false;
  #read;
  #askBroker;

  /** @param {() => void} read Reads the account again. @param {() => void} askBroker Does so from the broker. */
  constructor(read, askBroker) {
    this.#read = read;
    this.#askBroker = askBroker;
    byID("tabs").onkeydown = ({ key }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (!step) return;
      this.#open(tabs[(tabs.indexOf(this.#tab) + step + tabs.length) % tabs.length]);
      /** @type {HTMLElement | null} */ (byID("tabs").querySelector("[aria-selected=true]"))?.focus();
    };
    // A price that moved between the press and the release would replace the button, and lose the click.
    byID("book").onpointerdown = () => (this.#pressed = true);
    const release = () =>
      setTimeout(() => {
        this.#pressed = false;
        this.#draw();
      });
    for (const type of ["pointerup", "pointercancel", "contextmenu", "blur"]) addEventListener(type, release);
    byID("book").tabIndex = 0;
  }

  /** Drops what was read of another account. */
  forget() {
    [this.lengths, this.#logs] = [firstLengths(), {}];
  }

  /** Reads the log that the open tab shows, if it shows one. @param {string} accountKey */
  async readLog(accountKey) {
    const logs = this.#logs;
    try {
      if (this.#tab === "Activity") logs.activity = await readActivity(accountKey, this.lengths.Activity);
      else if (this.#tab === "Audit trail" && can("get_audit_log"))
        logs.audit = await readAudit(accountKey, this.lengths["Audit trail"]);
      logs.problem = "";
    } catch (error) {
      logs.problem = explain(error);
    }
  }

  /** @param {AccountState} state @param {boolean} sending Whether an unknown order may still be on its way. */
  show(state, sending) {
    [this.#state, this.#sending] = [state, sending];
    this.#draw();
  }

  /** @param {Tab} tab */
  #open(tab) {
    [this.#tab, this.lengths] = [tab, firstLengths()];
    this.#draw();
    byID("book").scrollTo(0, 0);
    this.#read();
  }

  #draw() {
    this.#drawTabs();
    if (this.#pressed) return;
    const { data, build } = this.#content();
    show(byID("book"), [this.#tab, data, this.#state.revision], build);
  }

  #drawTabs() {
    const { positions, orders, gtts, balances } = this.#state.parts;
    const counts = [positions?.length, orders?.open.length, gtts?.open.length];
    show(byID("tabs"), [this.#tab, counts], () =>
      tabs.map((name, i) =>
        Object.assign(
          button(counts[i] ? `${name} (${counts[i]})` : name, "", () => this.#open(name)),
          { role: "tab", name, ariaSelected: String(name === this.#tab) },
        ),
      ),
    );
    const asOf = balances?.asOf && Date.now() - Date.parse(balances.asOf) > freshMs && balances.asOf;
    const tall = byID("blotter").classList.contains("tall");
    const resize = () => {
      byID("blotter").classList.toggle("tall");
      this.#drawTabs();
    };
    show(byID("book-tools"), [asOf, tall, this.#state.revision], () => [
      asOf && span("muted", `As of ${moment(asOf).slice(0, 16)} ${zoneName()}`),
      asOf && button("Refresh", "refresh quiet", this.#askBroker),
      button(tall ? "Shrink" : "Enlarge", "resize quiet", resize),
    ]);
  }

  /** The open tab's data, and what builds its elements. @returns {{data: unknown, build: () => Child[]}} */
  #content() {
    const { parts, problem } = this.#state;
    const { positions, orders, gtts } = parts;
    const { activity, audit } = this.#logs;
    /** @param {string} title @param {string} [detail] */
    const message = (title, detail) => ({ data: title, build: () => [empty(title, detail)] });
    /**
     * @template Row
     * @param {Log<Row> | undefined} log @param {string} none @param {(rows: Row[]) => Child} build
     * @param {unknown} [also] Other data that the rows show.
     */
    const list = (log, none, build, also) => {
      if (!log) return message(problem || this.#logs.problem || "Loading…");
      if (!log.rows.length) return message(none);
      return { data: [log, also], build: () => [build(log.rows), log.more && this.#more(log.rows.length)] };
    };
    /** @param {typeof orders} read @param {string} none */
    const ordersOf = (read, none) =>
      list(read && { rows: read.all, more: read.more }, none, (rows) => orderTable(rows, this.#sending), this.#sending);

    if (!can("get_positions")) return message("Reading an account needs a key with AccountsRead");
    switch (this.#tab) {
      case "Positions": {
        const open = openOrders(parts);
        const log = positions && { rows: positions, more: false };
        return list(log, "No open positions", (rows) => positionTable(rows, open), open);
      }
      case "Orders":
        return ordersOf(orders, "No orders yet");
      case "GTTs":
        return ordersOf(gtts, "No triggers yet");
      case "Activity":
        return list(activity, "Nothing has happened yet", activityTable);
      case "Audit trail": {
        if (!can("get_audit_log")) return message("The audit trail needs an Operator key");
        const known = [...(orders?.all ?? []), ...(gtts?.all ?? [])];
        return list(audit, "Nothing has been asked for yet", (rows) => auditTable(rows, known), known.length);
      }
    }
  }

  /** Says that the open list goes on. @param {number} shown */
  #more(shown) {
    const tab = /** @type {keyof Lengths} */ (this.#tab);
    const lengthen = () => {
      this.lengths[tab] = Math.min(this.lengths[tab] + pageRows, mostRows);
      this.#read();
    };
    return el(
      "p",
      { className: "older muted" },
      `Showing the newest ${quantity(shown)}.`,
      this.lengths[tab] < mostRows && button("Show older", "", lengthen),
    );
  }
}
