// A bar's prices and indicator values, to be seen and to be spoken.
/** @import { Bar, Reading } from "./types.js" */
import { el, fill, span } from "../core/dom.js";
import { compact, figure, tone } from "../core/format.js";

/** @param {Bar} bar */
const pricesOf = ({ open, high, low, close }) => Object.entries({ open, high, low, close });

/** @param {Reading} reading */
function studyEntry({ label, note, values }) {
  const inked = values.flatMap(({ text, ink }) => {
    const value = span("value", text);
    value.style.color = ink;
    return [" ", value];
  });
  return span("muted", label, ...inked, note && span("warn", ` ${note}`));
}

/**
 * @param {HTMLElement} legend @param {Bar} bar @param {Reading[]} readings
 * @param {number} decimals @param {number[]} paneHeights
 */
export function showLegend(legend, bar, readings, decimals, paneHeights) {
  const prices = pricesOf(bar).map(([name, price]) =>
    span("muted value", `${name[0].toUpperCase()} `, span(tone(bar.close - bar.open), figure(price, decimals))),
  );
  let top = 0;
  const rows = paneHeights.map((height, at) => {
    const row = el("p", {}, ...readings.filter(({ pane }) => pane === at).map(studyEntry));
    if (at > 0) Object.assign(row.style, { position: "absolute", top: `${top}px` });
    top += height + 1;
    return row;
  });
  fill(legend, el("p", {}, ...prices, bar.volume > 0 && span("muted value", `Vol ${compact(bar.volume)}`)), ...rows);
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
