// Finds a person's place again after part of the page has been rebuilt.

const focusable = "a[href], button:enabled, input:enabled, select:enabled, textarea:enabled, summary, [tabindex]";

/** The row or banner that holds a control, by its `data-key` or its first cell. @param {Element} control */
function rowOf(control) {
  const row = control.closest("[data-key], tr, li, .banner");
  return row?.getAttribute("data-key") ?? row?.firstElementChild?.textContent;
}

/** @param {Element} control */
const nameOf = (control) =>
  control.tagName + (control.ariaLabel ?? control.getAttribute("name") ?? control.textContent);

/**
 * Returns a function that gives the focus back to the control that has it now. If that has gone, the focus goes to
 * the control built in its place, or else to the nearest that is left.
 */
export function rememberFocus() {
  const control = document.activeElement;
  if (!(control instanceof HTMLElement) || control === document.body) return () => {};
  const [row, name] = [rowOf(control), nameOf(control)];
  /** @param {Element} parent */
  const controlsIn = (parent) => [.../** @type {NodeListOf<HTMLElement>} */ (parent.querySelectorAll(focusable))];
  /** @type {{parent: HTMLElement, place: number}[]} */
  const ancestors = [];
  for (let parent = control.parentElement; parent; parent = parent.parentElement)
    ancestors.push({ parent, place: controlsIn(parent).indexOf(control) });

  /** @param {HTMLElement} other */
  const likeness = (other) => 2 * Number(rowOf(other) === row) + Number(nameOf(other) === name);

  return () => {
    if (control.isConnected) return control.focus({ preventScroll: true });
    for (const { parent, place } of ancestors.filter(({ parent }) => parent.isConnected)) {
      const [best] = controlsIn(parent)
        .map((other, at) => ({ other, likeness: likeness(other), distance: Math.abs(at - place) }))
        .filter(({ other }) => other.checkVisibility())
        .sort((a, b) => b.likeness - a.likeness || a.distance - b.distance);
      if (best) return best.other.focus({ preventScroll: true });
    }
  };
}

/** Returns a function that scrolls the parent, and what is built anew in it, as they are now. @param {Element} parent */
export function rememberScroll(parent) {
  /** @param {Element} element */
  const alike = ({ tagName, className }) =>
    [parent, ...parent.getElementsByTagName(tagName)].filter((other) => other.className === className);
  const scrolled = [parent, ...parent.querySelectorAll("*")]
    .filter(({ scrollLeft, scrollTop }) => scrollLeft || scrollTop)
    .map((element) => ({
      element,
      place: alike(element).indexOf(element),
      left: element.scrollLeft,
      top: element.scrollTop,
    }));
  return () => scrolled.forEach(({ element, place, left, top }) => alike(element)[place]?.scrollTo(left, top));
}
