// Indicators: which can be drawn, and their values from compute.
/** @import { Description, IndicatorSpec, Mark, Series, Study, Zone } from "./types.js" */
import { call, codeOf, explain } from "./client.js";
import { colour } from "./theme.js";

/** @type {Promise<Record<string, Description>> | undefined} */
let catalogue;

export function describeIndicators() {
  catalogue ??= call("metadata", {}).then(
    ({ entries }) => entries,
    (error) => {
      catalogue = undefined;
      throw error;
    },
  );
  return catalogue;
}

/** @param {string | undefined} side */
const sideColour = (side) => colour(["bullish", "support", "low"].includes(side ?? "") ? "up" : "down");

/** @param {string} text @returns {(zone: Zone) => Mark | false} */
const box = (text) => (zone) =>
  !zone.mitigatedClose && {
    shape: "box",
    colour: sideColour(zone.type),
    time: zone.time,
    price: zone.top,
    price2: zone.bottom,
    text,
  };

/** @param {Zone} zone @returns {Mark} */
const level = (zone) => ({
  shape: "line",
  colour: sideColour(zone.type),
  time: zone.time,
  price: zone.level,
  text: zone.type,
});

/**
 * Blocks that a close has broken, and pools that were swept, are left out.
 * @type {Record<string, (zone: Zone) => Mark | false>}
 */
const zoneShapes = {
  orderBlocks: box("OB"),
  fvg: box("FVG"),
  fvgs: box("FVG"),
  srLevels: level,
  swingLevels: level,
  bosChoch: (zone) => ({
    shape: "line",
    colour: sideColour(zone.direction),
    time: zone.time,
    time2: zone.brokenAt,
    price: zone.level,
    text: zone.event,
  }),
  liquidity: (zone) =>
    !zone.Swept && { shape: "line", colour: colour("muted"), time: zone.time, price: zone.Level, text: "liquidity" },
};

/** @param {Study} study @returns {Mark[]} */
export const zoneMarks = ({ type, zones }) =>
  zones.flatMap((zone) => zoneShapes[type](zone) || []).map((mark) => ({ ...mark, faint: true }));

/** Outputs that are flags, or that repeat another. */
const undrawn = /\.(direction|af|reversal|on|off|no)$|^supertrend\.value$/;

/** Where a type is drawn, if it can be. @param {string} type @param {Description} description */
export function placeOf(type, { unit, category }) {
  if (type in zoneShapes) return "Structure";
  if (unit === "list" || unit === "object" || category === "summary") return undefined;
  return unit === "price" && category !== "momentum" && type !== "atr" ? "On the price" : "Below the price";
}

/** @param {string} name @param {IndicatorSpec} spec */
export function readSpec(name, spec) {
  const { type = name, ...parameters } = spec === true ? /** @type {Record<string, string | number>} */ ({}) : spec;
  return { type: String(type), parameters, label: [type, ...Object.values(parameters)].join(" ") };
}

/**
 * Each is computed alone, so that one which lacks bars does not take the others with it.
 * @param {string} symbol
 * @param {string} timeframe
 * @param {number} last
 * @param {string} name
 * @param {IndicatorSpec} spec
 * @returns {Promise<Study & {failure?: unknown}>}
 */
export async function computeStudy(symbol, timeframe, last, name, spec) {
  const { type, parameters, label } = readSpec(name, spec);
  /** @type {Study} */
  const blank = { label, type, overlay: true, times: [], lines: [], zones: [] };
  try {
    const place = placeOf(type, (await describeIndicators())[type]);
    if (!place) return { ...blank, note: "cannot be drawn" };
    const { study, meta } = await call("compute", {
      symbol,
      timeframe,
      last,
      indicators: { study: { type, ...parameters } },
    });
    if (place === "Structure") return { ...blank, zones: /** @type {Zone[]} */ (study) };
    const outputs = /** @type {Series | Record<string, Series>} */ (study);
    const lines = Object.entries(Array.isArray(outputs) ? { [type]: outputs } : outputs).filter(
      ([output]) => !undrawn.test(`${type}.${output}`),
    );
    return {
      ...blank,
      overlay: place === "On the price",
      times: meta.time,
      lines,
      note: meta.unsettled.length ? "unsettled" : undefined,
    };
  } catch (failure) {
    return { ...blank, note: codeOf(failure) === "insufficient_bars" ? "too few bars" : explain(failure), failure };
  }
}
