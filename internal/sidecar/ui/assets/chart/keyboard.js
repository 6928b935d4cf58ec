// Works a chart from the keyboard, through a cursor on one bar and one price.
/** @import { DrawingEditor } from "./drawings.js" */
/** @import { Anchor } from "./types.js" */
/** @import { Viewport } from "./viewport.js" */
import { figure } from "../core/format.js";
import { drawingNames } from "./drawings.js";

const zoomStep = 1.25;
const priceStep = 2; // pixels
const shiftFactor = 10;

/**
 * @typedef {object} KeyboardHost
 * @property {(cursor: Anchor | undefined) => void} point Shows the cursor.
 * @property {(index: number) => string} describeBar
 * @property {(text: string) => void} say
 * @property {(cursor: Anchor) => void} openMenu
 * @property {() => void} showLatest
 */

/** @param {HTMLElement} surface @param {Viewport} view @param {DrawingEditor} editor @param {KeyboardHost} host */
export function handleKeys(surface, view, editor, host) {
  /** @type {{time: number, price: number} | undefined} It holds a time, as older bars change every index. */
  let held;

  /** The cursor starts on the newest bar in view, and again there when it has been scrolled away. @returns {Anchor} */
  function cursor() {
    const { from, to } = view.range;
    const own = held && view.indexAt(held.time);
    if (held && own !== undefined && own >= from && own <= to) return { index: own, price: held.price };
    return onBar(Math.floor(to));
  }

  /** @param {number} wanted */
  function onBar(wanted) {
    const index = Math.max(0, Math.min(wanted, view.bars.length - 1));
    return { index, price: view.round(view.bars[index].close) };
  }

  /** @param {Anchor} anchor */
  function put(anchor) {
    held = { time: view.timeAt(anchor.index), price: anchor.price };
    editor.follow(anchor);
    host.point(anchor);
  }

  /** @param {number} index */
  function readBar(index) {
    const anchor = onBar(index);
    const { from, to } = view.range;
    const outside = Math.min(0, anchor.index - from - 2) + Math.max(0, anchor.index - to + 2);
    if (outside) view.scroll(outside);
    put(anchor);
    host.say(host.describeBar(anchor.index));
  }

  function saySelection() {
    const { selected } = editor;
    if (!selected) return host.say("No drawing is selected");
    host.say(`${drawingNames[selected.kind]} ${selected.text ?? ""} at ${figure(selected.price, view.decimals)}`);
  }

  /** @param {number} bars */
  function moveAcross(bars) {
    if (!editor.selected) return readBar(cursor().index + (held ? bars : 0));
    editor.nudge(bars, 0);
    saySelection();
  }

  /** @param {number} steps */
  function moveUp(steps) {
    const size = Math.max(10 ** -view.decimals, view.priceAtY(0) - view.priceAtY(priceStep));
    if (editor.selected) {
      editor.nudge(0, steps * size);
      return saySelection();
    }
    const { index, price } = cursor();
    const moved = view.round(price + steps * size);
    put({ index, price: moved });
    host.say(figure(moved, view.decimals));
  }

  /** @param {number} pages */
  function turn(pages) {
    const { from, to } = view.range;
    const bars = Math.round(pages * 0.8 * (to - from));
    const { index } = cursor();
    if (to + bars >= view.bars.length) host.showLatest();
    else view.scroll(bars);
    readBar(index + bars);
  }

  /** @param {number} factor */
  function zoom(factor) {
    view.zoom(factor, cursor().index);
    host.say(`${Math.round(view.range.to - view.range.from)} bars wide`);
  }

  function enter() {
    if (editor.isDrawing) editor.place(cursor());
    else if (editor.selected) editor.confirm();
    else host.openMenu(cursor());
  }

  function leave() {
    held = undefined;
    host.point(undefined);
  }

  /** @type {Record<string, (steps: number) => unknown>} */
  const actions = {
    ArrowLeft: (steps) => moveAcross(-steps),
    ArrowRight: moveAcross,
    ArrowUp: moveUp,
    ArrowDown: (steps) => moveUp(-steps),
    PageUp: () => turn(-1),
    PageDown: () => turn(1),
    Home: () => readBar(0),
    End() {
      host.showLatest();
      readBar(Infinity);
    },
    "+": () => zoom(1 / zoomStep),
    "=": () => zoom(1 / zoomStep),
    "-": () => zoom(zoomStep),
    Enter: enter,
    ContextMenu: () => host.openMenu(cursor()),
    d() {
      editor.selectNext();
      saySelection();
    },
    Delete: () => editor.removeSelected(),
    Backspace: () => editor.removeSelected(),
    Escape: () => editor.cancel() || leave(),
  };

  surface.addEventListener("keydown", (event) => {
    const key = event.key === "F10" && event.shiftKey ? "ContextMenu" : event.key;
    const action = actions[key.length === 1 ? key.toLowerCase() : key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || !view.bars.length) return;
    event.preventDefault();
    action(event.shiftKey ? shiftFactor : 1);
  });
  surface.addEventListener("pointerdown", () => (held = undefined));
  surface.addEventListener("blur", () => host.point(undefined));
}
