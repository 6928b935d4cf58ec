// The mouse and fingers on a chart: dragging something in place of the chart itself, clicking, and asking for a menu.
/** @import { Drag, Point } from "./types.js" */

const longPressMs = 550;

/**
 * @typedef {object} PointerHost
 * @property {(point: Point) => Drag | undefined} grab What a press there would drag. It must change nothing.
 * @property {(point: Point) => void} click A press that took hold of nothing, and did not move.
 * @property {(point: Point) => unknown} [menu] A right click or a long press.
 */

/** @param {HTMLElement} surface @param {PointerHost} host */
export function handlePointer(surface, { grab, click, menu }) {
  /** @type {{drag?: Drag, start: Point, pointerID: number, moved: boolean, timer: number} | undefined} */
  let press;

  /** @param {MouseEvent} event @returns {Point} */
  function pointOf(event) {
    const { left, top } = surface.getBoundingClientRect();
    const touch = event instanceof PointerEvent && event.pointerType === "touch";
    return { x: event.clientX - left, y: event.clientY - top, touch, reach: touch ? 14 : 5 };
  }

  /** @param {KeyboardEvent} event */
  function cancelOnEscape(event) {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    cancel();
  }

  function release() {
    const released = press;
    press = undefined;
    clearTimeout(released?.timer);
    window.removeEventListener("keydown", cancelOnEscape, true);
    return released;
  }

  const cancel = () => release()?.drag?.cancel();

  /** @param {Point} point */
  function openMenu(point) {
    cancel();
    menu?.(point);
  }

  surface.addEventListener("pointerdown", (event) => {
    cancel();
    if (event.button !== 0 || !event.isPrimary) return;
    const start = pointOf(event);
    const drag = grab(start);
    // A finger may rest on what it is about to drag.
    const timer = start.touch && menu && !drag ? window.setTimeout(() => openMenu(start), longPressMs) : 0;
    press = { drag, start, pointerID: event.pointerId, moved: false, timer };
    surface.focus({ preventScroll: true });
    if (!drag) return;
    event.preventDefault(); // the library then hears no mouse events
    surface.setPointerCapture(event.pointerId);
    window.addEventListener("keydown", cancelOnEscape, true);
  });
  surface.addEventListener("pointermove", (event) => {
    const point = pointOf(event);
    if (event.buttons === 0) surface.dataset.cursor = grab(point)?.cursor ?? "";
    if (press?.pointerID !== event.pointerId) return;
    press.moved ||= Math.hypot(point.x - press.start.x, point.y - press.start.y) >= (point.touch ? 8 : 4);
    if (!press.moved) return;
    clearTimeout(press.timer);
    press.drag?.move(point);
  });
  surface.addEventListener("pointerup", () => {
    const released = release();
    if (released?.drag) released.drag.drop(released.moved);
    else if (released && !released.moved) click(released.start);
  });
  surface.addEventListener("pointercancel", cancel);
  surface.addEventListener("contextmenu", (event) => {
    if (!menu) return;
    event.preventDefault();
    const point = pointOf(event);
    if (!point.touch) openMenu(point);
  });
  surface.addEventListener(
    "touchstart",
    (event) => {
      if (!press?.drag) return;
      event.preventDefault(); // or the page would scroll
      event.stopPropagation();
    },
    { capture: true, passive: false },
  );
}
