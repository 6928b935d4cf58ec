// Horizontal prices: their lines and labels, the signs for those off the scale, and dragging the account's.
/** @import { AutoscaleInfo, ISeriesPrimitiveAxisView } from "../vendor/lightweight-charts.js" */
/** @import { Box, Drag, Drawing, Level, Point } from "./types.js" */
/** @import { Viewport } from "./viewport.js" */
import { button, el, show } from "../core/dom.js";
import { decimalsOf, figure } from "../core/format.js";
import { colour } from "../core/theme.js";
import { Layer, labelHeight, overlapping } from "./layer.js";

/** @typedef {{price: number, text: string, ink: string, dashes: number[], owner: "account" | "drawing" | "study", level?: Level}} Line */

const legendHeight = 44; // pixels
const padding = 4; // pixels
const grip = "↕ ";

/** Black or white, whichever can be read on a colour. @param {string} ground #rrggbb */
function inkOn(ground) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(ground.slice(at, at + 2), 16));
  return 0.299 * red + 0.587 * green + 0.114 * blue > 135 ? "#0b0e14" : "#ffffff";
}

export class LevelLayer extends Layer {
  signs = [el("div", { className: "off-scale above" }), el("div", { className: "off-scale below" })];
  /** Set while a drawing is being moved: a scale that followed it would run away from the pointer. */
  holdsScale = false;
  /** @type {number[]} The prices that the scale tries to take in. */
  #scaled = [];
  /** @type {Line[]} */
  #lines = [];
  /** @type {{level: Level, price: number} | undefined} */
  #dragged;
  /** @type {Set<number>} Far prices that the person asked to see. */
  #revealed = new Set();
  /** @type {ISeriesPrimitiveAxisView[]} */
  #tags = [];
  /** @type {(Box & {level?: Level})[]} */
  #labels = [];
  #view;
  #rescale;

  /** @param {Viewport} view @param {() => void} rescale Has the price scale fit itself again. */
  constructor(view, rescale) {
    super(["normal", (pen) => this.#paint(pen)]);
    this.#view = view;
    this.#rescale = rescale;
  }

  /** @param {Level[]} levels @param {Drawing[]} drawings @param {{price: number, text: string, ink: string}[]} ofStudies */
  set(levels, drawings, ofStudies) {
    /** @type {Line[][]} */
    const groups = [
      levels.map((level) => ({
        owner: "account",
        level,
        price: level.price,
        text: level.title,
        ink: colour(level.tone),
        dashes: level.waiting ? [1, 4] : [4, 3],
      })),
      drawings
        .filter(({ kind }) => kind === "level")
        .map(({ price, text = "", color }) => ({ owner: "drawing", price, text, ink: color, dashes: [] })),
      ofStudies.map((line) => ({ ...line, owner: "study", dashes: [2, 3] })),
    ];
    this.#lines = groups.flatMap((group) => group.sort((a, b) => b.price - a.price));
    if (!this.holdsScale) this.#scaled = this.#lines.filter(({ owner }) => owner !== "study").map(({ price }) => price);
    this.#tags = this.#lines.map((line) => ({
      coordinate: () => (this.#isOnScale(line) ? this.#y(line) : -1e6),
      visible: () => this.#isOnScale(line),
      text: () => this.#priceText(line),
      textColor: () => inkOn(line.ink),
      backColor: () => line.ink,
    }));
    this.repaint();
  }

  priceAxisViews() {
    return this.#tags;
  }

  forgetRevealed() {
    this.#revealed.clear();
  }

