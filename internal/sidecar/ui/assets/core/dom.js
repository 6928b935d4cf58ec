// Builds elements. A string only ever becomes text.
import { rememberFocus, rememberScroll } from "./focus.js";

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} [properties] @param {Child[]} children
 */
export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
}

/** @param {string} id */
export const byID = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Rebuilds the parent only when its data has changed, so that polling takes away no click, focus or selection.
 * A rebuild keeps the focus and the scroll position. Rows that look alike are told apart by a `data-key`.
 * @param {Element} parent @param {unknown} data @param {() => Child[]} build
 */
export function show(parent, data, build) {
  const signature = JSON.stringify([data]);
  if (shown.get(parent) === signature) return;
  shown.set(parent, signature);
  const restoreFocus = parent.contains(document.activeElement) ? rememberFocus() : undefined;
  const restoreScroll = rememberScroll(parent);
  fill(parent, ...build());
  restoreScroll();
  restoreFocus?.();
}

/** @param {string} className @param {Child[]} children */
export const span = (className, ...children) => el("span", { className }, ...children);

/** @param {string} label @param {string} className @param {() => unknown} onclick */
export const button = (label, className, onclick) => el("button", { type: "button", className, onclick }, label);

/** @param {string} title @param {string} [detail] */
export const empty = (title, detail) => el("p", { className: "empty" }, el("strong", {}, title), detail);

/** @param {string} className @param {string} title @param {string} detail @param {Child[]} controls */
export const banner = (className, title, detail, ...controls) =>
  el("div", { className: `banner ${className}` }, el("p", {}, el("strong", {}, title), " ", detail), ...controls);

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => el("label", {}, label, control);

/**
 * @param {string} label @param {[value: string, text: string][]} choices
 * @param {string} chosen @param {(value: string) => unknown} choose
 */
export function menu(label, choices, chosen, choose) {
  const select = el(
    "select",
    { ariaLabel: label, title: label },
    ...choices.map(([value, text]) => new Option(text, value, false, value === chosen)),
  );
  select.onchange = () => choose(select.value);
  return select;
}

/**
 * @template Row
 * @param {[heading: string, className: string, cell: (row: Row) => Child][]} columns @param {Row[]} rows
 */
export function table(columns, rows) {
  return el(
    "table",
    { className: "list" },
    el("thead", {}, el("tr", {}, ...columns.map(([heading, className]) => el("th", { className }, heading)))),
    el(
      "tbody",
      {},
      ...rows.map((row) => el("tr", {}, ...columns.map(([, className, cell]) => el("td", { className }, cell(row))))),
    ),
  );
}
