// The form that sets an alert.
/** @import { AlertDraft } from "./types.js" */
import { call, can, codeOf } from "../core/client.js";
import { ask } from "../core/dialog.js";
import { el, field, menu } from "../core/dom.js";
import {
  announce,
  box,
  checkField,
  numberInput,
  numberOf,
  symbolInput,
  symbolsOf,
  textInput,
  textOf,
} from "./parts.js";

/** Dispatches `change` when this page has set or deleted an alert, for which the server sends no event. */
export const alertEdits = new EventTarget();

const maxNameLength = 64;

/** Offers an alert for when the price gets from `last` to `price`. @param {{symbol: string, price: number, last?: number}} level */
export function askAlert({ symbol, price, last = price }) {
  askAlertDraft({ symbols: [symbol], [price < last ? "below" : "above"]: price });
}

/** Setting an alert replaces any other of its name, which a new one must not do. @param {string} name */
async function requireUnused(name) {
  if (!can("get_alerts")) return;
  const { alerts } = await call("get_alerts", { name }).catch((error) => {
    if (codeOf(error) === "not_found") return { alerts: [] };
    throw error;
  });
  if (alerts.length > 0) throw new Error(`There is already an alert named “${alerts[0].name}”. Choose another name.`);
}

/** @param {HTMLInputElement} input @param {string} label @returns {object | undefined} */
function objectOf(input, label) {
  try {
    return textOf(input) && JSON.parse(input.value);
  } catch {
    throw new Error(`${label} must be JSON, such as ${input.placeholder}`);
  }
}

/** Offers the portfolios beside the choice to name symbols. @param {HTMLSelectElement} select */
async function addPortfolios(select) {
  if (!can("enum_portfolios")) return;
  const { portfolios } = await call("enum_portfolios", {}).catch(() => ({ portfolios: [] }));
  for (const { portID, name } of portfolios) {
    if (portID !== select.value) select.add(new Option(`Portfolio: ${name || portID}`, portID));
  }
}

/** A draft with a name edits that alert. @param {AlertDraft} draft @param {string} [caveat] */
export function askAlertDraft(draft, caveat) {
  const editing = draft.name !== undefined;
  const name = textInput("name", { value: draft.name ?? "", maxLength: maxNameLength, readOnly: editing });
  const symbols = symbolInput("symbols", { value: draft.symbols?.join(", ") ?? "", required: true });
  const level = numberInput("level", draft.above ?? draft.below, { required: true, inputMode: "decimal" });
  const rule = textInput("rule", {
    value: draft.rule ?? "",
    required: true,
    placeholder: "close > highest(high, 20)[1]",
  });
  const timeframe = textInput("timeframe", { value: draft.timeframe ?? "1D", required: true });
  const indicators = textInput("indicators", {
    value: JSON.stringify(draft.indicators) ?? "",
    placeholder: '{"fast": {"type": "ema", "length": 9}}',
  });
  const params = textInput("params", { value: JSON.stringify(draft.params) ?? "", placeholder: '{"floor": 30}' });
  const note = textInput("note", { value: draft.note ?? "", maxLength: 200, spellcheck: true });
  const expires = textInput("expires", { type: "date", value: draft.expires?.slice(0, 10) ?? "" });
  const repeat = el("input", { type: "checkbox", name: "repeat", checked: Boolean(draft.repeat) });
  const firstExpiry = expires.value;

  /** @type {[string, string][]} */
  const lists = [["", "Symbols"]];
  if (draft.portID) lists.push([draft.portID, `Portfolio: ${draft.portID}`]);
  const watched = menu("Watch", lists, draft.portID ?? "", arrange);
  const condition = menu(
    "Condition",
    [
      ["above", "Price above"],
      ["below", "Price below"],
      ["rule", "A rule"],
    ],
    draft.rule ? "rule" : draft.below ? "below" : "above",
    arrange,
  );
  const ruleInputs = [rule, timeframe, indicators, params];

  /** Shows only the fields that apply, and names the alert after them. */
  function arrange() {
    symbols.disabled = watched.value !== "";
    level.disabled = condition.value === "rule";
    for (const input of ruleInputs) input.disabled = !level.disabled;
    for (const input of [symbols, level, ...ruleInputs]) input.parentElement?.toggleAttribute("hidden", input.disabled);
    const what = level.disabled ? rule.value : `${condition.value} ${level.value}`;
    name.placeholder = `${watched.value || symbols.value} ${what}`.trim().slice(0, maxNameLength);
  }

  async function save() {
    const alertName = textOf(name) ?? name.placeholder;
    const when = level.disabled
      ? {
          rule: rule.value,
          timeframe: textOf(timeframe),
          indicators: objectOf(indicators, "Indicators"),
          params: objectOf(params, "Parameters"),
        }
      : { [condition.value]: numberOf(level) };
    if (!editing) await requireUnused(alertName);
    const saved = await call("set_alert", {
      name: alertName,
      ...(watched.value ? { portID: watched.value } : { symbols: symbolsOf(symbols) }),
      ...when,
      repeat: repeat.checked,
      note: textOf(note),
      // An untouched date keeps its time of day.
      expires: expires.value === firstExpiry ? draft.expires : textOf(expires),
    }).finally(() => alertEdits.dispatchEvent(new Event("change")));
    announce(`The alert “${saved.name}” is set.`, saved.warnings);
  }

  const dialog = ask(
    editing ? "Edit the alert" : "New alert",
    [
      caveat && el("p", { className: "warn" }, caveat),
      box("field-row", field("Watch", watched), field("Symbols, with commas", symbols)),
      box("field-row", field("Condition", condition), field("Price", level), field("At each close of", timeframe)),
      field("Rule", rule),
      field("Indicators (optional)", indicators),
      field("Parameters (optional)", params),
      box("field-row", field("Name", name), field("Expires after (UTC)", expires)),
      field("Note (optional)", note),
      checkField(repeat, "Fire every time, not only the first"),
      editing && el("p", { className: "muted" }, "Saving starts the alert afresh, so it can fire again."),
    ],
    { label: editing ? "Save alert" : "Set alert", run: save },
  );
  dialog.addEventListener("input", arrange);
  arrange();
  void addPortfolios(watched);
}
