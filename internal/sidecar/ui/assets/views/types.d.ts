// Strategy runs, alerts, reviews and portfolios, as the tools give them.
import type { AccountHeader, OfAccount } from "../account/types.js";
import type { Summary, Trade } from "../backtest/types.js";
import type { Call } from "../core/types.js";

interface Warned {
  warnings?: string[];
}

interface AlertTerms {
  portID?: string;
  above?: number;
  below?: number;
  rule?: string;
  timeframe?: string;
  indicators?: object;
  params?: object;
  repeat?: boolean;
  note?: string;
  expires?: string;
}
export interface AlertDraft extends AlertTerms {
  name?: string;
  symbols?: string[];
}
export interface Alert extends AlertTerms {
  name: string;
  status: "active" | "fired" | "expired";
  lastChecked?: string;
  lastFired?: string;
  firedCount: number;
  problem?: string;
  symbolCount: number;
  symbols: {
    symbol: string;
    holds: boolean;
    price?: number;
    level?: number;
    priceFactor?: number;
    firedCount?: number;
    problem?: string;
  }[];
}

interface SymbolProblem {
  symbol: string;
  reason: string;
}
interface EquityPoint {
  time: string;
  value: number;
}

export interface RunOrder {
  symbol: string;
  action: string;
  side: string;
  hedge?: boolean;
  outcome: string;
  reason?: string;
  late?: boolean;
  quantity?: number;
  expectedPrice?: number;
  filledQuantity?: number;
  fillPrice?: number;
}
export interface SeenBar extends Record<"open" | "high" | "low" | "close" | "volume", number> {
  symbol: string;
  values?: Record<string, number>;
}
export interface Decision {
  bar: string;
  equity: number;
  seen: SeenBar[];
  orders?: RunOrder[];
}
export type Drift = Record<"backtestPnl" | "runPnl" | "difference" | DriftPart, number>;
export type DriftPart = "slippage" | "costs" | "refusals" | "downtime" | "revisedBars" | "manualAction" | "unexplained";
export type RunSource = { spec: object } | { yaml: string } | { config: string };
export interface Run extends AccountHeader, Warned {
  runID: string;
  status: "pendingApproval" | "running" | "paused" | "stopped";
  reason?: string;
  orderID?: string;
  name?: string;
  timeframe: string;
  symbols: string[];
  symbolCount: number;
  startedAt: string;
  stoppedAt?: string;
  lastBar?: string;
  currency: string;
  capital: number;
  equity: number;
  drawdownPct: number;
  maxDrawdownPct?: number;
  positions: { symbol: string; side: string; quantity: number; entryPrice: number; stopLoss?: number }[];
  problems?: SymbolProblem[];
  decisions?: Decision[];
  drift?: Drift;
  curves?: { run: EquityPoint[]; backtest: EquityPoint[] };
}

export interface ReviewQuery extends Partial<Record<"start" | "end" | "symbol" | "tag" | "runID" | "groupBy", string>> {
  accountKey?: string;
  maxTrades?: number;
  equity?: number;
  lots?: boolean;
}
interface TradeGroup extends Record<"winRatePct" | "profitFactor" | "expectancy" | "averageR", number | null> {
  group: string;
  trades: number;
  netPnl: number;
}
export interface Review extends AccountHeader, Warned {
  currency: string;
  summary: Summary & { closedPnl: number; openPnl: number; otherCharges: number };
  trades: Trade[];
  openPositions?: Trade[];
  groups?: TradeGroup[];
  equity?: EquityPoint[];
}

export interface Portfolio {
  portID: string;
  name?: string;
  kind?: "simple" | "watchlist";
  rows: number;
}
export interface PortfolioItem {
  sym: string;
  itemID?: string;
  qty?: number;
  paid?: number;
  comm?: number;
  note?: string;
  purchaseDate?: string;
}
export interface PortfolioRows extends Portfolio {
  symbols?: string[];
  items?: PortfolioItem[];
}
interface PortfolioAddition {
  portID: string;
  new?: boolean;
  watchlist?: boolean;
  name?: string;
  symbols?: string[];
  items?: Partial<PortfolioItem>[];
}

type Gains = Partial<Record<"gain" | "gainPct" | "dividends" | "totalReturnPct", number>>;
export interface Holding extends Gains {
  symbol: string;
  quantity: number;
  price: number;
  priceCurrency?: string;
  value: number;
  weightPct: number | null;
  riskSharePct?: number;
}
export interface Risk {
  from: string;
  to: string;
  returns: number;
  returnPct: number;
  volatilityPct: number;
  maxDrawdownPct: number;
  valueAtRiskPct: number;
  valueAtRisk: number;
  benchmark?: { symbol: string; from: string; to: string; beta: number | null; returnPct: number };
  mostCorrelated?: { symbols: string[]; correlation: number }[];
  leftOut?: SymbolProblem[];
}
export interface PlannedOrder {
  symbol: string;
  side: "buy" | "sell" | "sellShort" | "buyToCover";
  quantity: number;
  value: number;
  refused?: string;
  needsApproval?: boolean;
}
export interface Valuation extends Gains, Warned {
  portID?: string;
  currency: string;
  value: number;
  cash: number;
  holdings: Holding[];
  unpriced?: SymbolProblem[];
  risk?: Risk;
  greeks?: { underlying: string; delta: number; gamma: number; theta: number; vega: number }[];
  orders?: PlannedOrder[];
  truncated?: string;
}
interface ValuationQuery extends Partial<Record<"portID" | "accountKey" | "benchmark" | "start" | "currency", string>> {
  targets?: Record<string, number>;
  limit: number;
}

declare module "../core/types.js" {
  interface Tools {
    get_alerts: Call<{ name?: string; cursor?: string }, Warned & { alerts: Alert[]; nextCursor?: string }>;
    set_alert: Call<AlertDraft, Alert & Warned>;
    delete_alert: Call<{ name: string }, unknown>;
    get_strategies: Call<
      { runID?: string; limit?: number; equity?: number; cursor?: string },
      Warned & { runs: Run[]; nextCursor?: string }
    >;
    start_strategy: Call<OfAccount & RunSource & { runID: string; capital: number; maxDrawdownPct?: number }, Run>;
    stop_strategy: Call<{ runID: string; flatten: boolean }, Run>;
    get_performance: Call<ReviewQuery, Review>;
    add_symbols_to_portfolio: Call<PortfolioAddition, Portfolio>;
    remove_symbols_from_portfolio: Call<
      { portID: string; itemID?: string[]; symbols?: string[]; deletePortfolio?: boolean },
      unknown
    >;
    analyze_portfolio: Call<ValuationQuery, Valuation>;
  }
}
