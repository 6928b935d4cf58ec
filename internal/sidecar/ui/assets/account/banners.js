// What is wrong with any account, shown above every view.
/** @import { AccountState, AccountStatus } from "./types.js" */
/** @import { ServerEvent } from "../core/types.js" */
import { banner, button, byID, show, span } from "../core/dom.js";
import { can } from "../core/client.js";
import { moment, zoneName } from "../core/format.js";
import { askResume, settleButton } from "./decisions.js";
import { headline, openOrders } from "./orders.js";

/** How long an order may be on its way to the broker before its outcome counts as unknown. */
const sendingMs = 2500;

/** Every order is unknown from when it is stored until the broker answers, and that moment is no cause for alarm. */
export class UnknownOrders {
  /** @type {Map<string, number>} Since when each account has had any. */
  #since = new Map();
  #firstRead = true;

  /** @param {AccountStatus[]} statuses */
  note(statuses) {
    for (const { accountKey, unknownOrders } of statuses) {
      if (!unknownOrders) this.#since.delete(accountKey);
      else if (!this.#since.has(accountKey)) this.#since.set(accountKey, this.#firstRead ? 0 : Date.now());
    }
    this.#firstRead = false;
  }

  /** The gateway announces an unknown order only once the broker has failed to answer. @param {ServerEvent} event */
  noteEvent({ status, accountKey = "" }) {
    if (status === "unknown") this.#since.set(accountKey, 0);
  }

  /** @param {string} accountKey */
  lasts = (accountKey) => Date.now() - (this.#since.get(accountKey) ?? Infinity) > sendingMs;
}

/** @param {AccountStatus} status */
const haltBanner = (status) =>
  banner(
    "bad",
    `Trading is halted on ${status.accountKey}`,
    status.haltReason ?? "",
    can("resume_trading")
      ? button("Resume", "resume", () => askResume(status))
      : span("muted", "Resuming needs an Operator key"),
  );

/**
 * @param {AccountState} state @param {AccountStatus[]} statuses @param {UnknownOrders} unknown
 * @param {(accountKey: string) => void} choose
 */
export function showBanners({ account, parts, problem, revision }, statuses, unknown, choose) {
  const doubtful = openOrders(parts).filter(({ status }) => status === "unknown");
  const shown = statuses.map((status) => ({
    ...status,
    limits: null,
    unknownOrders: unknown.lasts(status.accountKey) ? status.unknownOrders : 0,
  }));
  const brokerIsDown = statuses.some((status) => status.accountKey === account?.accountKey && status.problem);
  const warnings = [...(parts.balances?.warnings ?? []), brokerIsDown ? "" : parts.orders?.warning].filter(Boolean);
  const asOf = parts.balances?.asOf ? `As of ${moment(parts.balances.asOf)} ${zoneName()}. ` : "";
  const staleness = problem && parts.balances && asOf + (brokerIsDown ? "" : problem);

  /** @param {AccountStatus} status */
  function ofAccount(status) {
    const { accountKey, pendingApproval, unknownOrders } = status;
    const elsewhere = accountKey !== account?.accountKey;
    const goThere = () => button("Show", "", () => choose(accountKey));
    const [first] = elsewhere ? [] : doubtful;
    return [
      status.halted && haltBanner(status),
      status.problem && banner("bad", `The broker of ${accountKey} cannot be read`, status.problem),
      unknownOrders > 0 &&
        banner(
          "bad",
          `Orders of unknown outcome on ${accountKey}: ${unknownOrders}`,
          `${first ? `${doubtful.map(headline).join(", ")}. ` : ""}The broker may have them. Do not place them again.`,
          elsewhere && goThere(),
          first && (settleButton(first) || span("muted", "Settling needs an Operator key")),
        ),
      elsewhere &&
        pendingApproval > 0 &&
        banner("", `Awaiting approval on ${accountKey}: ${pendingApproval}`, "", goThere()),
    ];
  }

  show(byID("alerts"), [account, shown, doubtful, warnings, staleness, revision], () => [
    staleness && banner("", "The account is out of date", staleness),
    ...shown.flatMap(ofAccount),
    ...warnings.map((warning) => banner("", "Warning", warning ?? "")),
  ]);
}
