// The footer's choice of time zone.
import { byID, el, fill, menu } from "../core/dom.js";
import { setZone, zoneChoice } from "../core/zone.js";

export function startZoneMenu() {
  const local = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const names = new Set(["UTC", "local", zoneChoice(), ...Intl.supportedValuesOf("timeZone")]);
  /** @param {string} name @returns {[string, string]} */
  const choice = (name) => [name, (name === "local" ? `Local (${local})` : name).replaceAll("_", " ")];
  const select = menu("Time zone", [...names].map(choice), zoneChoice(), setZone);
  select.className = "quiet";
  fill(byID("zone"), el("label", {}, "Times are in ", select));
}
