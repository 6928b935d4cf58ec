// Lets something on a chart be dragged by mouse or touch, in place of the chart itself.
/** @import { Drag, Point } from "./types.js" */

/** A press that strays less than this many pixels is a click. */
const clickSlop = 4;

/**
 * @param {HTMLElement} surface
 * @param {(point: Point) => Drag | undefined} grab What a press there would drag. It must change nothing.
 */
export function handleDrags(surface, grab) {
  /** @type {{drag: Drag, start: Point, pointerID: number, moved: boolean} | undefined} */
  let held;

  /** @param {PointerEvent} event @returns {Point} */
  function pointOf({ clientX, clientY, pointerType }) {
    const { left, top } = surface.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top, reach: pointerType === "touch" ? 14 : 5 };
  }

  /** @param {KeyboardEvent} event */
  function cancelOnEscape(event) {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    release()?.drag.cancel();
  }

  function release() {
    const released = held;
    held = undefined;
    window.removeEventListener("keydown", cancelOnEscape, true);
    return released;
  }

  surface.addEventListener("pointerdown", (event) => {
    if (held) return release()?.drag.cancel(); // a second finger or button
    const start = pointOf(event);
    const drag = event.button === 0 && event.isPrimary && grab(start);
    if (!drag) return;
    held = { drag, start, pointerID: event.pointerId, moved: false };
    event.preventDefault(); // the library then hears no mouse events
    surface.setPointerCapture(event.pointerId);
    window.addEventListener("keydown", cancelOnEscape, true);
  });
  surface.addEventListener("pointermove", (event) => {
    const point = pointOf(event);
    if (!held) surface.dataset.cursor = (event.buttons === 0 && grab(point)?.cursor) || "";
    if (held?.pointerID !== event.pointerId) return;
    held.moved ||= Math.hypot(point.x - held.start.x, point.y - held.start.y) >= clickSlop;
    if (held.moved) held.drag.move(point);
  });
  surface.addEventListener("pointerup", () => {
    const released = release();
    released?.drag.drop(released.moved);
  });
  surface.addEventListener("pointercancel", () => release()?.drag.cancel());
  surface.addEventListener(
    "touchstart",
    (event) => {
      if (!held) return;
      event.preventDefault(); // or the page would scroll
      event.stopPropagation();
    },
    { capture: true, passive: false },
  );
}
