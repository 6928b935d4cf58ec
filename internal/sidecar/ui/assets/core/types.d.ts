// The api package defines the tools. Each folder's types.d.ts adds to Tools the parts of those that it calls.

export type Call<Arguments, Result> = [Arguments, Result];
export type None = Record<string, never>;
export interface Tools {}

/** An entry of the gateway's event log. */
export interface ServerEvent {
  id: string;
  type: "order" | "fill" | "protection" | "approval" | "halt" | "resume" | "connection" | "alert" | "strategy";
  time: string;
  message: string;
  accountKey?: string;
  symbol?: string;
  runID?: string;
}
