// What the views are built from.
/** @import { Child } from "../core/dom.js" */
import { toast } from "../core/dialog.js";
import { banner, el } from "../core/dom.js";
import { explain } from "../core/client.js";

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

/** @param {([name: string, value: string, className?: string] | false | undefined)[]} items */
export const figureList = (items) =>
  el(
    "dl",
    { className: "figure-list" },
    ...items.map((item) => item && box("", el("dt", {}, item[0]), el("dd", { className: item[2] ?? "" }, item[1]))),
  );

/** @param {string[]} [warnings] */
export const warningBanners = (warnings = []) => warnings.map((warning) => banner("", "Note", explain(warning)));

/** Says that a write succeeded. Its warnings stay until dismissed. @param {string} text @param {string[]} [warnings] */
export function announce(text, warnings = []) {
  toast(text);
  for (const warning of warnings) toast(explain(warning), true);
}

/** @param {HTMLInputElement} input @param {string} label */
export const checkField = (input, label) => el("label", { className: "check-field" }, input, label);

/** @param {string} name @param {Partial<HTMLInputElement>} [properties] */
export const textInput = (name, properties) =>
  el("input", { name, autocomplete: "off", spellcheck: false, ...properties });

/** @param {string} name @param {number | undefined} value @param {Partial<HTMLInputElement>} [properties] */
export const numberInput = (name, value, properties) =>
  textInput(name, { type: "number", step: "any", value: String(value ?? ""), ...properties });

/** Suggests the feeds' symbols. @param {string} name @param {Partial<HTMLInputElement>} [properties] */
export function symbolInput(name, properties) {
  const input = textInput(name, { autocapitalize: "characters", ...properties });
  input.setAttribute("list", "symbols");
  return input;
}

/** @param {HTMLInputElement} input */
export const numberOf = (input) => (input.value === "" ? undefined : input.valueAsNumber);

/** @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} control */
export const textOf = (control) => control.value.trim() || undefined;

/** @param {HTMLInputElement} input Symbols, separated by commas. */
export const symbolsOf = (input) => input.value.split(",").flatMap((symbol) => symbol.trim() || []);
