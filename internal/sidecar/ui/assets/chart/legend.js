// A bar's prices and indicator values, to be seen and to be spoken.
/** @import { Bar, ChartHost, Reading } from "./types.js" */
import { el, fill, span } from "../core/dom.js";
import { compact, figure, tone } from "../core/format.js";

/** @param {Bar} bar */
const pricesOf = ({ open, high, low, close }) => Object.entries({ open, high, low, close });

/** @param {Reading} reading */
function valuesOf({ note, values }) {
  const inked = values
    .filter(({ isLevel }) => !isLevel)
    .flatMap(({ text, ink }) => {
      const value = span("value", text);
      value.style.color = ink;
      return [" ", value];
    });
  return [...inked, note && span("warn", ` ${note}`)];
}

export class Legend {
  #prices = el("p");
  #studies = el("div");
  /** @type {HTMLElement[]} Where each study's values go. */
  #values = [];
  element = el("div", { className: "legend" }, this.#prices, this.#studies);
  /** What the studies' rows were built from. `show` of dom.js would force a layout at every frame of a scroll. */
  #signature = "";
  #editStudy;

  /** @param {ChartHost["editStudy"]} editStudy */
  constructor(editStudy) {
    this.#editStudy = editStudy;
  }

  clear() {
    fill(this.#prices);
    this.#showStudies([], []);
  }

  /** @param {Bar} bar @param {Reading[]} readings @param {number} decimals @param {number[]} paneHeights */
  show(bar, readings, decimals, paneHeights) {
    const prices = pricesOf(bar).map(([name, price]) =>
      span("entry value", `${name[0].toUpperCase()} `, span(tone(bar.close - bar.open), figure(price, decimals))),
    );
    fill(this.#prices, ...prices, bar.volume > 0 && span("entry value", `Vol ${compact(bar.volume)}`));
    this.#showStudies(readings, paneHeights);
  }

  /**
   * The names stay in place while the values change, so that a press on one is never lost.
   * @param {Reading[]} readings @param {number[]} paneHeights
   */
  #showStudies(readings, paneHeights) {
    const signature = JSON.stringify([readings.map(({ label, pane }) => [label, pane]), paneHeights]);
    if (signature !== this.#signature) this.#layOut(readings, paneHeights);
    this.#signature = signature;
    readings.forEach((reading, place) => fill(this.#values[place], ...valuesOf(reading)));
  }

  /** @param {Reading[]} readings @param {number[]} paneHeights */
  #layOut(readings, paneHeights) {
    this.#values = readings.map(() => span(""));
    let top = 0;
    const rows = paneHeights.map((height, pane) => {
      const row = el("p", {}, ...readings.map((reading, at) => reading.pane === pane && this.#entry(reading, at)));
      if (pane > 0) Object.assign(row.style, { position: "absolute", top: `${top}px` });
      top += height + 1;
      return row;
    });
    fill(this.#studies, ...rows);
  }

  /** @param {Reading} reading @param {number} place */
  #entry({ label }, place) {
    const edit = this.#editStudy;
    const name = el("span", edit && { className: "editable", title: "Edit", onclick: () => edit(place) }, label);
    return el("span", {}, span("entry", name, this.#values[place]));
  }
}

/** @param {Bar} bar @param {Reading[]} readings @param {number} decimals */
export const speakBar = (bar, readings, decimals) =>
  [
    ...pricesOf(bar).map(([name, price]) => `${name} ${figure(price, decimals)}`),
    bar.volume > 0 && `volume ${compact(bar.volume)}`,
    bar.forming && "still forming",
    ...readings.map(
      ({ label, note, values }) => `${label}: ${values.map(({ text }) => text).join(", ") || (note ?? "")}`,
    ),
  ]
    .filter(Boolean)
    .join(", ");
