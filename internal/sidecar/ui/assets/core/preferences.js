// The person's choices, kept in the browser. A sandboxed frame has no storage, so there they last until it closes.

/** @type {Map<string, string>} */
const chosen = new Map();

/** @param {string} name */
export function preference(name) {
  try {
    return chosen.get(name) ?? localStorage.getItem(`tickside.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

/** @param {string} name @param {string} value */
export function setPreference(name, value) {
  chosen.set(name, value);
  try {
    localStorage.setItem(`tickside.${name}`, value);
  } catch {
    // The choice still holds for this page.
  }
}
