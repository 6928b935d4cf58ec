// The alerts, and the record of those that fired.
/** @import { Alert } from "./types.js" */
import { call, can, explain } from "../core/client.js";
import { ask, toast, toastFailure } from "../core/dialog.js";
import { button, el, empty, fill, span, table } from "../core/dom.js";
import { moment, words } from "../core/format.js";
import { readPages } from "../core/pages.js";
import { alertEdits, askAlertDraft } from "./alert-form.js";
import { live, permitted } from "./live.js";
import * as parts from "./parts.js";

const { box, cardTable, note, price, rowButton, scrolling } = parts;

/** A check that fires nothing causes no event. */
const pollMs = 3000;
/** A page has some 25 alerts. */
const pagesAtOnce = 8;
const [eventsAtOnce, mostEvents] = [100, 10_000];

/** @param {string} name */
const readWhole = async (name) => (await call("get_alerts", { name })).alerts[0];

/** @param {Alert} alert The level of its only symbol, if a split has changed it. */
const splitLevel = ({ symbols, symbolCount }) => (symbolCount === 1 ? symbols[0]?.level : undefined);

/** @param {Alert} alert */
const readsOldShares = ({ rule, symbols }) => Boolean(rule) && symbols.some((state) => state.priceFactor);

/** @param {Alert} alert */
function condition(alert) {
  const shares = readsOldShares(alert) ? ", at the prices before a split" : "";
  if (alert.rule) return `${alert.rule} on ${alert.timeframe ?? "1D"} bars${shares}`;
  const level = splitLevel(alert);
  return `${alert.above ? "Above" : "Below"} ${price(level ?? alert.above ?? alert.below)}${level ? ", after a split" : ""}`;
}

/** @param {Alert} alert */
async function edit({ name }) {
  const alert = await readWhole(name);
  const level = splitLevel(alert);
  const whole = alert.symbols.length === alert.symbolCount;
  const caveats = [
    !whole && !alert.portID && `It has ${alert.symbolCount} symbols, too many to read back. Enter them again.`,
    !level &&
      alert.symbols.some((state) => state.level) &&
      "A split has changed the level of some symbols. Saving gives them all the price below.",
    readsOldShares(alert) &&
      "Its rule reads prices as they were before a split. Once saved, it reads today's: change any price in it.",
  ];
  askAlertDraft(
    {
      ...alert,
      above: alert.above && (level ?? alert.above),
      below: alert.below && (level ?? alert.below),
      symbols: whole && !alert.portID ? alert.symbols.map(({ symbol }) => symbol) : [],
    },
    caveats.filter(Boolean).join(" "),
  );
}

/** @param {Alert} alert */
function askDelete(alert) {
  const { name } = alert;
  ask("Delete this alert?", [el("p", {}, el("b", {}, name), el("br"), condition(alert))], {
    label: "Delete",
    className: "danger",
    async run() {
      await call("delete_alert", { name }).finally(() => alertEdits.dispatchEvent(new Event("change")));
      toast(`The alert “${name}” is deleted.`);
    },
  });
}

/** @param {Alert} alert */
async function showSymbols({ name }) {
  const { symbols, symbolCount } = await readWhole(name);
  const states = table(
    [
      ["Symbol", "", (state) => state.symbol],
      ["Last price", "number", (state) => price(state.price)],
      ["Condition", "", (state) => (state.holds ? "True" : "False")],
      ["Fired", "number", (state) => String(state.firedCount ?? 0)],
      ["Problem", "prose", (state) => state.problem && explain(state.problem)],
    ],
    symbols,
  );
  const cut = symbols.length < symbolCount && note(`${symbols.length} of ${symbolCount}, those with a problem first.`);
  ask(name, [scrolling(states), cut]).classList.add("wide-dialog");
}

/** @param {Alert} alert */
function watched(alert) {
  const { portID, symbols, symbolCount } = alert;
  if (!portID && symbolCount === 1) return symbols[0]?.symbol;
  const label = `${portID ? `${portID}: ` : ""}${symbolCount} symbol${symbolCount === 1 ? "" : "s"}`;
  return button(label, "view-link", () => showSymbols(alert).catch(toastFailure));
}

