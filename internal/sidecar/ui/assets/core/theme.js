// Dark or light: the system's choice until the person makes one.

const themeItem = "tickside.theme";
const prefersLight = matchMedia("(prefers-color-scheme: light)");
const root = document.documentElement;

function apply() {
  root.dataset.theme = localStorage.getItem(themeItem) ?? (prefersLight.matches ? "light" : "dark");
  document.dispatchEvent(new Event("theme"));
}

export function toggleTheme() {
  localStorage.setItem(themeItem, root.dataset.theme === "light" ? "dark" : "light");
  apply();
}

/** One of the style sheet's colours, as #rrggbb. @param {string} name */
export const colour = (name) => getComputedStyle(root).getPropertyValue(`--${name}`).trim();

prefersLight.addEventListener("change", apply);
apply();
