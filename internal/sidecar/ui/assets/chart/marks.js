// Paints drawings and structure zones on a chart's canvas.
/** @import { IChartApi, ISeriesApi, IPrimitivePaneView, Logical } from "../vendor/lightweight-charts.js" */
/** @import { Bar, Drawing, Mark } from "./types.js" */
import { unixSeconds } from "../core/format.js";
import { colour } from "../core/theme.js";

/** @param {Drawing} drawing @returns {Mark} */
export const drawingMark = ({ kind, color, price, price2, time, time2, text }) => ({
  shape: kind === "level" || kind === "trendLine" ? "line" : kind,
  colour: color,
  price,
  price2,
  text,
  time: time ? unixSeconds(time) : undefined,
  time2: time2 ? unixSeconds(time2) : undefined,
});

/**
 * The index of the bar that holds a time. Beyond the bars, it goes on at their average pace.
 * @param {Bar[]} bars
 * @param {number} time
 */
export function indexAt(bars, time) {
  const last = bars.length - 1;
  const pace = (bars[last].time - bars[0].time) / last || 86400;
  if (time < bars[0].time) return Math.floor((time - bars[0].time) / pace);
  if (time > bars[last].time) return last + Math.floor((time - bars[last].time) / pace);
  return bars.findLastIndex((bar) => bar.time <= time);
}

/** @typedef {{left: number, top: number, right: number}} LabelBox */

const labelHeight = 14,
  legendHeight = 36; // pixels

/** @param {LabelBox} box @param {LabelBox[]} others */
const overlaps = (box, others) =>
  others.some(({ left, right, top }) => box.left < right && left < box.right && Math.abs(box.top - top) < labelHeight);

/**
 * A triangle that points at a bar's end, with its name if there is room.
 * @param {CanvasRenderingContext2D} pen
 * @param {number} x
 * @param {number} y
 * @param {Mark} mark
 * @param {LabelBox[]} labels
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
  if (overlaps(box, labels)) return;
  labels.push(box);
  pen.fillText(text, box.left, box.top + labelHeight - 3);
}

/** A plug-in of the candle series. */
export class MarkPainter {
  /** @type {Mark[]} */
  #marks = [];
  /** @type {Bar[]} */
  #bars = [];
  #repaint = () => {};
  #chart;
  #series;
  #views = [this.#view(true), this.#view(false)];

  /** @param {IChartApi} chart @param {ISeriesApi<"Candlestick">} series */
  constructor(chart, series) {
    this.#chart = chart;
    this.#series = series;
  }

  /** @param {Mark[]} marks @param {Bar[]} bars */
  set(marks, bars) {
    this.#marks = bars.length ? marks : [];
    this.#bars = bars;
    this.#repaint();
  }

  /** @param {{requestUpdate: () => void}} host */
  attached({ requestUpdate }) {
    this.#repaint = requestUpdate;
  }

  paneViews() {
    return this.#views;
  }

  /** @param {boolean} faint @returns {IPrimitivePaneView} */
  #view(faint) {
    /** @param {{context: CanvasRenderingContext2D, mediaSize: {width: number}}} scope */
    const paint = ({ context, mediaSize }) => {
      /** @type {LabelBox[]} */
      const labels = [];
      context.font = `${faint ? 10 : 11}px ${getComputedStyle(document.body).fontFamily}`;
      for (const mark of this.#marks)
        if (Boolean(mark.faint) === faint) this.#paint(context, mediaSize.width, mark, labels);
    };
    return {
      zOrder: () => (faint ? "bottom" : "top"),
      renderer: () => ({ draw: (target) => target.useMediaCoordinateSpace(paint) }),
    };
  }

  /** @param {number | undefined} time @param {number} edge */
  #x(time, edge) {
    return time === undefined
      ? edge
      : this.#chart.timeScale().logicalToCoordinate(/** @type {Logical} */ (indexAt(this.#bars, time)));
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} width @param {Mark} mark @param {LabelBox[]} labels */
  #paint(pen, width, mark, labels) {
    const pointer = mark.shape === "under" || mark.shape === "over";
    const x1 = this.#x(mark.time, 0),
      x2 = mark.shape === "text" || pointer ? x1 : this.#x(mark.time2, width);
    const y1 = this.#series.priceToCoordinate(mark.price),
      y2 = this.#series.priceToCoordinate(mark.price2 ?? mark.price);
    if (x1 === null || x2 === null || y1 === null || y2 === null || Math.max(x1, x2) < 0 || Math.min(x1, x2) > width)
      return;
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
    const covered = () => overlaps(box, labels);
    // A zone's label gives way to an earlier one; a drawing's moves aside.
    if (mark.faint && covered()) return;
    while (covered()) box.top += underLegend ? labelHeight : -labelHeight;
    labels.push(box);
    pen.fillStyle = `${colour("card")}cc`;
    if (!mark.faint) pen.fillRect(left - 2, box.top, length + 4, labelHeight);
    pen.fillStyle = mark.colour;
    pen.fillText(mark.text, left, box.top + labelHeight - 3);
  }
}