/** @param {Alert} alert */
function lastCheck({ problem, lastChecked, symbols, symbolCount }) {
  if (problem) return span("down", explain(problem));
  if (!lastChecked) return "Not yet";
  return moment(lastChecked) + (symbolCount === 1 && symbols[0]?.price ? ` at ${price(symbols[0].price)}` : "");
}

/** @param {Alert} alert */
const status = ({ status, problem }) =>
  status === "active"
    ? parts.statusBadge(problem ? "Problem" : "Active", problem ? "down" : "up")
    : parts.statusBadge(words(status), status === "fired" ? "warn" : "muted");

/** @param {Alert} alert */
const terms = ({ repeat, expires, note }) =>
  [repeat ? "Repeats" : "Once", expires && `until ${moment(expires).slice(0, 16)}`, note].filter(Boolean).join(" · ");

/** @param {Alert} alert */
const actions = (alert) =>
  span(
    "",
    can("set_alert") && rowButton("Edit", alert.name, () => edit(alert).catch(toastFailure)),
    can("delete_alert") && rowButton("Delete", alert.name, () => askDelete(alert)),
  );

/** @param {Alert[]} alerts */
const alertTable = (alerts) =>
  cardTable(
    [
      ["Name", "wrapped", (alert) => box("", el("b", {}, alert.name), box("muted", terms(alert)))],
      ["Status", "", status],
      ["Watches", "", watched],
      ["Condition", "wrapped", condition],
      ["Last check", "prose", lastCheck],
      ["Fired", "", ({ firedCount, lastFired }) => (lastFired ? `${firedCount}× · ${moment(lastFired)}` : "–")],
      ["", "row-actions", actions],
    ],
    alerts,
  );

/** @param {AbortSignal} signal */
function alertList(signal) {
  let pageCount = pagesAtOnce;
  function showMore() {
    pageCount += pagesAtOnce;
    list.refresh();
  }
  const list = live(signal, {
    subject: "The alerts",
    events: ["alert"],
    everyMs: pollMs,
    read: () => readPages((cursor) => call("get_alerts", { cursor }), pageCount),
    draw({ pages, more }) {
      const alerts = pages.flatMap((page) => page.alerts);
      return [
        ...parts.warningBanners([...new Set(pages.flatMap((page) => page.warnings ?? []))]),
        box(
          "card alert-list",
          alerts.length > 0
            ? scrolling(alertTable(alerts))
            : empty("No alerts", "An alert tells you when a price crosses a level, or a rule becomes true."),
          more && note(`These are the oldest ${alerts.length}.`, button("Show more", "", showMore)),
        ),
      ];
    },
  });
  alertEdits.addEventListener("change", list.refresh, { signal });
  return list.element;
}

/** @param {AbortSignal} signal */
function firings(signal) {
  let limit = eventsAtOnce;
  function showOlder() {
    limit = Math.min(2 * limit, mostEvents);
    log.refresh();
  }
  const log = live(signal, {
    subject: "The alerts that fired",
    events: ["alert"],
    read: async () => (can("get_events") ? call("get_events", { types: ["alert"], limit }) : null),
    draw(page) {
      if (!page) return [parts.panel("Fired", empty("Reading them needs a key with AccountsRead"))];
      const events = cardTable(
        [
          ["Time", "muted", ({ time }) => moment(time)],
          ["What happened", "message", ({ message, reason }) => span(reason ? "down" : "", message)],
        ],
        [...page.events].reverse(),
      );
      return [
        ...parts.warningBanners(page.warnings),
        parts.panel(
          "Fired",
          page.events.length > 0 ? scrolling(events) : empty("None has fired"),
          page.truncated &&
            note(
              `These are the newest ${page.events.length}.`,
              limit < mostEvents && button("Show older", "", showOlder),
            ),
        ),
      ];
    },
  });
  return log.element;
}

/** @param {HTMLElement} container @param {AbortSignal} signal */
export function showAlerts(container, signal) {
  const controls = permitted(signal, () => [
    can("set_alert")
      ? button("New alert", "new-alert primary", () => askAlertDraft({}))
      : parts.readOnlyNote("PortfoliosWrite"),
  ]);
  fill(container, parts.viewHead("Alerts", controls), alertList(signal), firings(signal));
}
