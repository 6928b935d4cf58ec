// Reads indicators' descriptions and values from the tools.
/** @import { Description, IndicatorSpec, Look, Study } from "./types.js" */
import { call, codeOf, explain } from "../core/client.js";
import { failedStudy, readSpec, toStudy } from "./studies.js";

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
  try {
    const { name: title, drawing: look } = await describe(type);
    /** @param {string} kind */
    const compute = (kind) =>
      call("compute", { symbol, timeframe, last, indicators: { study: { type: kind, ...parameters } } });
    const { study: result, meta } = await compute(type);
    const companion = look.with
      ? { look: (await describe(look.with)).drawing, result: (await compute(look.with)).study }
      : undefined;
    return toStudy({
      label,
      name: title,
      look,
      result,
      times: meta.time,
      unsettled: meta.unsettled.length > 0,
      companion,
    });
  } catch (failure) {
    return {
      ...failedStudy(label, codeOf(failure) === "insufficient_bars" ? "too few bars" : explain(failure)),
      failure,
    };
  }
}
