// The form that starts a strategy run.
import { current } from "../account/current.js";
import { modeBadge } from "../account/decisions.js";
import { call } from "../core/client.js";
import { ask, toast } from "../core/dialog.js";
import { el, field } from "../core/dom.js";
import { figure } from "../core/format.js";
import { announce, box, numberInput, numberOf, textInput } from "./parts.js";

/** Such as `run-20260715-3f9a`. */
function newRunID() {
  const day = new Date().toISOString().slice(0, 10).replaceAll("-", "");
  const [random] = crypto.getRandomValues(new Uint16Array(1));
  return `run-${day}-${random.toString(16).padStart(4, "0")}`;
}

/** Offers to trade a spec on the chosen account. @param {object} spec As run_backtest takes. */
export function askStart(spec) {
  const { account, book } = current;
  if (!account) return toast("A strategy cannot be started until the account has been read.", true);
  const live = account.mode === "live";
  // The form keeps one runID, so pressing Start again after a lost reply cannot start a second run.
  const runID = textInput("runID", { value: newRunID(), required: true, maxLength: 48 });
  const capital = numberInput("capital", undefined, {
    required: true,
    min: "0",
    placeholder: book ? `Up to ${figure(book.balances.equity, 2)}` : "",
  });
  const drawdown = numberInput("maxDrawdownPct", undefined, { min: "0", max: "100", placeholder: "Never" });
  ask(
    "Start a strategy",
    [
      el("p", {}, modeBadge(account), ` ${account.accountKey}`),
      el("pre", { className: "proposal", tabIndex: 0 }, JSON.stringify(spec, null, 2)),
      box(
        "field-row",
        field(book ? `Capital, ${book.balances.currency}` : "Capital", capital),
        field("Pause at a drawdown of, %", drawdown),
      ),
      field("Name of the run", runID),
      el(
        "p",
        { className: live ? "down" : "muted" },
        `It will place orders ${live ? "with real money" : "on this account"}, unattended, until you stop it.`,
      ),
    ],
    {
      label: live ? "Start with real money" : "Start",
      async run() {
        const run = await call("start_strategy", {
          runID: runID.value.trim(),
          spec,
          capital: capital.valueAsNumber,
          maxDrawdownPct: numberOf(drawdown),
          accountKey: account.accountKey,
        }).finally(current.refresh);
        const state = run.status === "pendingApproval" ? "awaits approval" : `is ${run.status}`;
        announce(`The run ${run.runID} ${state}.`, run.warnings);
        location.hash = `#strategies/${run.runID}`;
      },
    },
  );
}
