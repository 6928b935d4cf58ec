// The fields of the trading forms.
/** @import { Account } from "../account/types.js" */
/** @import { Child } from "../core/dom.js" */
/** @import { Managed, Target } from "./types.js" */
import { button, el, field } from "../core/dom.js";
import { readNumber, typedNumber } from "./numbers.js";

const mostTargets = 10;

/** A form that is not finished yet, which is no mistake. */
export class Incomplete extends Error {}

/** @param {Child[]} fields */
export const fieldRow = (...fields) => el("div", { className: "field-row" }, ...fields);

/** @param {string} name @param {Record<string, string | false>} choices Those that are false are left out. @param {string} [chosen] */
export const select = (name, choices, chosen) =>
  el(
    "select",
    { name },
    ...Object.entries(choices).map(([value, text]) => text && new Option(text, value, false, value === chosen)),
  );

/** @param {Account} account @param {boolean} mayBeImmediate @param {string} [chosen] */
export const timeInForce = ({ capabilities: can }, mayBeImmediate, chosen) =>
  select(
    "tif",
    {
      gtc: can.gtc && "Until cancelled",
      day: can.day && "Day",
      ioc: can.ioc && mayBeImmediate && "Immediate or cancel",
    },
    chosen,
  );

/** @param {string} label @param {string} name @param {number | null} [value] */
export function numberField(label, name, value) {
  const input = el("input", { name, value: typedNumber(value), inputMode: "decimal", autocomplete: "off" });
  const read = () => readNumber(input.value, label);
  return {
    input,
    element: field(label, input),
    read,
    require() {
      const number = read();
      if (number === undefined) throw new Incomplete(`Enter the ${label.toLowerCase()}`);
      return number;
    },
  };
}

/**
 * A number and its unit. It reads as an object whose one key is the unit, or as nothing if it is blank.
 * @template {string} Unit
 * @param {string} label @param {string} name @param {Record<Unit, string>} units
 * @param {Partial<Record<NoInfer<Unit>, number>>} [given]
 */
export function amountField(label, name, units, given = {}) {
  const chosen = /** @type {Unit[]} */ (Object.keys(units)).find((unit) => given[unit]);
  const number = numberField(label, name, chosen && given[chosen]);
  const unit = Object.assign(select(`${name}Unit`, units, chosen), { ariaLabel: `${label} in` });
  return {
    input: number.input,
    element: el("div", { className: "amount" }, number.element, unit),
    read() {
      const value = number.read();
      return value === undefined ? undefined : /** @type {Partial<Record<Unit, number>>} */ ({ [unit.value]: value });
    },
  };
}

/** @param {number} place From 1. @param {Target} [given] */
function targetFields(place, given) {
  const level = amountField(`Target ${place}`, `target${place}`, { price: "Price", r: "R" }, given);
  const size = amountField(`Closes`, `target${place}Size`, { percent: "%", quantity: "Units" }, given);
  size.input.placeholder = "The rest";
  size.input.ariaLabel = `Target ${place} closes`;
  return {
    element: fieldRow(level.element, size.element),
    focus: () => level.input.focus(),
    /** @returns {Target[]} */
    read() {
      if (size.read() && !level.read()) throw new Incomplete(`Enter the level of target ${place}, or clear its size`);
      return level.read() ? [{ ...level.read(), ...size.read() }] : [];
    },
  };
}

/** The trail, the break-even and the scale-out targets. @param {Managed} given */
export function managedFields(given) {
  const trail = amountField("Trailing stop", "trail", { percent: "%", pips: "Pips", atr: "ATR" }, given.trail);
  const breakEven = numberField("Break even at (R)", "breakEvenAtR", given.breakEvenAtR);
  const targets = (given.targets ?? []).map((target, index) => targetFields(index + 1, target));
  const add = button("Add a scale-out target", "add-target", () => {
    const target = targetFields(targets.length + 1);
    targets.push(target);
    add.before(target.element);
    add.hidden = targets.length === mostTargets;
    target.focus();
  });
  add.hidden = targets.length === mostTargets;
  return {
    elements: [fieldRow(trail.element, breakEven.element), ...targets.map(({ element }) => element), add],
    /** @returns {Managed} */
    read() {
      const distance = trail.read();
      const scaleOuts = targets.flatMap((target) => target.read());
      return {
        trail: distance?.atr ? { ...distance, atrLength: given.trail?.atrLength } : distance,
        breakEvenAtR: breakEven.read(),
        targets: scaleOuts.length ? scaleOuts : undefined,
      };
    },
  };
}

/** @param {boolean} open @param {Child[]} fields */
export const more = (open, ...fields) =>
  el("details", { open }, el("summary", {}, "More"), el("div", { className: "stack" }, ...fields));
