// The controls that place, change and end trades.
/** @import { Order, Position } from "../account/types.js" */
/** @import { Child } from "../core/dom.js" */

/** Adds the header's trading controls. */
export function startTrading() {}

/** The buttons of a position's row. @param {Position} position @returns {Child[]} */
export const positionActions = (position) => [];

/** The buttons of an order's row. @param {Order} order @returns {Child[]} */
export const orderActions = (order) => [];

/** What can be traded at a price on a chart. @param {string} symbol @param {number} price @returns {{label: string, run: () => void}[]} */
export const priceActions = (symbol, price) => [];
