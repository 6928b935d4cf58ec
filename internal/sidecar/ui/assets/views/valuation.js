// The value, weights, gain and risk of a portfolio or of the chosen account.
/** @import { Child } from "../core/dom.js" */
/** @import { Holding, Risk, Valuation } from "./types.js" */
import { current } from "../account/current.js";
import { gain, percent } from "../backtest/figures.js";
import { call, can, explain } from "../core/client.js";
import { banner, el, empty, field, span, table } from "../core/dom.js";
import { figure, moment, quantity } from "../core/format.js";
import { isOfChosenAccount, live, onAccountChange } from "./live.js";
import * as parts from "./parts.js";
import { rebalancing } from "./rebalance.js";

const { box, figureList, note, panel, scrolling, textInput, textOf } = parts;

const mostRows = 10_000;

/** @param {Holding} holding */
function weight({ weightPct }) {
  const bar = span(`weight-bar${(weightPct ?? 0) < 0 ? " short" : ""}`);
  bar.style.setProperty("--share", `${Math.min(100, Math.abs(weightPct ?? 0))}%`);
  return span("", percent(weightPct), bar);
}

/** @param {Valuation} valuation */
function holdingTable({ holdings, dividends }) {
  /** @type {[string, string, (holding: Holding) => Child][]} */
  const income = [
    ["Dividends", "number", (held) => figure(held.dividends, 2)],
    ["Total return", "number", (held) => gain(held.totalReturnPct, "%")],
  ];
  return table(
    [
      ["Symbol", "", (held) => held.symbol],
      ["Weight", "number", weight],
      ["Value", "number", (held) => figure(held.value, 2)],
      ["Gain", "number", (held) => gain(held.gain)],
      ["Gain %", "number", (held) => gain(held.gainPct, "%")],
      ...(dividends === undefined ? [] : income),
      ["Quantity", "number", (held) => quantity(held.quantity)],
      ["Price", "number", (held) => `${parts.price(held.price)} ${held.priceCurrency ?? ""}`.trim()],
      ["Share of risk", "number", (held) => percent(held.riskSharePct)],
    ],
    holdings,
  );
}

/** @param {Risk} risk */
function riskPanel(risk) {
  const { benchmark, mostCorrelated = [], leftOut = [] } = risk;
  const pairs = mostCorrelated.map(({ symbols, correlation }) =>
    span("", `${symbols.join(" and ")} ${figure(correlation, 2)}`),
  );
  return panel(
    "Risk",
    figureList([
      ["Return", gain(risk.returnPct, "%")],
      ["Volatility, a year", percent(risk.volatilityPct)],
      ["Max drawdown", percent(risk.maxDrawdownPct)],
      ["Loss on 1 day in 20", `${figure(risk.valueAtRisk, 2)} (${percent(risk.valueAtRiskPct)})`],
      benchmark && [`Return of ${benchmark.symbol}`, gain(benchmark.returnPct, "%")],
      benchmark && [`Beta to ${benchmark.symbol}`, figure(benchmark.beta, 2)],
    ]),
    note(
      `How today's weights, held constant, would have done from ${risk.from} to ${risk.to} (${risk.returns} returns).`,
      benchmark &&
        (benchmark.from !== risk.from || benchmark.to !== risk.to) &&
        ` The benchmark covers ${benchmark.from} to ${benchmark.to}.`,
    ),
    pairs.length > 0 && note(el("b", {}, "Most correlated"), ...pairs),
    ...leftOut.map(({ symbol, reason }) => note(span("warn", `${symbol} is left out. ${explain(reason)}`))),
  );
}

/** @param {NonNullable<Valuation["greeks"]>} greeks */
const greekTable = (greeks) =>
  table(
    [
      ["Underlying", "", (net) => net.underlying],
      ["Delta", "number", (net) => figure(net.delta, 2)],
      ["Gamma", "number", (net) => figure(net.gamma, 4)],
      ["Theta, a day", "number", (net) => figure(net.theta, 2)],
      ["Vega", "number", (net) => figure(net.vega, 2)],
    ],
    greeks,
  );

/** @param {Valuation} valuation @param {string} readAt */
function report(valuation, readAt) {
  const { holdings, unpriced = [], risk, greeks = [], truncated, warnings = [], dividends } = valuation;
  return [
    ...unpriced.map(({ symbol, reason }) => banner("bad", `${symbol} is in no figure`, explain(reason))),
    ...parts.warningBanners(truncated ? [...warnings, truncated] : warnings),
    panel(
      `Value at ${moment(readAt)}`,
      figureList([
        [`Value, ${valuation.currency}`, figure(valuation.value, 2)],
        ["Cash", figure(valuation.cash, 2)],
        ["Gain", gain(valuation.gain)],
        ["Gain on cost", gain(valuation.gainPct, "%")],
        dividends !== undefined && ["Dividends", figure(dividends, 2)],
        dividends !== undefined && ["Total return", gain(valuation.totalReturnPct, "%")],
      ]),
      holdings.length > 0 ? scrolling(holdingTable(valuation)) : empty("No holdings with a value"),
    ),
    risk && riskPanel(risk),
    greeks.length > 0 && panel("Greeks of the options", scrolling(greekTable(greeks))),
  ];
}

/** @param {string} portID Empty for the chosen account. @param {AbortSignal} signal */
export function valuationOf(portID, signal) {
  const benchmark = parts.symbolInput("benchmark", { placeholder: "None" });
  const start = parts.dateFilter("start");
  const currency = textInput("currency", { placeholder: "Its own", maxLength: 5, autocapitalize: "characters" });
  const typed = () => ({ benchmark: textOf(benchmark), start: textOf(start), currency: textOf(currency) });
  let options = typed();
  /** @type {Record<string, number> | undefined} */
  let targets;

  /** @param {typeof targets} wanted */
  function analyse(wanted) {
    const subject = portID ? { portID } : { accountKey: current.account?.accountKey };
    return call("analyze_portfolio", { ...subject, ...options, targets: wanted, limit: mostRows });
  }

  /** Targets that the server refuses are not kept. @param {typeof targets} wanted */
  async function setTargets(wanted) {
    if (wanted) await analyse(wanted);
    targets = wanted;
    valuation.refresh();
  }

  function apply() {
    if (JSON.stringify(typed()) === JSON.stringify(options)) return valuation.refresh();
    options = typed();
    valuation.restart();
  }

  const valuation = live(signal, {
    subject: "The valuation",
    events: portID ? [] : ["fill"],
    concerns: isOfChosenAccount,
    async read() {
      if (!portID && !can("get_positions")) throw new Error("Valuing an account needs a key with AccountsRead.");
      if (!portID && !current.account) return undefined;
      const asked = targets;
      return { reply: await analyse(asked), asked, readAt: new Date().toISOString() };
    },
    draw: ({ reply, asked, readAt }) => [...report(reply, readAt), rebalancing(reply, asked, setTargets)],
  });
  onAccountChange(() => {
    if (portID) return;
    targets = undefined;
    valuation.restart();
  }, signal);
  const fields = [field("Benchmark", benchmark), field("Risk from", start), portID && field("Currency", currency)];
  return {
    element: box("view-stack", parts.filterForm(apply, ...fields), valuation.element),
    refresh: valuation.refresh,
  };
}
