// The parts of the tools' arguments and results that the page uses. The api package defines them.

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
export interface Prices {
  open: number;
  high: number;
  low: number;
  close: number;
  volume: number;
  forming?: boolean;
}
export interface Bar extends Prices {
  time: number;
}

export interface AccountHeader {
  accountKey: string;
  mode: "paper" | "practice" | "live";
}
export interface Account extends AccountHeader {
  driver: string;
}
export interface AccountStatus extends AccountHeader {
  halted: boolean;
  haltReason?: string;
  problem?: string;
  pendingApproval: number;
  unknownOrders: number;
}
export interface Balances {
  currency: string;
  equity: number;
  available: number;
  unrealizedPnl: number;
  warnings?: string[];
}
export interface Trade {
  symbol: string;
  side: string;
  quantity: number;
}
export interface Position extends Trade {
  averagePrice: number;
  currentPrice: number;
  unrealizedPnl: number;
  stopLoss: number | null;
  takeProfit: number | null;
  protected: boolean;
  stopHeldBy?: string;
  priceProblem?: string;
}
export interface Order extends Trade, AccountHeader {
  orderID: string;
  status: string;
  type: string;
  tif: string;
  limitPrice?: number;
  stopPrice?: number;
  stopLoss?: number;
  takeProfit?: number;
  filledQuantity: number;
  averagePrice: number | null;
  reason?: string;
  protected?: boolean;
  heldBy?: string;
  legs?: Trade[];
  createdAt: string;
  expiresAt?: string;
  isChange?: boolean;
  runID?: string;
  proposal?: { spec: object; symbols: string[]; capital: number; currency: string; limits: object };
}
export interface AuditEntry extends AccountHeader {
  time: string;
  key?: string;
  surface: string;
  action: string;
  arguments?: object;
  decision: string;
}
export interface OrderList {
  open: Order[];
  all: Order[];
  warning?: string;
}
export interface Book {
  balances: Balances;
  positions: Position[];
  orders: OrderList;
  gtts: OrderList;
}

export type IndicatorSpec = true | Record<string, string | number>;
export type Indicators = Record<string, IndicatorSpec>;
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
export interface Drawing {
  id: string;
  symbol: string;
  kind: "level" | "trendLine" | "box" | "text";
  color: string;
  text?: string;
  price: number;
  time?: string;
  price2?: number;
  time2?: string;
}
export interface Workspace {
  revision: number;
  unchanged?: boolean;
  layout: Layout;
  layoutName?: string;
  links: Record<string, string>;
  drawings: Drawing[];
  truncated?: string;
  savedLayouts: string[];
  skipped?: string[];
}

/** A shape on a chart. Times are Unix seconds; one left out is that edge of the chart. */
export interface Mark {
  shape: "line" | "box" | "text" | "under" | "over" | "row";
  /** A row's length, as a share of the longest. */
  size?: number;
  colour: string;
  price: number;
  time?: number;
  price2?: number;
  time2?: number;
  text?: string;
  /** Structure is fainter than a drawing, and lies behind the candles. */
  faint?: boolean;
}
/** A price of the account's, labelled on the axis. `tone` names a colour of the style sheet. */
export interface Level {
  price: number;
  title: string;
  tone: string;
  waiting?: boolean;
}

export type Series = (number | null)[];
/** A snapshot, or one item of a list. */
export type Item = Record<string, string | number | boolean | null>;
/** How a type is drawn, as list_indicators says. */
export interface Look {
  place: "overlay" | "pane" | "legend";
  plots?: PlotLook[];
  guides?: number[];
  marks?: MarkLook[];
  with?: string;
}
export interface PlotLook {
  field?: string;
  label?: string;
  style: "line" | "steps" | "dots" | "histogram" | "flags" | "markers" | "candles" | "level";
  ink?: string;
  when?: string;
  is?: number;
}
export interface MarkLook {
  style: "level" | "zone" | "markers" | "profile";
  price: string;
  endPrice?: string;
  from?: string;
  to?: string;
  size?: string;
  side?: string;
  label?: string;
  name?: string;
  ended?: string;
}
export interface Study {
  label: string;
  name: string;
  look: Look;
  times: number[];
  /** By field; a lone series is under "". */
  columns: Record<string, Series>;
  items: [MarkLook, Item[]][];
  note?: string;
}
export interface Description {
  displayName: string;
  unit: string;
  category: string;
}

type Call<Arguments, Result> = [Arguments, Result];
type None = Record<string, never>;
type OfAccount = { accountKey: string };
type Decision = Call<OfAccount & { orderID: string; reason: string }, Order>;
type OrdersCall = Call<
  OfAccount & { status?: string; limit: number },
  { orders: Order[]; nextCursor?: string; warning?: string }
>;
type Status = { accounts: AccountStatus[] };

export interface Tools {
  metadata: Call<None, { entries: Record<string, Description> }>;
  list_indicators: Call<
    { type: string },
    {
      indicator: {
        name: string;
        parameters: { name: string; default?: string | number; description: string }[];
        drawing: Look;
      };
    }
  >;
  compute: Call<
    { symbol: string; timeframe: string; last: number; indicators: Indicators },
    { study: unknown; meta: { time: number[]; source: string; unsettled: string[] } }
  >;
  get_quote: Call<{ symbols: string[] }, { quotes: Quote[]; problems?: { symbol: string; reason: string }[] }>;
  get_history: Call<
    { symbol: string; timeframe: string; limit: number },
    { source: string; bars: (Prices & { timestamp?: string; date?: string })[] }
  >;
  enum_symbols: Call<None, { symbols: string[] }>;
  enum_portfolios: Call<None, { portfolios: { portID: string; name?: string }[]; current?: string }>;
  get_portfolio_symbols: Call<{ portID: string; limit: number }, { symbols: string[] }>;
  enum_trading_accounts: Call<None, { accounts: Account[] }>;
  system_status: Call<None, Status>;
  get_account_balances: Call<OfAccount, Balances>;
  get_positions: Call<OfAccount, { positions: Position[] }>;
  get_orders: OrdersCall;
  list_gtt_orders: OrdersCall;
  get_audit_log: Call<{ limit: number }, { entries: AuditEntry[] }>;
  approve_order: Decision;
  reject_order: Decision;
  halt_trading: Call<{ reason: string }, Status>;
  resume_trading: Call<OfAccount, Status>;
  get_workspace: Call<{ since?: number; symbol?: string }, Workspace>;
  set_layout: Call<{ layout: Layout; revision: number }, Workspace>;
  save_layout: Call<{ name: string; keepCommands: boolean }, Workspace>;
  load_layout: Call<{ name: string }, Workspace>;
}
