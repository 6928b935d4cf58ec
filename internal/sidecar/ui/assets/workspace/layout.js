// Changes to a layout. Each is made in place.
/** @import { Layout, Pane } from "./types.js" */
import { randomID } from "../core/ids.js";

/** The gateway's limit. */
const maxPanes = 12;

/** A layout as text, leaving out which pane is active. @param {Layout | undefined} layout */
export const arrangement = (layout) => JSON.stringify([layout?.columns, layout?.panes]);

/** Gives every pane an id, and the layout an active pane. @param {Layout} layout */
export function complete(layout) {
  for (const pane of layout.panes) pane.id ??= randomID();
  if (!layout.panes.some(({ id }) => id === layout.activePane)) layout.activePane = layout.panes[0]?.id;
}

/**
 * Shows a symbol on a pane, and on the others of its colour.
 * @param {Layout} layout @param {string | undefined} paneID @param {string} symbol
 */
export function retarget(layout, paneID, symbol) {
  const link = layout.panes.find(({ id }) => id === paneID)?.link;
  for (const pane of layout.panes) {
    if (pane.id === paneID || (link && pane.link === link)) pane.symbol = symbol;
  }
}

/** A pane that joins a colour takes the symbol of those that have it, if any do. @param {Layout} layout @param {Pane} pane */
export const linkedSymbol = ({ panes }, { link, symbol }) =>
  panes.find((other) => link && other.link === link)?.symbol ?? symbol;

/** Inserts a pane, and makes it the active one. @param {Layout} layout @param {number} place @param {Pane} pane */
export function insertPane(layout, place, pane) {
  if (layout.panes.length >= maxPanes) throw new Error(`A layout holds ${maxPanes} charts at most. Close one first`);
  const id = !pane.id || layout.panes.some((other) => other.id === pane.id) ? randomID() : pane.id;
  layout.panes.splice(place, 0, { ...pane, id, symbol: linkedSymbol(layout, pane) });
  layout.activePane = id;
}

/** Adds an unlinked pane with the active one's symbol and timeframe. @param {Layout} layout */
export function addPane(layout) {
  const { symbol, timeframe } = layout.panes.find(({ id }) => id === layout.activePane) ?? layout.panes[0];
  if (layout.panes.length === 1) layout.columns = 2;
  insertPane(layout, layout.panes.length, { symbol, timeframe });
}
