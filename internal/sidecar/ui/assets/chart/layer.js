// A plug-in of a series that paints on the chart's canvas.
/** @import { IPrimitivePaneView, PrimitivePaneViewZOrder } from "../vendor/lightweight-charts.js" */
/** @import { Box } from "./types.js" */

export const labelHeight = 15; // pixels

/** @param {Box} box @param {Box[]} others */
export const overlapping = (box, others) =>
  others.find(({ left, right, top }) => box.left < right && left < box.right && Math.abs(box.top - top) < labelHeight);

export class Layer {
  repaint = () => {};
  #views;

  /** @param {[PrimitivePaneViewZOrder, (pen: CanvasRenderingContext2D) => void][]} painters Each works in CSS pixels. */
  constructor(...painters) {
    const font = `11px ${getComputedStyle(document.body).fontFamily}`;
    this.#views = painters.map(
      ([order, paint]) =>
        /** @type {IPrimitivePaneView} */ ({
          zOrder: () => order,
          renderer: () => ({
            draw: (target) =>
              target.useMediaCoordinateSpace((/** @type {{context: CanvasRenderingContext2D}} */ { context }) => {
                context.font = font;
                paint(context);
              }),
          }),
        }),
    );
  }

  /** @param {{requestUpdate: () => void}} host */
  attached({ requestUpdate }) {
    this.repaint = requestUpdate;
  }

  paneViews() {
    return this.#views;
  }
}
