// A bar's prices and indicator values, to be seen and to be spoken.
/** @import { Bar, ChartHost, Reading } from "./types.js" */
import { el, fill, span } from "../core/dom.js";
import { compact, figure, tone } from "../core/format.js";

/** @param {Bar} bar */
const pricesOf = ({ open, high, low, close }) => Object.entries({ open, high, low, close });

export class Legend {
  #prices = el("p");
  /** Apart from the prices, so that a tick does not replace a name while it is being pressed. */
  #studies = el("div");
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

  /** @param {Reading[]} readings @param {number[]} paneHeights */
  #showStudies(readings, paneHeights) {
    const signature = JSON.stringify([readings, paneHeights]);
    if (signature === this.#signature) return;
    this.#signature = signature;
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
  #entry({ label, note, values }, place) {
    const edit = this.#editStudy;
    const name = el("span", edit && { className: "editable", title: "Edit", onclick: () => edit(place) }, label);
    const inked = values
      .filter(({ isLevel }) => !isLevel)
      .flatMap(({ text, ink }) => {
        const value = span("value", text);
        value.style.color = ink;
        return [" ", value];
      });
    return el("span", {}, span("entry", name, ...inked, note && span("warn", ` ${note}`)));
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
