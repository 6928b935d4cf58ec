// Accounts, orders and positions, as the tools give them.
import type { Call, None } from "../core/types.js";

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

export type OfAccount = { accountKey: string };
type Decision = Call<OfAccount & { orderID: string; reason: string }, Order>;
type OrdersCall = Call<
  OfAccount & { status?: string; orderID?: string; limit: number },
  { orders: Order[]; nextCursor?: string; warning?: string }
>;
type Status = { accounts: AccountStatus[] };

declare module "../core/types.js" {
  interface Tools {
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
  }
}
