// A menu that opens at a point. It is a modal dialog, so that Escape closes it and the focus comes back.
import { toastFailure } from "../core/dialog.js";
import { button, el } from "../core/dom.js";

/** @typedef {{label: string, run: () => unknown}} MenuItem */

const gap = 6; // pixels

/** The menu goes after the point, or before it if there is no room. @param {number} point @param {number} size @param {number} room */
const startOf = (point, size, room) =>
  point + size + 2 * gap <= room ? point + gap : Math.max(gap, point - size - gap);

/** @param {string} label @param {MenuItem[][]} groups @param {{x: number, y: number}} place In the window's pixels. */
export function openMenu(label, groups, place) {
  function close() {
    dialog.close();
    dialog.remove();
  }
  /** @param {MenuItem} item */
  async function choose({ run }) {
    close();
    await run();
  }
  const rows = groups
    .filter((items) => items.length)
    .map((items) =>
      items.map((item) =>
        Object.assign(
          button(item.label, "quiet", () => choose(item).catch(toastFailure)),
          { role: "menuitem" },
        ),
      ),
    );
  const items = rows.flat();
  const list = el(
    "div",
    { role: "menu", ariaLabel: label },
    ...rows.map((row) => el("div", { role: "group" }, ...row)),
  );
  const dialog = el("dialog", { className: "popup-menu", ariaLabel: label, onclose: close }, list);
  dialog.onpointerdown = ({ target }) => void (target === dialog && close());
  dialog.oncontextmenu = (event) => event.preventDefault();
  dialog.onkeydown = (event) => {
    const at = items.findIndex((item) => item === document.activeElement);
    /** @type {Record<string, number | undefined>} */
    const places = { ArrowDown: (at + 1) % items.length, ArrowUp: at - 1, Home: 0, End: -1 };
    const next = places[event.key];
    if (next !== undefined || (event.key === "Enter" && event.repeat)) event.preventDefault();
    if (next !== undefined) items.at(next)?.focus();
  };
  document.body.append(dialog);
  dialog.showModal();
  dialog.style.left = `${startOf(place.x, dialog.offsetWidth, document.documentElement.clientWidth)}px`;
  dialog.style.top = `${startOf(place.y, dialog.offsetHeight, innerHeight)}px`;
}
