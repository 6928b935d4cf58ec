// Indicators: how each says it is drawn, and its values from compute.
/** @import { Bar, Description, IndicatorSpec, Item, Look, Mark, MarkLook, Series, Study } from "./types.js" */
import { call, codeOf, explain } from "../core/client.js";
import { colour } from "../core/theme.js";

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

/** @type {Map<string, {name: string, drawing: Look}>} */
const described = new Map();

/** @param {string} type */
async function describe(type) {
  const about = described.get(type) ?? (await call("list_indicators", { type })).indicator;
  described.set(type, about);
  return about;
}

/** @param {MarkLook} look @param {Item[]} items @returns {Mark[]} */
function itemMarks(look, items) {
  /** @param {Item} item @param {string | undefined} field */
  const number = (item, field) => (field === undefined ? undefined : Number(item[field]));
  const largest = Math.max(...items.map((item) => number(item, look.size) ?? 0));
  return items.flatMap((item) => {
    const ended = look.ended && item[look.ended];
    // Zones and levels that no longer hold are left out.
    if (item[look.price] === null || (ended && look.style !== "profile")) return [];
    const side = look.side && String(item[look.side]);
    const bullish = ["bullish", "support", "low"].includes(side ?? "");
    const sideless = look.style === "profile" && !ended ? "study1" : "muted";
    /** @type {Record<MarkLook["style"], Mark["shape"]>} */
    const shapes = { level: "line", zone: "box", markers: bullish ? "under" : "over", profile: "row" };
    return {
      shape: shapes[look.style],
      colour: colour(!side || side === "neutral" ? sideless : bullish ? "up" : "down"),
      price: Number(item[look.price]),
      price2: number(item, look.endPrice),
      time: number(item, look.from),
      time2: number(item, look.to),
      size: (number(item, look.size) ?? 0) / largest,
      text: [look.label, look.name && item[look.name]].filter(Boolean).join(" "),
      faint: look.style !== "markers",
    };
  });
}

/** A study's zones, levels and markers. @param {Study} study @param {Bar[]} bars @returns {Mark[]} */
export function studyMarks({ name, look, times, columns, items }, bars) {
  const marks = items.flatMap(([markLook, list]) => itemMarks(markLook, list));
  for (const { style, field = "", ink } of look.plots ?? []) {
    if (style !== "markers") continue;
    const signals = new Map(times.map((time, at) => [time, columns[field][at]]));
    for (const { time, low, high } of bars) {
      const signal = signals.get(time);
      if (!signal) continue;
      const under = signal > 0 && !ink;
      const tone = colour(ink ? "muted" : under ? "up" : "down");
      marks.push({ shape: under ? "under" : "over", colour: tone, time, price: under ? low : high, text: name });
    }
  }
  return marks;
}

/**
 * The series of a result, which is one series, an object of them, or rows.
 * @param {unknown} result
 * @param {number[]} times
 * @returns {Record<string, Series>}
 */
function columnsOf(result, times) {
  if (!Array.isArray(result)) return /** @type {Record<string, Series>} */ (result);
  if (!result[0]?.time) return { "": result };
  const rows = new Map(result.map((row) => [row.time, row]));
  return Object.fromEntries(
    Object.keys(result[0]).map((field) => [field, times.map((time) => rows.get(time)?.[field] ?? null)]),
  );
}

/** @param {unknown} snapshot */
const readings = (snapshot) =>
  typeof snapshot === "object"
    ? Object.entries(snapshot ?? {})
        .map(([field, value]) => `${field} ${value ?? "n/a"}`)
        .join(", ")
    : String(snapshot);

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
  const blank = { label, name: type, look: { place: "legend" }, times: [], columns: {}, items: [] };
  try {
    const { name: title, drawing: look } = await describe(type);
    /** @param {string} kind */
    const compute = (kind) =>
      call("compute", { symbol, timeframe, last, indicators: { study: { type: kind, ...parameters } } });
    const { study, meta } = await compute(type);
    const marked = look.with ? (await compute(look.with)).study : study;
    const marks = look.with ? (await describe(look.with)).drawing.marks : look.marks;
    return {
      label: look.place === "legend" ? `${label}: ${readings(study)}` : label,
      name: title,
      look,
      times: meta.time,
      columns: look.plots ? columnsOf(study, meta.time) : {},
      items: (marks ?? []).map((mark) => [mark, /** @type {Item[]} */ ([marked].flat())]),
      note: meta.unsettled.length ? "unsettled" : undefined,
    };
  } catch (failure) {
    return { ...blank, note: codeOf(failure) === "insufficient_bars" ? "too few bars" : explain(failure), failure };
  }
}
