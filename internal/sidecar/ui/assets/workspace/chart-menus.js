// What can be done at a price on a chart, and the choice of drawing tool.
/** @import { Chart } from "../chart/chart.js" */
/** @import { Anchor, Drawing, Pixel } from "../chart/types.js" */
import { drawingNames } from "../chart/drawings.js";
import { can } from "../core/client.js";
import { figure } from "../core/format.js";
import { priceActions } from "../trade/actions.js";
import { askAlert } from "../views/alert-form.js";
import { openMenu } from "./popup-menu.js";
import { decimalsFor } from "./quotes.js";

/**
 * @param {Chart} chart @param {{symbol: string, last?: number}} market
 * @param {Anchor} anchor @param {Pixel} place
 */
export function openPriceMenu(chart, { symbol, last }, anchor, place) {
  const { price } = anchor;
  const at = figure(price, decimalsFor(symbol));
  /** @type {[Drawing["kind"], string][]} */
  const tools = [
    ["level", `Level at ${at}`],
    ["trendLine", "Trend line from here"],
    ["box", "Box from here"],
    ["text", "Text here…"],
  ];
  const groups = [
    can("set_alert") ? [{ label: `Alert at ${at}…`, run: () => askAlert({ symbol, price, last }) }] : [],
    priceActions(symbol, price),
    tools.map(([kind, label]) => ({ label, run: () => chart.draw(kind, anchor) })),
  ];
  openMenu(`${symbol} at ${at}`, groups, place);
}

/** @param {Chart} chart @param {HTMLElement} opener */
export function openToolMenu(chart, opener) {
  const { left, bottom } = opener.getBoundingClientRect();
  const tools = /** @type {[Drawing["kind"], string][]} */ (Object.entries(drawingNames));
  openMenu("Draw", [tools.map(([kind, label]) => ({ label, run: () => chart.draw(kind) }))], { x: left, y: bottom });
}
