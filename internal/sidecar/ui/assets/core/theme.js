// Dark or light: the system's choice until the person makes one.
import { preference, setPreference } from "./preferences.js";

const prefersLight = matchMedia("(prefers-color-scheme: light)");
const root = document.documentElement;

function apply() {
  root.dataset.theme = preference("theme") ?? (prefersLight.matches ? "light" : "dark");
  document.dispatchEvent(new Event("theme"));
}

/** @param {"light" | "dark"} theme */
export function setTheme(theme) {
  setPreference("theme", theme);
  apply();
}

export const toggleTheme = () => setTheme(root.dataset.theme === "light" ? "dark" : "light");

/** One of the style sheet's colours, as #rrggbb. @param {string} name */
export const colour = (name) => getComputedStyle(root).getPropertyValue(`--${name}`).trim();

prefersLight.addEventListener("change", apply);
apply();
