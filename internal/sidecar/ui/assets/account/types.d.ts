// Accounts, orders and positions, as the tools give them.
import type { Call, None } from "../core/types.js";
import type { Managed } from "../trade/types.js";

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
  asOf?: string;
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
export interface Position extends Trade, Managed {
  positionID: string;
  averagePrice: number;
  currentPrice: number;
  unrealizedPnl: number;
  stopLoss: number | null;
  takeProfit: number | null;
  protected: boolean;
  stopHeldBy?: string;
  priceProblem?: string;
  warning?: string;
  runID?: string;
}
export interface Change {
  field: string;
  from: string;
  to: string;
}
export interface Exposure {
  price?: number;
  value: number;
  positionValue?: number;
  risk: number | null;
}
export interface Approval extends Exposure {
  kind: "order" | "orderChange" | "positionChange" | "cancellation" | "run";
  requestedBy?: string;
  surface?: string;
  targetID?: string;
  changes?: Change[];
  currency: string;
  before?: Exposure;
}
export interface Proposal {
  spec: { data: { timeframe: string } };
  symbols: string[];
  capital: number;
  currency: string;
  maxDrawdownPct?: number;
  limits: object;
  backtest?: { bars: number; trades: number; returnPct: number; maxDrawdownPct: number };
}
export interface Order extends Trade, AccountHeader, Managed {
  orderID: string;
  positionID?: string;
  priceCap?: number;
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
  proposal?: Proposal;
  approval?: Approval;
  warnings?: string[];
}
export interface AuditEntry extends AccountHeader {
  time: string;
  key?: string;
  surface: string;
  action: string;
  arguments?: { orderID?: string | string[] };
  orderID?: string;
  decision: string;
}
export interface OrderList {
  open: Order[];
  all: Order[];
  /** There are older ones. */
  more: boolean;
  warning?: string;
}
export interface Book {
  balances: Balances;
  positions: Position[];
  orders: OrderList;
  gtts: OrderList;
}

export interface Log<Row> {
  rows: Row[];
  more: boolean;
}
/** How many rows of each list are read. */
export type Lengths = Record<"Orders" | "GTTs" | "Activity" | "Audit trail", number>;
/** The chosen account, as far as it could be read. */
export interface AccountState {
  account: Account | undefined;
  parts: Partial<Book>;
  problem: string;
  revision: number;
}

export type OfAccount = { accountKey: string };
type Cached = { cached?: boolean };
type Settlement = { status: string; filledQuantity?: number; averagePrice?: number };
type Decision = Call<OfAccount & { orderID: string; reason: string }, Order>;
type OrdersCall = Call<
  OfAccount & Cached & { status?: string; orderID?: string; limit: number },
  { orders: Order[]; nextCursor?: string; warning?: string }
>;
type Status = { accounts: AccountStatus[] };

declare module "../core/types.js" {
  interface Tools {
    enum_trading_accounts: Call<None, { accounts: Account[] }>;
    system_status: Call<Cached, Status>;
    get_account_balances: Call<OfAccount & Cached, Balances>;
    get_positions: Call<OfAccount & Cached, { positions: Position[] }>;
    get_orders: OrdersCall;
    list_gtt_orders: OrdersCall;
    get_audit_log: Call<OfAccount & { limit: number }, { entries: AuditEntry[]; nextCursor?: string }>;
    approve_order: Decision;
    reject_order: Decision;
    settle_order: Call<Decision[0] & Settlement, Order>;
    halt_trading: Call<{ reason: string }, Status>;
    resume_trading: Call<OfAccount, Status>;
  }
}
