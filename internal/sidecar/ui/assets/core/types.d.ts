// The api package defines the tools. Each folder's types.d.ts adds to Tools the parts of those that it calls.

export type Call<Arguments, Result> = [Arguments, Result];
export type None = Record<string, never>;
export interface Tools {
  get_events: Call<
    { since?: string; types?: string[]; accountKey?: string; limit: number },
    { events: ServerEvent[]; cursor: string; more: boolean; truncated?: string; warnings?: string[] }
  >;
}

/** An entry of the gateway's event log. */
export interface ServerEvent {
  id: string;
  type: "order" | "fill" | "protection" | "approval" | "halt" | "resume" | "connection" | "alert" | "strategy";
  time: string;
  message: string;
  accountKey?: string;
  symbol?: string;
  runID?: string;
  orderID?: string;
  clientOrderID?: string;
  status?: string;
  side?: string;
  quantity?: number;
  price?: number;
  realizedPnl?: number;
  reason?: string;
  protected?: boolean;
  name?: string;
  note?: string;
}
