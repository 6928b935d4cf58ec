// Prices, each with its source and an age that goes on rising when reads fail.
/** @import { Quote } from "./types.js" */
import { call } from "../core/client.js";
import { el, span } from "../core/dom.js";
import { age, decimalsOf, figure, signed, tone } from "../core/format.js";

/** @typedef {Quote & {readAt: number}} ReadQuote */

const staleSeconds = 60;

/** @type {Map<string, number>} The most decimals seen in each symbol's prices, so that its figures keep their width. */
const decimalsSeen = new Map();

/** @param {string} symbol @param {(number | null | undefined)[]} prices */
export function decimalsFor(symbol, ...prices) {
  const decimals = Math.max(decimalsSeen.get(symbol) ?? 0, decimalsOf(...prices));
  decimalsSeen.set(symbol, decimals);
  return decimals;
}

/** @param {string[]} symbols */
export async function readQuotes(symbols) {
  const { quotes, problems = [] } = await call("get_quote", { symbols });
  return { quotes: quotes.map((quote) => ({ ...quote, readAt: Date.now() })), problems };
}

/** @type {WeakMap<Element, ReadQuote>} */
const origins = new WeakMap();

/** @param {Element} origin */
function showAge(origin) {
  const quote = origins.get(origin);
  if (!quote) return origin;
  const seconds = quote.ageSeconds + (Date.now() - quote.readAt) / 1000;
  const stale = seconds >= staleSeconds;
  origin.classList.toggle("warn", stale);
  origin.textContent = `${quote.source} · ${age(seconds)}${stale ? " old" : ""}`;
  return origin;
}

// A frozen server answers no read, so the ages have a clock of their own.
setInterval(() => document.querySelectorAll(".origin").forEach(showAge), 1000);

/** @param {ReadQuote} quote */
export function quoteParts(quote) {
  const origin = span("origin");
  origins.set(origin, quote);
  const previous = quote.last - (quote.change ?? 0);
  const percent = quote.change === undefined || previous <= 0 ? undefined : (100 * quote.change) / previous;
  return {
    last: el("b", {}, figure(quote.last, decimalsFor(quote.symbol, quote.last, quote.open, quote.high, quote.low))),
    change: span(`change ${tone(percent ?? 0)}`, percent !== undefined && `${signed(percent)}%`),
    origin: showAge(origin),
  };
}
