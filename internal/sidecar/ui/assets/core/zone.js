// The time zone in which times are shown. The document dispatches `timezone` when it changes.
import { preference, setPreference } from "./preferences.js";

const daySeconds = 86400;

/** @param {string} choice An IANA name, or "local". It throws a RangeError for any other. */
const offsetFormat = (choice) =>
  new Intl.DateTimeFormat("en-GB", { timeZone: choice === "local" ? undefined : choice, timeZoneName: "longOffset" });

let choice = "UTC";
let format = offsetFormat(choice);
/** @type {Map<number, number>} The offset at the start of each UTC day. Intl is too slow to ask about every bar. */
const dayOffsets = new Map();

/** An IANA name, or "local". */
export const zoneChoice = () => choice;

/** The IANA name of the chosen zone. */
export const zoneName = () => (choice === "local" ? format.resolvedOptions().timeZone : choice);

/** @param {string} chosen An IANA name, or "local". It throws a RangeError for any other. */
export function setZone(chosen) {
  format = offsetFormat(chosen);
  choice = chosen;
  dayOffsets.clear();
  setPreference("zone", chosen);
  document.dispatchEvent(new Event("timezone"));
}

/** Seconds ahead of UTC. @param {number} time Unix seconds. */
function offsetAt(time) {
  const [, sign, hours = 0, minutes = 0] = /GMT(.)(\d+):(\d+)/.exec(format.format(time * 1000)) ?? [];
  return (sign === "+" ? 60 : -60) * (Number(hours) * 60 + Number(minutes));
}

/** @param {number} day Days since 1970. */
function dayOffset(day) {
  const offset = dayOffsets.get(day) ?? offsetAt(day * daySeconds);
  dayOffsets.set(day, offset);
  return offset;
}

/** A date whose UTC fields read as the chosen zone's clocks do at that time. @param {number} time Unix seconds. */
export function wallClock(time) {
  const day = Math.floor(time / daySeconds);
  const offset = dayOffset(day) === dayOffset(day + 1) ? dayOffset(day) : offsetAt(time);
  return new Date((time + offset) * 1000);
}

/** Such as "UTC−4" or "UTC+5:30". @param {number} time Unix seconds. */
export function offsetName(time) {
  const minutes = offsetAt(time) / 60;
  if (minutes === 0) return "UTC";
  const rest = Math.abs(minutes % 60);
  return `UTC${minutes < 0 ? "−" : "+"}${Math.floor(Math.abs(minutes) / 60)}${rest ? `:${rest}` : ""}`;
}

try {
  setZone(preference("zone") ?? choice);
} catch {
  // This browser does not know the remembered zone, so times stay in UTC.
}
