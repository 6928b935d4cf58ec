// Layouts, quotes and watchlists, as the tools give them.
import type { Drawing, Indicators } from "../chart/types.js";
import type { Call, None } from "../core/types.js";
import type { Portfolio, PortfolioRows } from "../views/types.js";

export interface Quote {
  symbol: string;
  last: number;
  open?: number;
  high?: number;
  low?: number;
  change?: number;
  source: string;
  ageSeconds: number;
}
export interface Pane {
  id?: string;
  symbol: string;
  timeframe: string;
  indicators?: Indicators;
  link?: string;
}
export interface Layout {
  columns: number;
  panes: Pane[];
  activePane?: string;
}
export interface Workspace {
  revision: number;
  unchanged?: boolean;
  layout: Layout;
  layoutName?: string;
  drawings: Drawing[];
  truncated?: string;
  savedLayouts: string[];
  sourcePriorities: Record<string, string>;
  skipped?: string[];
}
/** What this browser keeps. */
export interface OwnWorkspace {
  /** Shown in place of the shared layout, for as long as that is still `basis`. */
  layout?: Layout;
  basis?: string;
  name?: string;
  drawings: Drawing[];
  /** The shared drawings that are not shown, each as JSON. */
  hidden: string[];
  saved: { name: string; layout: Layout }[];
}

declare module "../core/types.js" {
  interface Tools {
    get_quote: Call<{ symbols: string[] }, { quotes: Quote[]; problems?: { symbol: string; reason: string }[] }>;
    enum_symbols: Call<{ cursor?: string }, { symbols: string[]; nextCursor?: string }>;
    enum_portfolios: Call<{ cursor?: string }, { portfolios: Portfolio[]; current?: string; nextCursor?: string }>;
    get_portfolio_symbols: Call<
      { portID: string; detailed?: boolean; limit: number; cursor?: string },
      PortfolioRows & { symbols: string[]; nextCursor?: string }
    >;
    get_workspace: Call<{ since?: number; symbol?: string }, Workspace>;
    set_layout: Call<{ layout: Layout; revision?: number }, Workspace>;
    save_layout: Call<{ name: string; keepCommands?: boolean; delete?: boolean }, Workspace>;
    draw_on_chart: Call<{ symbol: string; add?: Omit<Drawing, "symbol">[]; remove?: string[] }, unknown>;
    load_layout: Call<{ name: string }, Workspace>;
  }
}
