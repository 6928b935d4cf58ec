// What the MCP App is told: by its host, and by the server in a result's _meta.
import type { Backtest } from "../backtest/types.js";
import type { Computed, Drawing, Mark } from "../chart/types.js";

export interface HostContext {
  theme?: "light" | "dark";
  /** `height` is fixed by the host. Otherwise the page chooses, up to `maxHeight`. */
  containerDimensions?: { height?: number; maxHeight?: number };
}
export interface Host {
  hostCapabilities?: { serverTools?: object; serverResources?: object; openLinks?: object };
  hostContext?: HostContext;
}
export interface ToolResult {
  content?: ({ type: "text"; text: string } | { type: "image"; data: string; mimeType: string })[];
  structuredContent?: unknown;
  isError?: boolean;
  _meta?: {
    "tickside/app"?: { tool: "render_chart"; data: Scene } | { tool: "run_backtest"; data: Backtest };
    "tickside/error"?: { error: string };
  };
}
export interface Requests {
  "ui/initialize": [
    { appInfo: { name: string; version: string }; appCapabilities: object; protocolVersion: string },
    Host,
  ];
  "ui/open-link": [{ url: string }, unknown];
  "tools/call": [{ name: string; arguments: object }, ToolResult];
  "resources/read": [{ uri: string }, { contents: { text: string }[] }];
}
/** What the page does on each of the host's notifications. */
export interface Listeners {
  "ui/notifications/tool-result"(result: ToolResult): void;
  "ui/notifications/tool-cancelled"(params: { reason?: string }): void;
  "ui/notifications/host-context-changed"(context: HostContext): void;
}

/** What render_chart's PNG shows. It mirrors chart.Scene in Go. */
export interface Scene extends Record<"time" | "open" | "high" | "low" | "close" | "volume", number[]> {
  symbol: string;
  timeframe: string;
  source: string;
  decimals: number;
  studies?: Omit<Computed, "times">[];
  marks?: (Omit<Mark, "colour"> & { tone: string })[];
  drawings?: Omit<Drawing, "id" | "symbol">[];
  readings?: string[];
  warnings?: string[];
}
