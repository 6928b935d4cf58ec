// What a person changes without the right to share it. The browser keeps it.
/** @import { OwnWorkspace } from "./types.js" */

const item = "tickside.workspace";

/** @returns {OwnWorkspace} */
export function readOwn() {
  const blank = { drawings: [], hidden: [], saved: [] };
  try {
    const own = { ...blank, ...JSON.parse(localStorage.getItem(item) ?? "{}") };
    const whole = [own.drawings, own.hidden, own.saved].every(Array.isArray) && (!own.layout || own.layout.panes[0].id);
    return whole ? own : blank;
  } catch {
    return blank;
  }
}

/** @param {OwnWorkspace} own */
export const writeOwn = (own) => localStorage.setItem(item, JSON.stringify(own));

/** Calls back when another tab has written. @param {() => void} handle */
export const onOwnChange = (handle) =>
  window.addEventListener("storage", ({ key }) => (key === item || key === null) && handle());
