// Backtests, and the figures that they share with a review of real trades.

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
  deflatedSharpe?: number;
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
