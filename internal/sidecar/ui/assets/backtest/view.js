// The view in which a strategy is edited and backtested.
/** @import { Backtest } from "./types.js" */
import { current } from "../account/current.js";
import { call, can, session } from "../core/client.js";
import { button, el, empty, fill } from "../core/dom.js";
import { box, checkField, viewHead } from "../views/parts.js";
import { askStart } from "../views/start-run.js";
import { Editor } from "./editor.js";
import { Report } from "./report.js";

const market = { call, bars: 2000 };
const reportSize = { maxTrades: 10_000, equity: 2000 };

/** @type {Backtest | undefined} The last report, which outlasts a change of view. */
let latest;
/** @type {Promise<Backtest> | undefined} So does a backtest that is under way. */
let running;
let withAccount = false;

/** Offers what was tested, whatever the editor now holds. For a sweep that is its leader. @param {Backtest} backtest */
function startButton({ name, description, data, rules, sweep }) {
  const label = sweep ? "Start the leader as a run" : "Start as a run";
  return button(label, "start-run", () => askStart({ name, description, data, ...rules }));
}

/** @param {HTMLElement} container @param {AbortSignal} signal */
export function showBacktests(container, signal) {
  const editor = new Editor();
  const run = el("button", { type: "submit", className: "primary", title: "Ctrl+Enter" }, "Run");
  const form = el("form", { className: "spec" }, viewHead("Backtests", ...editor.controls, run), ...editor.elements);
  const asAccount = el("input", { type: "checkbox", name: "accountKey", checked: withAccount });
  asAccount.onchange = () => (withAccount = asAccount.checked);
  const accountChoice = checkField(asAccount, "Apply the account’s terms, costs and limits");
  form.append(accountChoice);
  const results = box("results");
  /** @type {Report | undefined} */
  let report;
  /** @type {HTMLElement | undefined} */
  let start;

  function offerControls() {
    accountChoice.hidden = !can("get_positions");
    if (start) start.hidden = !can("start_strategy");
  }

  function showReport() {
    if (!latest) return fill(results, box("card", empty("No report yet", "Edit the spec, and choose Run.")));
    report?.remove();
    start = startButton(latest);
    report = new Report(latest, { market, controls: [start] });
    offerControls();
    fill(results, report.element);
  }

  /** @param {boolean} busy */
  function showBusy(busy) {
    // A disabled button would lose the focus.
    run.ariaDisabled = results.ariaBusy = busy ? "true" : null;
    run.textContent = busy ? "Running…" : "Run";
  }

  /** @param {Promise<Backtest>} backtest */
  async function follow(backtest) {
    showBusy(true);
    editor.showProblem();
    try {
      latest = await backtest;
      if (signal.aborted) return;
      showReport();
      // On a narrow screen the report is below the editor.
      if (results.offsetTop > form.offsetTop + form.offsetHeight / 2) results.scrollIntoView();
    } catch (error) {
      editor.showProblem(error);
    } finally {
      showBusy(false);
    }
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    if (running) return;
    if (!editor.text.trim()) return editor.showProblem("the spec is empty; choose Example to begin with one");
    const asked = withAccount && !accountChoice.hidden;
    const accountKey = asked ? current.account?.accountKey : undefined;
    if (asked && !accountKey) return editor.showProblem("the account has not been read yet");
    running = call("run_backtest", { yaml: editor.text, accountKey, ...reportSize }).finally(
      () => (running = undefined),
    );
    follow(running);
  };
  form.onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
  };
  session.addEventListener("tools", offerControls, { signal });
  document.addEventListener("timezone", showReport, { signal });
  signal.addEventListener("abort", () => report?.remove());
  fill(container, box("backtests", form, results));
  offerControls();
  showReport();
  if (running) follow(running);
}