  /** Widens the scale to take in nearby levels; far ones would flatten the candles. @param {AutoscaleInfo | null} usual */
  widen(usual) {
    if (!usual?.priceRange) return usual;
    const { minValue, maxValue } = usual.priceRange;
    const reach = maxValue - minValue;
    const near = this.#scaled.filter(
      (price) => this.#revealed.has(price) || (price > minValue - reach && price < maxValue + reach),
    );
    return { ...usual, priceRange: { minValue: Math.min(minValue, ...near), maxValue: Math.max(maxValue, ...near) } };
  }

  /** @param {Point} point @returns {Drag | undefined} */
  grab({ x, y, reach }) {
    const distance = (/** @type {Line} */ line) => Math.abs(this.#y(line) - y);
    const label = this.#labels.find(
      ({ left, right, top }) => x >= left && x <= right && y >= top && y <= top + labelHeight,
    );
    const [nearest] = this.#lines
      .filter((line) => line.level?.onMove && distance(line) <= reach)
      .sort((a, b) => distance(a) - distance(b));
    const level = label?.level?.onMove ? label.level : nearest?.level;
    if (!level || this.#dragged) return undefined;
    const offset = this.#view.y(level.price) - y;
    const cancel = () => {
      this.#dragged = undefined;
      this.repaint();
    };
    return {
      cursor: "ns-resize",
      move: (to) => {
        this.#dragged = { level, price: this.#view.anchorAt({ x: to.x, y: to.y + offset }).price };
        this.repaint();
      },
      drop: async () => {
        try {
          if (this.#dragged && this.#dragged.price !== level.price) await level.onMove?.(this.#dragged.price);
        } finally {
          cancel();
        }
      },
      cancel,
    };
  }

  /** The account's levels are made anew at each read, so the dragged one is known by its title and price. @param {Line} line */
  #price({ level, price }) {
    const dragged = this.#dragged;
    return dragged && dragged.level.price === price && dragged.level.title === level?.title ? dragged.price : price;
  }

  /** An order's price is never rounded to look like another. @param {Line} line */
  #priceText(line) {
    const { decimals } = this.#view;
    const price = this.#price(line);
    return figure(price, decimals, line.level?.onMove ? Math.max(decimals, decimalsOf(price)) : decimals);
  }

  /** @param {Line} line */
  #y(line) {
    return this.#view.y(this.#price(line));
  }

  /** @param {Line} line */
  #isOnScale(line) {
    const y = this.#y(line);
    return y >= -0.5 && y <= this.#view.height + 0.5;
  }

  /** @param {CanvasRenderingContext2D} pen */
  #paint(pen) {
    const shown = this.#lines.filter((line) => this.#isOnScale(line));
    for (const line of shown) {
      const y = Math.round(this.#y(line)) + 0.5;
      pen.strokeStyle = line.ink;
      pen.lineWidth = 1;
      pen.setLineDash(line.dashes);
      pen.beginPath();
      pen.moveTo(0, y);
      pen.lineTo(this.#view.width, y);
      pen.stroke();
    }
    this.#labels = [];
    for (const line of shown) if (line.text) this.#paintLabel(pen, line);
    this.#showSigns();
  }

  /** A label lies on its own line, and moves along it to clear the others. @param {CanvasRenderingContext2D} pen @param {Line} line */
  #paintLabel(pen, line) {
    const { width } = this.#view;
    const text = shorten(pen, (line.level?.onMove ? grip : "") + line.text, width / 2);
    const length = Math.ceil(pen.measureText(text).width) + 2 * padding;
    const top = Math.round(this.#y(line)) - (labelHeight - 1) / 2;
    const fromRight = line.owner !== "drawing" || top < legendHeight;
    const boxAt = (/** @type {number} */ left) => ({ left, right: left + length, top, level: line.level });
    let box = boxAt(fromRight ? width - length - padding : padding);
    for (let other; (other = overlapping(box, this.#labels));)
      box = boxAt(fromRight ? other.left - length - padding : other.right + padding);
    if (box.left < 0 || box.right > width) return;
    this.#labels.push(box);
    pen.fillStyle = line.ink;
    pen.beginPath();
    pen.roundRect(box.left, top, length, labelHeight, 3);
    pen.fill();
    pen.fillStyle = inkOn(line.ink);
    pen.fillText(text, box.left + padding, top + labelHeight - 4);
  }

  /** Each sign names the level nearest to its edge, and brings it into view when pressed. */
  #showSigns() {
    const { height } = this.#view;
    const lines = this.#lines.filter(({ owner }) => owner !== "study");
    const beyond = [
      lines.filter((line) => this.#y(line) < -0.5).sort((a, b) => a.price - b.price),
      lines.filter((line) => this.#y(line) > height + 0.5).sort((a, b) => b.price - a.price),
    ];
    for (const [side, [nearest, ...others]] of beyond.entries()) {
      const more = others.length ? ` +${others.length}` : "";
      const text = nearest && `${"▲▼"[side]} ${this.#priceText(nearest)} ${nearest.text.slice(0, 20)}`.trim() + more;
      show(this.signs[side], [text, nearest?.ink], () => {
        if (!nearest) return [];
        const sign = button(text, "", () => {
          this.#revealed.add(nearest.price);
          this.#rescale();
        });
        sign.title = `${side ? "Below" : "Above"} the scale. Press to bring it into view.`;
        sign.style.borderColor = nearest.ink;
        return [sign];
      });
    }
  }
}

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {number} width */
function shorten(pen, text, width) {
  const length = pen.measureText(text).width;
  const letters = [...text];
  return length <= width ? text : `${letters.slice(0, Math.floor((letters.length * width) / length) - 1).join("")}…`;
}
