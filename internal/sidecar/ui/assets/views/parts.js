// What the views are built from.
/** @import { Child } from "../core/dom.js" */
import { roundedPrice } from "../backtest/figures.js";
import { explain } from "../core/client.js";
import { toast } from "../core/dialog.js";
import { banner, button, el, span, table } from "../core/dom.js";
import { decimalsOf, figure, unixSeconds } from "../core/format.js";
import { readNumber, typedNumber } from "../trade/numbers.js";

/** @param {string} className @param {Child[]} children */
export const box = (className, ...children) => el("div", { className }, ...children);

/** A view's title, with its controls at the far end. @param {Child} title @param {Child[]} controls */
export const viewHead = (title, ...controls) => box("view-head", el("h2", {}, title), ...controls);

/** @param {string} title @param {Child[]} children */
export const panel = (title, ...children) =>
  el("section", { className: "card panel", ariaLabel: title }, el("h3", {}, title), ...children);

/** Lets a wide table scroll sideways, by the keyboard too. @param {Child} content */
export const scrolling = (content) => el("div", { className: "scrolling", tabIndex: 0 }, content);

/** @param {Child[]} children */
export const note = (...children) => el("p", { className: "panel-note" }, ...children);

/** @param {([name: string, value: Child] | false | undefined)[]} items */
export const figureList = (items) =>
  el(
    "dl",
    { className: "figure-list" },
    ...items.map((item) => item && box("", el("dt", {}, item[0]), el("dd", {}, item[1]))),
  );

/** @param {string[]} [warnings] */
export const warningBanners = (warnings = []) => warnings.map((warning) => banner("", "Note", explain(warning)));

/** A table whose rows become cards on a phone, with each cell under its heading. @type {typeof table} */
export function cardTable(columns, rows) {
  const list = table(columns, rows);
  list.classList.add("card-rows");
  for (const cell of list.querySelectorAll("td")) cell.dataset.heading = columns[cell.cellIndex][0];
  return list;
}

/** Says that a write succeeded. Its warnings stay until dismissed. @param {string} text @param {string[]} [warnings] */
export function announce(text, warnings = []) {
  toast(text);
  for (const warning of warnings) toast(`Note: ${explain(warning)}`, true);
}

/** @param {HTMLInputElement} input @param {string} label */
export const checkField = (input, label) => el("label", { className: "check-field" }, input, label);

/** @param {string} name @param {Partial<HTMLInputElement>} [properties] */
export const textInput = (name, properties) =>
  el("input", { name, autocomplete: "off", spellcheck: false, ...properties });

/** @param {string} name @param {number | undefined} value @param {Partial<HTMLInputElement>} [properties] */
export const numberInput = (name, value, properties) =>
  textInput(name, { pattern: ".*\\d.*", title: "A number", value: typedNumber(value), ...properties });

/** A year that is still being typed is below the minimum, and so applies no filter. @param {string} name */
export const dateFilter = (name) => textInput(name, { type: "date", min: "1900-01-01" });

/** Suggests the feeds' symbols. @param {string} name @param {Partial<HTMLInputElement>} [properties] */
export function symbolInput(name, properties) {
  const input = textInput(name, { autocapitalize: "characters", ...properties });
  input.setAttribute("list", "symbols");
  return input;
}

/** Reads a number as the ticket does, but also 0 and those below it. @param {HTMLInputElement} input */
export function numberOf(input) {
  const text = input.value.trim();
  const digits = text.replace(/^[-−]/, "");
  if (/^0+([.,]0*)?$/.test(digits)) return 0;
  const size = readNumber(digits, input.ariaLabel ?? input.labels?.[0]?.textContent ?? input.name);
  return size && (digits === text ? size : -size);
}

/** @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} control */
export const textOf = (control) => control.value.trim() || undefined;

/** @param {HTMLInputElement} input Symbols, separated by commas. */
export const symbolsOf = (input) => input.value.split(",").flatMap((symbol) => symbol.trim() || []);

/** A button in a row, named for its row. @param {string} label @param {string} subject @param {() => unknown} onclick */
export const rowButton = (label, subject, onclick) =>
  Object.assign(button(label, "quiet", onclick), { ariaLabel: `${label} ${subject}` });

/** @param {string} text @param {"up" | "warn" | "down" | "muted"} tone */
export const statusBadge = (text, tone) => span(`status-badge ${tone}`, text);

/** Says why a view offers no changes. @param {string} scope */
export const readOnlyNote = (scope) => span("muted", `Changes need ${scope} and --enable-write`);

/** Four hexadecimal digits, to tell apart the names that this page makes. */
export const randomSuffix = () => crypto.getRandomValues(new Uint16Array(1))[0].toString(16).padStart(4, "0");

/** Has the browser save a file. @param {string} name @param {Blob} content */
export function saveFile(name, content) {
  const href = URL.createObjectURL(content);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {number | undefined} value */
export function price(value) {
  const rounded = roundedPrice(value);
  return figure(rounded, decimalsOf(rounded));
}

/**
 * Filters, which apply once one has been changed, or on Enter.
 * @param {() => void} apply @param {Child[]} fields
 */
export function filterForm(apply, ...fields) {
  const submit = el("button", { type: "submit" }, "Refresh");
  const form = el("form", { className: "card view-form" }, ...fields, submit);
  form.onchange = () => form.checkValidity() && apply();
  form.onsubmit = (event) => {
    event.preventDefault();
    apply();
  };
  return form;
}

/** @param {{time: string, value: number}[]} points */
export const curvePoints = (points) => points.map(({ time, value }) => ({ time: unixSeconds(time), value }));
