// Backtests, and the figures that they share with a review of real trades.
import type { Indicators } from "../chart/types.js";
import type { Call, Tools } from "../core/types.js";

/** The figures by which runs are compared. An undefined ratio is null. */
export interface Performance {
  trades: number;
  netPnl: number;
  finalEquity: number;
  returnPct: number;
  cagrPct: number | null;
  buyAndHoldPct: number | null;
  winRatePct: number | null;
  profitFactor: number | null;
  expectancy: number | null;
  maxDrawdownPct: number;
  sharpe: number | null;
  sortino: number | null;
  exposurePct: number;
}
export interface Summary extends Performance {
  from: string;
  to: string;
  bars: number;
  commission: number;
  averageR?: number;
  benchmark?: {
    symbol?: string;
    returnPct: number;
    cagrPct: number | null;
    maxDrawdownPct: number;
    sharpe: number | null;
  };
  yearly?: { year: number; returnPct: number; benchmarkPct?: number }[];
  bootstrap?: Record<"returnPct" | "maxDrawdownPct", { low: number; high: number }>;
}
/** A position from flat to flat. One that is still open has no exit, and a ledger may lack an entry. */
export interface Trade {
  symbol: string;
  side: "long" | "short";
  quantity: number;
  entryTime: string | null;
  entryPrice: number | null;
  exitTime?: string;
  exitPrice?: number;
  exitReason?: string;
  pnl: number;
  rMultiple: number | null;
  splitRatio?: number;
  fills?: { time: string; quantity: number; price: number; reason?: string }[];
  tags?: string[];
}

export type Params = Record<string, number>;
export interface Backtest {
  id: string;
  /** The URI of the kept report, which has its lists whole. */
  resource?: string;
  name: string;
  description?: string;
  symbol?: string;
  symbols?: string[];
  timeframe: string;
  source: string;
  currency?: string;
  /** Given for a spec that was sent as YAML. */
  data?: object;
  rules: { indicators?: Indicators };
  summary: Summary;
  inSample?: Summary;
  heldOut?: Summary;
  trades: Trade[];
  openPosition?: Trade;
  openPositions?: Trade[];
  equity?: { time: string; value: number; benchmark?: number }[];
  bySymbol?: ({ symbol: string } & Pick<Performance, "trades" | "netPnl" | "winRatePct" | "profitFactor">)[];
  sweep?: { combinations: number; rankBy: string; heldOutFrom?: string };
  ranking?: { rank: number; params: Params; inSample: Performance; heldOut?: Performance }[];
  walkForward?: {
    windows: { testFrom: string; testTo: string; params: Params; inSample: Performance; outOfSample: Performance }[];
  };
  comparison?: ({ config: string; swept?: boolean } & Pick<
    Performance,
    "sharpe" | "trades" | "returnPct" | "maxDrawdownPct"
  >)[];
  failed?: { config: string; reason: string }[];
  notes?: string[];
  warnings?: string[];
  truncated?: string;
}

/** The tools that a report may call. None of them writes. */
export type ReportTool = "get_history" | "compute" | "list_indicators";
/** Where a report gets its prices: the server, or a chat's host. */
export interface Market {
  call<Name extends ReportTool>(name: Name, args: Tools[Name][0]): Promise<Tools[Name][1]>;
  /** How many bars to read at once. */
  bars: number;
}

declare module "../core/types.js" {
  interface Tools {
    run_backtest: Call<{ yaml: string; accountKey?: string; maxTrades: number; equity: number }, Backtest>;
  }
}
