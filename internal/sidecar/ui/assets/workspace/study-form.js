// The form that adds and removes a pane's indicators.
/** @import { Indicators } from "../chart/types.js" */
import { call } from "../core/client.js";
import { ask, toastFailure } from "../core/dialog.js";
import { button, el, field, fill } from "../core/dom.js";
import { words } from "../core/format.js";
import { describeIndicators } from "../chart/compute.js";
import { readSpec } from "../chart/studies.js";

/** @param {() => Indicators} current @param {(change: (indicators: Indicators) => void) => Promise<void>} edit */
export async function askStudies(current, edit) {
  const types = Object.entries(await describeIndicators()).filter(([type]) => /^\w+$/.test(type));
  const chips = el("div", { className: "chips" });
  const fields = el("div", { className: "fields" });
  const picker = el(
    "select",
    { name: "type", required: true },
    new Option("Choose…", ""),
    ...[...new Set(types.map(([, about]) => about.category))]
      .sort()
      .map((label) =>
        el(
          "optgroup",
          { label: words(label) },
          ...types
            .filter(([, about]) => about.category === label)
            .map(([type, about]) => new Option(`${type}: ${about.displayName}`, type)),
        ),
      ),
  );

  function showChips() {
    fill(
      chips,
      ...Object.entries(current()).map(([name, spec]) =>
        Object.assign(
          button(`${readSpec(name, spec).label}  ×`, "", () =>
            edit((indicators) => delete indicators[name]).then(showChips),
          ),
          { title: "Remove" },
        ),
      ),
    );
  }

  async function showFields() {
    const type = picker.value;
    fill(fields);
    const parameters = type ? (await call("list_indicators", { type })).indicator.parameters : [];
    if (type !== picker.value) return;
    fill(
      fields,
      ...parameters.map(({ name, description, default: usual = "" }) =>
        field(words(name), el("input", { name, title: description, defaultValue: String(usual), autocomplete: "off" })),
      ),
    );
  }

  async function add() {
    const type = picker.value;
    const given = [...fields.querySelectorAll("input")].filter(
      ({ name, value, defaultValue }) => value.trim() && (value !== defaultValue || name === "length"),
    );
    const parameters = Object.fromEntries(
      given.map(({ name, value }) => [name, Number.isFinite(Number(value)) ? Number(value) : value.trim()]),
    );
    await edit((indicators) => {
      let name = type;
      for (let count = 2; name in indicators; count++) name = type + count;
      indicators[name] = { type, ...parameters };
    });
    showChips();
  }

  picker.onchange = () => showFields().catch(toastFailure);
  showChips();
  ask("Indicators", [chips, field("Add one", picker), fields], { label: "Add", run: add, staysOpen: true });
}
