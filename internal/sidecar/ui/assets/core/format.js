// Numbers and times as a trader reads them.
import { wallClock } from "./zone.js";

export { zoneName } from "./zone.js";

/** @typedef {number | null | undefined} Figure */

const maxDecimals = 8;

/** @type {Map<string, Intl.NumberFormat>} Making a format takes far longer than using it. */
const formats = new Map();

/** @param {Figure} value @param {number} least @param {number} [most] */
export function figure(value, least, most = least) {
  if (value == null) return "–";
  const key = `${least} ${most}`;
  const digits = { minimumFractionDigits: least, maximumFractionDigits: most };
  const format = formats.get(key) ?? new Intl.NumberFormat("en-GB", { ...digits, signDisplay: "negative" });
  formats.set(key, format);
  return format.format(value).replace("-", "−");
}

/** The decimals that show all of these prices in full, and at least two. @param {Figure[]} prices */
export const decimalsOf = (...prices) =>
  Math.max(
    2,
    ...prices.map((price) => (price ?? 0).toFixed(maxDecimals).replace(/0+$/, "").split(".")[1]?.length ?? 0),
  );

/** @param {Figure} units */
export const quantity = (units) => figure(units, 0, maxDecimals);

/** @param {number} value */
export const signed = (value) => (value >= 0.005 ? "+" : "") + figure(value, 2);

/** @param {number} value */
export const tone = (value) => (value > 0 ? "up" : value < 0 ? "down" : "muted");

/** @param {number} value */
export const compact = (value) => value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} seconds */
export function age(seconds) {
  /** @type {[string, number][]} */
  const units = [
    ["y", 365 * 86400],
    ["d", 86400],
    ["h", 3600],
    ["m", 60],
  ];
  const [unit, length] = units.find(([, length]) => seconds >= length) ?? ["s", 1];
  return `${Math.floor(Math.max(0, seconds) / length)}${unit}`;
}

/** A time in the chosen zone. A date alone is the same in every zone. @param {string} iso */
export const moment = (iso) =>
  iso.includes("T") ? wallClock(unixSeconds(iso)).toISOString().slice(0, 19).replace("T", " ") : iso;

/** `sellShort` as `Sell short`. @param {string} name */
export const words = (name) =>
  name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`).replace(/^./, (letter) => letter.toUpperCase());

/** @param {string} a @param {string} b */
export const sameSymbol = (a, b) => a.toUpperCase() === b.toUpperCase();

/** @param {string} iso A date or a time. */
export const unixSeconds = (iso) => Date.parse(iso) / 1000;
