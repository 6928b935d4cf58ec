// Making, selecting, moving and deleting drawings.
/** @import { Anchor, Drag, Drawing, DrawingStore, Point } from "./types.js" */
/** @import { Viewport } from "./viewport.js" */
import { button, el, show, span } from "../core/dom.js";
import { randomID } from "../core/ids.js";
import { colour } from "../core/theme.js";
import { anchorsOf, cornersOf, distanceTo, hasTwoPoints, moved, withAnchors } from "./drawing-geometry.js";
import { Layer } from "./layer.js";

/** @type {Record<Drawing["kind"], string>} */
export const drawingNames = { level: "Level", trendLine: "Trend line", box: "Box", text: "Text" };

const usualColour = "#3b82f6";

export class DrawingEditor extends Layer {
  /** Says what to do next, or offers what can be done to the selection. */
  bar = el("div", { className: "drawing-bar", role: "status" });
  /** @type {Drawing[]} */
  saved = [];
  #symbol = "";
  /** @type {Drawing["kind"] | undefined} The kind that is being made. */
  #tool;
  /** @type {string | undefined} */
  #selectedID;
  /** @type {Drawing | undefined} A new or moved drawing that has not been saved. */
  #draft;
  #view;
  #store;
  #changed;

  /** @param {Viewport} view @param {DrawingStore | undefined} store Without it, nothing can be changed. @param {() => void} changed */
  constructor(view, store, changed) {
    super(["top", (pen) => this.#paintHandles(pen)]);
    this.#view = view;
    this.#store = store;
    this.#changed = changed;
  }

  get shown() {
    const draft = this.#draft;
    return draft ? [...this.saved.filter(({ id }) => id !== draft.id), draft] : this.saved;
  }

  get selected() {
    return this.shown.find(({ id }) => id === this.#selectedID);
  }

  get hasDraft() {
    return this.#draft !== undefined;
  }

  get isDrawing() {
    return this.#tool !== undefined;
  }

  /** @param {string} symbol */
  reset(symbol) {
    this.#symbol = symbol;
    this.cancel();
  }

  /** @param {Drawing[]} drawings */
  set(drawings) {
    this.saved = drawings;
    this.#showBar();
  }

  /** Takes up a tool, and puts down its first point if one is given. @param {Drawing["kind"]} kind @param {Anchor} [anchor] */
  start(kind, anchor) {
    this.cancel();
    this.#tool = kind;
    if (anchor) this.place(anchor);
    this.#update();
  }

  /** Puts down the tool's next point. @param {Anchor} anchor */
  place(anchor) {
    const kind = this.#tool;
    if (!kind) return;
    if (this.#draft) {
      this.follow(anchor);
      return this.#save();
    }
    const blank = { id: randomID(2), symbol: this.#symbol, kind, color: usualColour, price: anchor.price };
    this.#draft = withAnchors(this.#view, blank, [anchor, anchor]);
    if (hasTwoPoints(kind)) this.#update();
    else this.#save();
  }

  /** Stretches a half-made drawing to the pointer. @param {Anchor} anchor */
  follow(anchor) {
    if (!this.#tool || !this.#draft) return;
    this.#draft = withAnchors(this.#view, this.#draft, [anchorsOf(this.#view, this.#draft)[0], anchor]);
    this.#update();
  }

  /** Drops the tool, any unsaved change and the selection. It reports whether there was one. */
  cancel() {
    const busy = Boolean(this.#tool ?? this.selected);
    this.#tool = this.#draft = this.#selectedID = undefined;
    this.#update();
    return busy;
  }

  /** Selects what is at a point, or nothing. @param {Point} point */
  selectAt(point) {
    if (!this.#tool) this.#select(this.#hit(point));
  }

  /** Selects the next drawing, and after the last, none. */
  selectNext() {
    if (this.#store) this.#select(this.saved[this.saved.findIndex(({ id }) => id === this.#selectedID) + 1]);
  }

  /** Moves the selection, without saving it. @param {number} bars @param {number} price */
  nudge(bars, price) {
    if (!this.selected) return;
    this.#draft = moved(this.#view, this.selected, bars, price);
    this.#update();
  }

  /** Saves a moved selection, or else opens its form. */
  confirm() {
    if (this.#draft) this.#save();
    else if (this.selected) this.#store?.edit(this.selected);
  }

  removeSelected() {
    const drawing = this.saved.find(({ id }) => id === this.#selectedID);
    this.cancel();
    if (drawing) this.#store?.remove(drawing);
  }

  /** @param {Point} point @returns {Drag | undefined} */
  grab(point) {
    if (this.#tool) return this.#toolDrag(point);
    const drawing = this.#hit(point);
    // A finger selects first, so that a swipe across a drawing still scrolls.
    if (!drawing || (point.touch && drawing.id !== this.#selectedID)) return undefined;
    const start = this.#view.anchorAt(point);
    const end = hasTwoPoints(drawing.kind)
      ? cornersOf(this.#view, drawing).findIndex(({ x, y }) => Math.hypot(x - point.x, y - point.y) <= point.reach + 3)
      : -1;
    return {
      cursor: "move",
      move: (to) => {
        const anchor = this.#view.anchorAt(to);
        this.#selectedID = drawing.id;
        this.#draft =
          end < 0
            ? moved(this.#view, drawing, anchor.index - start.index, anchor.price - start.price)
            : withAnchors(this.#view, drawing, anchorsOf(this.#view, drawing).with(end, anchor));
        this.#update();
      },
      drop: (wasDragged) => (wasDragged ? this.#save() : this.#select(drawing)),
      cancel: () => this.#select(drawing),
    };
  }

  /** Two points are given by one drag, or by two clicks. @param {Point} point @returns {Drag} */
  #toolDrag(point) {
    let anchor = this.#view.anchorAt(point);
    return {
      cursor: "crosshair",
      move: (to) => {
        if (!this.#draft && this.#tool && hasTwoPoints(this.#tool)) this.place(anchor);
        anchor = this.#view.anchorAt(to);
        this.follow(anchor);
      },
      drop: () => this.place(anchor),
      cancel: () => this.cancel(),
    };
  }

  /** @param {Drawing | undefined} drawing */
  #select(drawing) {
    this.#tool = this.#draft = undefined;
    this.#selectedID = drawing?.id;
    this.#update();
  }

  /** The draft stays on show until the store has answered, so that it does not jump back and forth. */
  async #save() {
    const draft = this.#draft;
    if (!draft) return;
    this.#tool = undefined;
    this.#selectedID = draft.id;
    this.#update();
    await (draft.kind === "text" && !draft.text ? this.#store?.edit(draft) : this.#store?.save(draft));
    if (this.#draft === draft) this.#draft = undefined;
    this.#update();
  }

  /** @param {Point} point @returns {Drawing | undefined} */
  #hit(point) {
    if (!this.#store || !this.#view.contains(point)) return undefined;
    return this.shown
      .map((drawing) => ({ drawing, distance: distanceTo(this.#view, drawing, point) }))
      .filter(({ distance }) => distance <= point.reach)
      .sort((a, b) => a.distance - b.distance)[0]?.drawing;
  }

  /** @param {CanvasRenderingContext2D} pen */
  #paintHandles(pen) {
    const drawing = this.#draft ?? this.selected;
    if (!drawing || !this.#view.bars.length) return;
    Object.assign(pen, { strokeStyle: drawing.color, fillStyle: colour("card"), lineWidth: 2 });
    for (const { x, y } of cornersOf(this.#view, drawing)) {
      pen.beginPath();
      pen.arc(x, y, 4.5, 0, 2 * Math.PI);
      pen.fill();
      pen.stroke();
    }
  }

  #update() {
    this.#showBar();
    this.#changed();
  }

  #showBar() {
    const tool = this.#tool;
    const kind = this.selected?.kind;
    const step = !tool || !hasTwoPoints(tool) ? "a place" : this.#draft ? "its end" : "its start";
    show(this.bar, [tool, step, kind], () => {
      if (tool)
        return [span("", `${drawingNames[tool]}: choose ${step}`), button("Cancel", "quiet", () => this.cancel())];
      if (!kind) return [];
      return [
        span("", drawingNames[kind]),
        button("Edit", "edit quiet", () => this.selected && this.#store?.edit(this.selected)),
        button("Delete", "delete quiet", () => this.removeSelected()),
      ];
    });
  }
}
