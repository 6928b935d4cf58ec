// The form that starts a strategy run.
/** @import { RunSource } from "./types.js" */
import { current } from "../account/current.js";
import { accountLine } from "../account/orders.js";
import { readSpecFile } from "../backtest/spec-file.js";
import { call, codeOf, explain } from "../core/client.js";
import { ask, toast } from "../core/dialog.js";
import { button, el, field, menu } from "../core/dom.js";
import { figure } from "../core/format.js";
import { announce, box, numberInput, numberOf, randomSuffix, textInput } from "./parts.js";

const example = `data: {symbol: DEMO-STOCK, timeframe: 1D}
long:
  entry: "close > sma(close, 50)"
  exit: "close < sma(close, 50)"
stop: {percent: 5}
size: {riskPct: 1}`;

/** Such as `run-20260715-3f9a`. */
function newRunID() {
  const day = new Date().toISOString().slice(0, 10).replaceAll("-", "");
  return `run-${day}-${randomSuffix()}`;
}

/** The fields in which a strategy is pasted, opened from a file, or named. */
function strategyFields() {
  const yaml = el("textarea", {
    name: "yaml",
    className: "code",
    rows: 9,
    required: true,
    spellcheck: false,
    autocapitalize: "off",
    ariaLabel: "The strategy, as YAML",
    placeholder: example,
  });
  const config = textInput("config", { required: true, placeholder: "ema-cross", disabled: true });
  const named = Object.assign(field("Name of the config", config), { hidden: true });
  const file = el("input", { type: "file", accept: ".yaml,.yml,.json,.txt", hidden: true });
  const open = button("Open a file…", "", () => file.click());
  const problem = el("p", { className: "down", role: "alert" });
  file.onchange = async () => {
    const [chosen] = file.files ?? [];
    file.value = "";
    if (!chosen) return;
    try {
      yaml.value = await readSpecFile(chosen);
      problem.textContent = "";
    } catch (error) {
      problem.textContent = `${chosen.name} cannot be opened. ${explain(error)}`;
    }
  };
  const source = menu(
    "Strategy",
    [
      ["yaml", "Paste its YAML"],
      ["config", "A config on the server"],
    ],
    "yaml",
    (value) => {
      yaml.hidden = yaml.disabled = open.hidden = value !== "yaml";
      named.hidden = config.disabled = value === "yaml";
    },
  );
  return {
    fields: [box("field-row", field("Strategy", source), open), file, problem, yaml, named],
    /** @returns {RunSource} */
    read: () => (config.disabled ? { yaml: yaml.value } : { config: config.value.trim() }),
  };
}

/** @param {object} spec */
const givenStrategy = (spec) => ({
  fields: [el("pre", { className: "proposal", tabIndex: 0 }, JSON.stringify(spec, null, 2))],
  read: () => ({ spec }),
});

/** Unlike an order, a start whose reply was lost may be sent again. @param {unknown} error @returns {never} */
function allowRepeat(error) {
  if (!["unreachable", "outcome_unknown"].includes(codeOf(error))) throw error;
  throw new Error(`${explain(error)} The run may have started. Trying again is safe: a name starts only one run.`);
}

/** Offers to trade a strategy on the chosen account. @param {object} [spec] As run_backtest takes; without it, the form asks. */
export function askStart(spec) {
  const { account, book } = current;
  if (!account) return toast("A strategy cannot be started until the account has been read.", true);
  const strategy = spec ? givenStrategy(spec) : strategyFields();
  const live = account.mode === "live";
  // The form keeps one runID, so pressing Start again after a lost reply cannot start a second run.
  const runID = textInput("runID", { value: newRunID(), required: true, maxLength: 48 });
  const capital = numberInput("capital", undefined, {
    required: true,
    inputMode: "decimal",
    placeholder: book ? `≤ ${figure(book.balances.equity, 2)}` : "",
  });
  const drawdown = numberInput("maxDrawdownPct", undefined, { inputMode: "decimal", placeholder: "Never" });
  ask(
    "Start a strategy",
    [
      accountLine(account),
      ...strategy.fields,
      box(
        "field-row",
        field(book ? `Capital, ${book.balances.currency}` : "Capital", capital),
        field("Pause at drawdown %", drawdown),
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
          ...strategy.read(),
          // Without a capital the run would size its orders from the whole account. 0 is refused.
          capital: numberOf(capital) ?? 0,
          maxDrawdownPct: numberOf(drawdown),
          accountKey: account.accountKey,
        })
          .catch(allowRepeat)
          .finally(current.refresh);
        const state = run.status === "pendingApproval" ? "awaits approval" : `is ${run.status}`;
        announce(`The run ${run.runID} ${state}.`, run.warnings);
        location.hash = `#strategies/${run.runID}`;
      },
    },
  );
}
