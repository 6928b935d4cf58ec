// Strategy runs, alerts, reviews and portfolios, as the tools give them.
import type { AccountHeader, OfAccount } from "../account/types.js";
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
  symbols: { symbol: string; holds: boolean; price?: number; level?: number; problem?: string }[];
}

export interface Run extends AccountHeader, Warned {
  runID: string;
  status: "pendingApproval" | "running" | "paused" | "stopped";
}

declare module "../core/types.js" {
  interface Tools {
    get_alerts: Call<{ name?: string; cursor?: string }, Warned & { alerts: Alert[]; nextCursor?: string }>;
    set_alert: Call<AlertDraft, Alert & Warned>;
    start_strategy: Call<OfAccount & { runID: string; spec: object; capital: number; maxDrawdownPct?: number }, Run>;
  }
}
