// Where a drawing lies among a chart's bars and pixels.
/** @import { Anchor, Drawing, Pixel } from "./types.js" */
/** @import { Viewport } from "./viewport.js" */
import { unixSeconds } from "../core/format.js";

const letterWidth = 6; // pixels, on average

/** @param {Drawing["kind"]} kind */
export const hasTwoPoints = (kind) => kind === "trendLine" || kind === "box";

/** @param {Viewport} view @param {Drawing} drawing @returns {Anchor[]} */
export function anchorsOf(view, { time, price, time2, price2 = price }) {
  const first = { index: time ? view.indexAt(unixSeconds(time)) : 0, price };
  return time2 ? [first, { index: view.indexAt(unixSeconds(time2)), price: price2 }] : [first];
}

/** @param {Viewport} view @param {Drawing} drawing @param {Anchor[]} anchors @returns {Drawing} */
export function withAnchors(view, drawing, [first, second]) {
  /**
   * A point that stays on its bar keeps its time, which may be from a shorter timeframe.
   * @param {number} index @param {string} [own]
   */
  const timeOf = (index, own) =>
    own && view.indexAt(unixSeconds(own)) === index ? own : new Date(view.timeAt(index) * 1000).toISOString();
  if (drawing.kind === "level") return { ...drawing, price: first.price };
  const time = timeOf(first.index, drawing.time);
  if (drawing.kind === "text") return { ...drawing, price: first.price, time };
  const time2 = timeOf(second.index, drawing.time2);
  const apart = unixSeconds(time2) === unixSeconds(time) ? timeOf(second.index + 1) : time2;
  return { ...drawing, price: first.price, time, price2: second.price, time2: apart };
}

/** @param {Viewport} view @param {Drawing} drawing @param {number} bars @param {number} change In price. */
export function moved(view, drawing, bars, change) {
  const anchors = anchorsOf(view, drawing).map(({ index, price }) => ({
    index: index + bars,
    price: change ? view.round(price + change) : price,
  }));
  return withAnchors(view, drawing, anchors);
}

/** @param {Viewport} view @param {Drawing} drawing @returns {Pixel[]} */
export const cornersOf = (view, drawing) =>
  anchorsOf(view, drawing).map(({ index, price }) => ({
    x: drawing.kind === "level" ? view.width / 2 : view.x(index),
    y: view.y(price),
  }));

/**
 * In pixels. A box is held by its edges, so that the chart can still be dragged inside it.
 * @param {Viewport} view @param {Drawing} drawing @param {Pixel} point
 */
export function distanceTo(view, drawing, point) {
  const [a, b] = cornersOf(view, drawing);
  if (drawing.kind === "level") return Math.abs(point.y - a.y);
  if (drawing.kind === "trendLine") return distanceToSegment(point, a, b);
  if (drawing.kind === "text") {
    const end = { x: a.x + letterWidth * (drawing.text?.length ?? 0), y: a.y - 8 };
    return distanceToSegment(point, { x: a.x, y: end.y }, end) - 6;
  }
  const outline = [a, { x: b.x, y: a.y }, b, { x: a.x, y: b.y }];
  return Math.min(...outline.map((corner, at) => distanceToSegment(point, corner, outline[(at + 1) % 4])));
}

/** @param {Pixel} point @param {Pixel} a @param {Pixel} b */
function distanceToSegment({ x, y }, a, b) {
  const dx = b.x - a.x;
  const dy = b.y - a.y;
  const share = Math.max(0, Math.min(1, ((x - a.x) * dx + (y - a.y) * dy) / (dx * dx + dy * dy || 1)));
  return Math.hypot(x - a.x - share * dx, y - a.y - share * dy);
}
