// Reads numbers as people type them.

/** A double holds this many digits exactly. */
const mostDigits = 15;

const usesDecimalComma = () => new Intl.NumberFormat(navigator.language).format(0.5).includes(",");

/** The digits with a point and no grouping, or nothing if the text is not a number. @param {string} text */
function ungrouped(text) {
  if (/^\d*[.,]?\d*$/.test(text)) return /\d/.test(text) ? text.replace(",", ".") : undefined;
  // Groups are of three digits, or of two before the last, as in India.
  const grouped =
    /^([1-9]\d{0,2}([ ',.])(?:\d{3}\2)*\d{3})(?:([.,])(\d*))?$/.exec(text) ??
    /^([1-9]\d?(,)(?:\d{2},)+\d{3})(?:(\.)(\d*))?$/.exec(text);
  if (!grouped) return undefined;
  const [, whole = "", separator, point, fraction = ""] = grouped;
  return separator === point ? undefined : `${whole.replace(/\D/g, "")}.${fraction}`;
}

/**
 * A number above 0, or nothing for a blank. It throws for any other text, and for one with two readings.
 * @param {string} typed @param {string} label The field's name, for the error.
 */
export function readNumber(typed, label) {
  const text = typed.normalize("NFKC").trim().replace(/\s/g, " ").replaceAll("’", "'");
  if (!text) return undefined;
  const mayBeThousands = /^[1-9]\d{0,2},\d{3}$/.test(text);
  // Where the point groups thousands, 1.500 is in doubt too. 1.085 is not: the page itself writes prices so.
  if ((mayBeThousands || /^[1-9]\d{0,2}\.\d\d0$/.test(text)) && usesDecimalComma()) {
    const [whole, fraction] = [text.replace(/[.,]/, ""), Number(text.replace(",", "."))];
    throw new Error(`${label}: “${text}” could be ${whole} or ${fraction}. Type one of those`);
  }
  const digits = mayBeThousands ? text.replace(",", "") : ungrouped(text);
  if (digits === undefined || !(Number(digits) > 0)) {
    throw new Error(`${label}: “${text}” is not a number above 0. Type one such as 1250.5`);
  }
  if (digits.replace(".", "").replace(/^0+/, "").length > mostDigits) {
    throw new Error(`${label}: “${text}” has more than ${mostDigits} digits`);
  }
  return Number(digits);
}

/** A number as it would be typed. @param {number | null | undefined} value */
export const typedNumber = (value) =>
  value?.toLocaleString("en-GB", { useGrouping: false, maximumSignificantDigits: mostDigits }) ?? "";
