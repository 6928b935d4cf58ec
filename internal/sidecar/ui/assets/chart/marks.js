// Paints drawings and structure zones on a chart's canvas.
/** @import { Box, Drawing, Mark } from "./types.js" */
/** @import { Viewport } from "./viewport.js" */
import { unixSeconds } from "../core/format.js";
import { colour } from "../core/theme.js";
import { Layer, labelHeight, overlapping } from "./layer.js";

/** @param {Drawing} drawing @returns {Mark} */
export const drawingMark = ({ kind, color, price, price2, time, time2, text }) => ({
  shape: kind === "box" || kind === "text" ? kind : "line",
  colour: color,
  price,
  price2,
  text,
  time: time ? unixSeconds(time) : undefined,
  time2: time2 ? unixSeconds(time2) : undefined,
});

const legendHeight = 36; // pixels

/**
 * A triangle that points at a bar's end, with its name if there is room.
 * @param {CanvasRenderingContext2D} pen
 * @param {number} x
 * @param {number} y
 * @param {Mark} mark
 * @param {Box[]} labels
 */
function paintPointer(pen, x, y, { shape, colour: ink, text = "" }, labels) {
  const away = shape === "under" ? 1 : -1;
  pen.fillStyle = ink;
  pen.beginPath();
  pen.moveTo(x, y + 3 * away);
  pen.lineTo(x - 4, y + 10 * away);
  pen.lineTo(x + 4, y + 10 * away);
  pen.fill();
  const half = pen.measureText(text).width / 2;
  const box = { left: x - half, right: x + half, top: y + 18 * away - labelHeight / 2 };
  if (overlapping(box, labels)) return;
  labels.push(box);
  pen.fillText(text, box.left, box.top + labelHeight - 3);
}

export class MarkLayer extends Layer {
  /** @type {Mark[]} */
  #marks = [];
  #view;

  /** @param {Viewport} view */
  constructor(view) {
    super(["bottom", (pen) => this.#paintAll(pen, true)], ["normal", (pen) => this.#paintAll(pen, false)]);
    this.#view = view;
  }

  /** @param {Mark[]} marks */
  set(marks) {
    this.#marks = marks;
    this.repaint();
  }

  /** @param {CanvasRenderingContext2D} pen @param {boolean} faint */
  #paintAll(pen, faint) {
    const view = this.#view;
    if (!view.bars.length) return;
    const first = view.timeAt(view.indexAtX(0) - 1);
    const last = view.timeAt(view.indexAtX(view.width) + 1);
    /** @type {Box[]} */
    const labels = [];
    for (const mark of this.#marks) {
      const { shape, time: from = -Infinity } = mark;
      const to = mark.time2 ?? (shape === "text" || shape === "under" || shape === "over" ? from : Infinity);
      const inView = Math.max(from, to) >= first && Math.min(from, to) <= last;
      if (inView && Boolean(mark.faint) === faint) this.#paint(pen, view.width, mark, labels);
    }
  }

  /** @param {number | undefined} time @param {number} edge */
  #x(time, edge) {
    return time === undefined ? edge : this.#view.x(this.#view.indexAt(time));
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} width @param {Mark} mark @param {Box[]} labels */
  #paint(pen, width, mark, labels) {
    const pointer = mark.shape === "under" || mark.shape === "over";
    const x1 = this.#x(mark.time, 0);
    const x2 = mark.shape === "text" || pointer ? x1 : this.#x(mark.time2, width);
    const y1 = this.#view.y(mark.price);
    const y2 = this.#view.y(mark.price2 ?? mark.price);
    if (Number.isNaN(x1 + x2 + y1 + y2)) return;
    if (pointer) return paintPointer(pen, x1, y1, mark, labels);
    if (mark.shape === "row") {
      pen.fillStyle = `${mark.colour}44`;
      return pen.fillRect(0, y1, (width * (mark.size ?? 0)) / 4, Math.max(1, y2 - y1 - 1));
    }
    pen.strokeStyle = mark.colour + (mark.faint ? "99" : "");
    pen.fillStyle = mark.colour + (mark.shape === "box" ? "22" : "");
    pen.lineWidth = mark.faint || mark.shape === "box" ? 1 : 2;
    pen.setLineDash(mark.faint ? [4, 3] : []);
    pen.beginPath();
    if (mark.shape === "line") {
      pen.moveTo(x1, Math.round(y1));
      pen.lineTo(x2, Math.round(y2));
    } else if (mark.shape === "box") pen.rect(x1, y1, x2 - x1, y2 - y1 || 1);
    else pen.arc(x1, y1, 2, 0, 2 * Math.PI);
    pen.fill();
    if (!(mark.faint && mark.shape === "box")) pen.stroke();
    if (!mark.text) return;

    const length = pen.measureText(mark.text).width;
    // A zone that is still open is named in the clear space to the right of the candles.
    const start = mark.faint && mark.time2 === undefined ? width : Math.min(x1, x2) + 4;
    const left = Math.max(6, Math.min(start, width - length - 6));
    const above = mark.shape === "line" && x1 !== x2 ? y1 + ((y2 - y1) * (left - x1)) / (x2 - x1) : Math.min(y1, y2);
    const box = { left, right: left + length, top: above - labelHeight - 2 };
    const underLegend = box.top < legendHeight && above > 0;
    if (underLegend) box.top = above + 3;
    const covered = () => overlapping(box, labels);
    // A zone's label gives way to an earlier one. A drawing's moves sideways, to stay at its own price.
    if (mark.faint && covered()) return;
    for (let other; (other = covered());)
      Object.assign(box, { left: other.right + 8, right: other.right + 8 + length });
    labels.push(box);
    pen.fillStyle = `${colour("card")}cc`;
    if (!mark.faint) pen.fillRect(box.left - 2, box.top, length + 4, labelHeight);
    pen.fillStyle = mark.colour;
    pen.fillText(mark.text, box.left, box.top + labelHeight - 3);
  }
}
