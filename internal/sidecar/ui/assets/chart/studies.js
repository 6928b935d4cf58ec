// Turns an indicator's values, and how it says it is drawn, into what a chart shows.
/** @import { Bar, Computed, IndicatorSpec, Item, Mark, MarkLook, Series, Study } from "./types.js" */
import { colour } from "../core/theme.js";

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
    const signals = new Map(times.flatMap((time, at) => (columns[field][at] ? [[time, columns[field][at]]] : [])));
    const [up, down, muted] = ["up", "down", "muted"].map(colour);
    for (const { time, low, high } of bars) {
      const signal = signals.get(time);
      if (!signal) continue;
      const under = signal > 0 && !ink;
      const tone = ink ? muted : under ? up : down;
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

/** @param {Computed} computed @returns {Study} */
export function toStudy({ label, name, look, result, times, unsettled, companion }) {
  const marked = companion ?? { look, result };
  return {
    label: look.place === "legend" ? `${label}: ${readings(result)}` : label,
    name,
    look,
    times,
    columns: look.plots ? columnsOf(result, times) : {},
    items: (marked.look.marks ?? []).map((mark) => [mark, /** @type {Item[]} */ ([marked.result].flat())]),
    note: unsettled ? "unsettled" : undefined,
  };
}

/** A study that is only a line of the legend, saying why. @param {string} label @param {string} note @returns {Study} */
export const failedStudy = (label, note) => ({
  label,
  name: label,
  look: { place: "legend" },
  times: [],
  columns: {},
  items: [],
  note,
});
