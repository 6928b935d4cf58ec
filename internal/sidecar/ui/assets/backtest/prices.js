// Reads the bars and indicators on which a backtest's trades are shown.
/** @import { Bar, Indicators, Study } from "../chart/types.js" */
/** @import { Market } from "./types.js" */
import { toBar } from "../chart/bars.js";
import { failedStudy, readSpec, toStudy } from "../chart/studies.js";
import { explain } from "../core/client.js";

/** @typedef {{symbol: string, timeframe: string, end: string}} Period The newest bars up to `end`. */

/** @param {Market} market @param {Period} period @param {"splits" | "none"} adjust @returns {Promise<Bar[]>} */
export async function readBars(market, period, adjust) {
  const { bars } = await market.call("get_history", { ...period, adjust, limit: market.bars });
  return bars.map(toBar);
}

/**
 * They are computed together, because one may be another's source.
 * @param {Market} market @param {Period} period @param {number} last @param {Indicators} indicators
 * @returns {Promise<Study[]>}
 */
export async function readStudies(market, period, last, indicators) {
  if (Object.keys(indicators).length === 0) return [];
  try {
    const reply = await market.call("compute", { ...period, last, indicators });
    const results = /** @type {Record<string, unknown>} */ (reply);
    return await Promise.all(
      Object.entries(indicators).map(async ([name, spec]) => {
        const { type, parameters, label } = readSpec(name, spec);
        const { indicator } = await market.call("list_indicators", { type });
        const { symbol, source = "close" } = parameters;
        const onOtherScale = symbol || !/^(open|high|low|close|hl2|hlc3|ohlc4)$/.test(String(source));
        return toStudy({
          label: name === type ? label : `${name}: ${label}`,
          name: indicator.name,
          look: onOtherScale && indicator.drawing.plots ? { ...indicator.drawing, place: "pane" } : indicator.drawing,
          result: results[name],
          times: reply.meta.time,
        });
      }),
    );
  } catch (error) {
    return [failedStudy("The indicators are not shown.", explain(error))];
  }
}
