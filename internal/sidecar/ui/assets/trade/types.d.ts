// The tools that trade, and the steps of a dialog that calls one.
import type { Account, OfAccount, Order, Position } from "../account/types.js";
import type { Child } from "../core/dom.js";
import type { Call } from "../core/types.js";

export interface Target {
  price?: number;
  r?: number;
  percent?: number;
  quantity?: number;
}
export interface Managed {
  trail?: { percent?: number; pips?: number; atr?: number; atrLength?: number };
  breakEvenAtR?: number;
  targets?: Target[];
}
export interface Prices {
  limitPrice?: number;
  stopPrice?: number;
  stopLoss?: number;
  takeProfit?: number;
}
export interface Terms extends Prices {
  symbol: string;
  side: string;
  type: string;
  quantity: number;
  tif: string;
}
export interface OrderRequest extends OfAccount, Partial<Terms>, Managed {
  symbol: string;
  side: string;
  lots?: number;
  value?: number;
  riskPct?: number;
  stopPips?: number;
  takeProfitPips?: number;
  triggerPrice?: number;
  tags?: string[];
}
export interface ChangeRequest extends OfAccount, Prices, Managed {
  orderID?: string;
  positionID?: string;
  quantity?: number;
  tif?: string;
  removeStop?: boolean;
  removeTarget?: boolean;
  removeTrail?: boolean;
  removeBreakEven?: boolean;
  removeTargets?: boolean;
}
export interface CloseRequest extends OfAccount {
  positionID: string;
  quantity?: number;
  percent?: number;
}
export type FlattenRequest = OfAccount & { symbols?: string[] };
export type Identified = { clientOrderID: string };

export interface Stake {
  value?: number;
  risk: number | null;
  riskPct?: number;
  reward?: number;
  rewardToRisk?: number;
}
export interface Verdict {
  violations: { rule: string; message: string }[];
  needsApproval: boolean;
  currency: string;
  warnings?: string[];
}
export interface SafetyCheck extends Verdict, Terms, Stake {
  entryPrice: number;
  margin: number;
  exit: boolean;
}
export interface ChangeCheck extends Verdict {
  before: Terms & Stake;
  after: Terms & Stake;
}
export interface Flattening {
  flat: boolean;
  left: { symbol: string; orderID?: string; quantity: number; reason: string }[];
  closes: { status: string }[];
  cancelled: string[];
  warnings?: string[];
}

export type Row = [name: string, value: string, tone?: string];

/** What a request would do. With any problem, it cannot be sent. */
export interface Review<Request> {
  summary: string;
  rows: Row[];
  problems?: string[];
  warnings?: string[];
  needsApproval?: boolean;
  /** The request to send, where that is more exact than the one checked. */
  exact?: Request;
}
/** What came of a request. An alarm is a result that the person must act on. */
export interface Outcome {
  text: string;
  warnings?: string[];
  alarm?: boolean;
}
/** One confirmed request. Sending it again does no more than sending it once. */
export interface Write {
  send(): Promise<Outcome>;
  /** Looks for what came of it, and gives nothing if there is no sign of it. */
  find(): Promise<Outcome | undefined>;
  /** Is called if the dialog is closed while the outcome is not known. */
  abandon?(): void;
}
export interface TradeDialog<Request> {
  title: string;
  account: Account;
  /** The label of the button that sends it. */
  verb: string;
  fields?: Child[];
  /** If set, the dialog opens at the confirmation, and a button with this label leads to the fields. */
  editLabel?: string;
  /** Throws if a field cannot be read. */
  read(): Request;
  check(request: Request): Review<Request> | Promise<Review<Request>>;
  write(request: Request, summary: string): Write;
}

declare module "../account/types.js" {
  interface Account {
    capabilities: Record<"shorts" | "stopOrders" | "stopLimit" | "day" | "gtc" | "ioc" | "modifyQuantity", boolean>;
  }
  interface Position extends Managed {}
}

declare module "../core/types.js" {
  interface Tools {
    check_safety: Call<OrderRequest, SafetyCheck>;
    check_change: Call<ChangeRequest, ChangeCheck>;
    place_order: Call<OrderRequest & Identified, Order>;
    place_gtt_order: Call<OrderRequest & Identified, Order>;
    close_position: Call<CloseRequest & Identified, Order>;
    modify_order: Call<ChangeRequest, Order>;
    modify_position: Call<ChangeRequest, Position & { pending?: Order; warnings?: string[] }>;
    cancel_order: Call<OfAccount & { orderID: string }, { orders: Order[] }>;
    flatten: Call<FlattenRequest, Flattening>;
  }
}
