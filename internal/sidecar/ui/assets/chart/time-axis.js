// A time axis in the chosen zone. Bars keep their true times, so an hour that the clocks repeat stays two hours.
/** @import { IChartApi, Mutable, Time, TimeScalePoint, UTCTimestamp } from "../vendor/lightweight-charts.js" */
import { TickMarkType, createChartEx, defaultHorzScaleBehavior } from "../vendor/lightweight-charts.js";
import { offsetName, wallClock } from "../core/zone.js";

const monthName = new Intl.DateTimeFormat("en-US", { month: "short", timeZone: "UTC" });

/** @param {number} time Unix seconds. */
export const stamp = (time) => /** @type {UTCTimestamp} */ (time);

/** A daily or longer bar is a date, which no zone changes. @param {number} time @param {boolean} intraday */
const clockOf = (time, intraday) => (intraday ? wallClock(time) : new Date(time * 1000));

/** Such as "2024-11-03 01:30 UTC−4", or a date alone. @param {number} time @param {boolean} intraday */
export function barTime(time, intraday) {
  const iso = clockOf(time, intraday).toISOString();
  if (!intraday) return iso.slice(0, 10);
  return `${iso.slice(0, 10)} ${iso.slice(11, time % 60 ? 19 : 16)} ${offsetName(time)}`;
}

/** @param {Date} clock @param {TickMarkType} type */
function tickText(clock, type) {
  if (type === TickMarkType.Year) return String(clock.getUTCFullYear());
  if (type === TickMarkType.Month) return monthName.format(clock);
  if (type === TickMarkType.DayOfMonth) return String(clock.getUTCDate());
  return clock.toISOString().slice(11, type === TickMarkType.Time ? 16 : 19);
}

class ZonedScale extends defaultHorzScaleBehavior() {
  /**
   * The weights decide which bars get a tick, so days and months must start at the zone's midnight.
   * @param {readonly Mutable<TimeScalePoint>[]} points @param {number} startIndex
   */
  fillWeightsForPoints(points, startIndex) {
    const intraday = this.options().timeScale.timeVisible;
    const local = points.map((point) => ({
      ...point,
      time: this.convertHorzItemToInternal(stamp(clockOf(Number(point.originalTime), intraday).getTime() / 1000)),
    }));
    super.fillWeightsForPoints(local, startIndex);
    for (const [at, point] of points.entries()) point.timeWeight = local[at].timeWeight;
  }
}

/**
 * Makes the library's chart. Its times are in the chosen zone while `timeScale.timeVisible` is set.
 * When the zone changes, empty every series, fill them again, and call `relabel`.
 * @param {HTMLElement} container
 */
export function createZonedChart(container) {
  // The library's logo needs an inline style, which the page's policy forbids. The footer has the attribution.
  const layout = { attributionLogo: false, fontSize: 11, fontFamily: getComputedStyle(document.body).fontFamily };
  const scale = new ZonedScale();
  const chart = /** @type {IChartApi} */ (createChartEx(container, scale, { autoSize: true, layout }));
  const intraday = () => scale.options().timeScale.timeVisible;
  chart.applyOptions({
    localization: { timeFormatter: (/** @type {Time} */ time) => barTime(Number(time), intraday()) },
    timeScale: {
      secondsVisible: false,
      tickMarkFormatter: (/** @type {Time} */ time, /** @type {TickMarkType} */ type) =>
        tickText(clockOf(Number(time), intraday()), type),
    },
  });
  return chart;
}

/** Has the library forget the labels that it has cached. @param {IChartApi} chart */
export const relabel = (chart) => chart.applyOptions({ localization: { locale: "en-GB" } });
