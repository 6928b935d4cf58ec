// The form that adds, edits and removes a pane's indicators.
/** @import { Indicators } from "../chart/types.js" */
/** @import { Pane } from "./types.js" */
import { describeIndicators } from "../chart/compute.js";
import { readSpec } from "../chart/studies.js";
import { call, codeOf, explain } from "../core/client.js";
import { ask } from "../core/dialog.js";
import { button, el, field, fill, show, span } from "../core/dom.js";
import { words } from "../core/format.js";

/** @typedef {Record<string, string | number>} Parameters */

async function typePicker() {
  const types = Object.entries(await describeIndicators()).filter(([type]) => /^\w+$/.test(type));
  const categories = [...new Set(types.map(([, about]) => about.category))].sort();
  const groups = categories.map((category) =>
    el(
      "optgroup",
      { label: words(category) },
      ...types
        .filter(([, about]) => about.category === category)
        .map(([type, about]) => new Option(`${type}: ${about.displayName}`, type)),
    ),
  );
  return el("select", { name: "type", required: true }, new Option("Choose…", ""), ...groups);
}

/** An input for each parameter, and for anything else that an agent gave, such as a source. @param {string} type @param {Parameters} given */
async function inputsFor(type, given) {
  const declared = (await call("list_indicators", { type })).indicator.parameters;
  const others = Object.keys(given)
    .filter((name) => !declared.some((parameter) => parameter.name === name))
    .map((name) => ({ name, description: "", default: "" }));
  return [...declared, ...others].map(({ name, description, default: usual = "" }) => {
    const input = el("input", { name, title: description, defaultValue: String(usual), autocomplete: "off" });
    input.value = String(given[name] ?? usual);
    return input;
  });
}

/** The values that differ from the defaults, and the length, by which traders name an indicator. @param {HTMLInputElement[]} inputs @returns {Parameters} */
const parametersOf = (inputs) =>
  Object.fromEntries(
    inputs
      .filter(({ name, value, defaultValue }) => value.trim() && (value !== defaultValue || name === "length"))
      .map(({ name, value }) => [name, Number.isFinite(Number(value)) ? Number(value) : value.trim()]),
  );

/**
 * Tries an indicator out. A refusal is reworded in the form's own terms, and the input at fault gets the focus.
 * Whatever else goes wrong is not the indicator's fault, and the chart will say so.
 * @param {Pane} pane @param {Parameters} study @param {HTMLInputElement[]} inputs
 */
async function check({ symbol, timeframe }, study, inputs) {
  for (const input of inputs) input.ariaInvalid = null;
  try {
    await call("compute", { symbol, timeframe, last: 1, indicators: { study } });
  } catch (error) {
    const refusal = /^indicators?(?: 'study':|\.study\S*?(?:, at position[^:]*)?:) (.*?)(?:; \w+ takes .*)?\.?$/i;
    const reason = codeOf(error) === "invalid_argument" && refusal.exec(explain(error))?.[1];
    if (!reason) return;
    const atFault = inputs.find(({ name }) => reason.startsWith(`${name} `));
    if (atFault) atFault.ariaInvalid = "true";
    atFault?.focus();
    const plain = reason
      .replace("a positive integer", "a whole number, 1 or more")
      .replace("a non-negative integer", "a whole number, 0 or more")
      .replace(/\w+/g, (word) => (inputs.some(({ name }) => name === word) ? words(word) : word));
    throw new Error(plain);
  }
}

/**
 * @param {() => Pane} pane
 * @param {(change: (indicators: Indicators) => void) => Promise<void>} apply It rejects on failure.
 * @param {string} [first] The name of an indicator to start editing.
 */
export async function askStudies(pane, apply, first) {
  const picker = await typePicker();
  const heading = span("");
  const list = el("ul", { className: "study-list" });
  const fields = el("div", { className: "fields" });
  /** @type {string | undefined} The name of the indicator that is being edited. */
  let editing;
  /** @type {Promise<HTMLInputElement[]>} */
  let inputs = Promise.resolve([]);

  /** @param {unknown} error */
  function showProblem(error) {
    const problem = dialog.querySelector("[role=alert]");
    if (problem) problem.textContent = error ? explain(error) : "";
  }

  /** @param {string} name */
  function row(name) {
    const { label } = readSpec(name, pane().indicators?.[name] ?? true);
    const edit = button(label, "edit quiet", () => select(name === editing ? undefined : name).catch(showProblem));
    const remove = el("button", { type: "button", className: "remove quiet" }, "×");
    // The second half of a double click would land on the next row.
    remove.onclick = ({ detail }) => void (detail < 2 && removeStudy(name).catch(showProblem));
    Object.assign(edit, { title: "Edit", ariaLabel: `Edit ${label}`, ariaPressed: String(name === editing) });
    Object.assign(remove, { title: "Remove", ariaLabel: `Remove ${label}` });
    return el("li", {}, edit, remove);
  }

  function draw() {
    const indicators = pane().indicators ?? {};
    show(list, [indicators, editing], () => Object.keys(indicators).map(row));
    heading.textContent = editing ? "Change it" : "Add one";
    const submit = dialog.querySelector("[type=submit]");
    if (submit) submit.textContent = editing ? "Save" : "Add";
  }

  /** @param {Parameters} given */
  async function showFields(given) {
    const wanted = picker.value ? inputsFor(picker.value, given) : Promise.resolve([]);
    inputs = wanted;
    fill(fields);
    showProblem(undefined);
    const made = await wanted;
    if (inputs === wanted) fill(fields, ...made.map((input) => field(words(input.name), input)));
  }

  /** Starts to edit an indicator, or without a name, to add one. @param {string | undefined} name */
  async function select(name) {
    const { type, parameters } = readSpec(name ?? "", pane().indicators?.[name ?? ""] ?? true);
    editing = name;
    picker.value = type;
    draw();
    await showFields(parameters);
    (fields.querySelector("input") ?? picker).focus();
  }

  /** @param {string} name */
  async function removeStudy(name) {
    await apply((indicators) => delete indicators[name]);
    if (name === editing) await select(undefined);
    draw();
  }

  async function save() {
    const type = picker.value;
    const study = { type, ...parametersOf(await inputs) };
    await check(pane(), study, await inputs);
    await apply((indicators) => {
      let name = editing ?? type;
      for (let count = 2; !editing && name in indicators; count++) name = type + count;
      indicators[name] = study;
    });
    await select(undefined);
  }

  picker.onchange = () => showFields({}).catch(showProblem);
  const body = [list, el("label", {}, heading, picker), fields];
  const dialog = ask("Indicators", body, { label: "Add", run: save, staysOpen: true });
  draw();
  if (first) await select(first).catch(showProblem);
}
