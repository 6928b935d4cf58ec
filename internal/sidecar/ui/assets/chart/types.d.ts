// Bars, indicators and what is drawn on a chart.
import type { Call, None } from "../core/types.js";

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

export type IndicatorSpec = true | Record<string, string | number>;
export type Indicators = Record<string, IndicatorSpec>;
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
  /** Makes the level draggable, and is told where it was dropped. The line goes back to `price` once this settles. */
  onMove?: (price: number) => unknown;
}

export interface Pixel {
  x: number;
  y: number;
}
/** Pixels from a chart's top left corner. `reach` is how near the pointer must be to take hold of something. */
export interface Point extends Pixel {
  reach: number;
  touch: boolean;
}
/** A label's place, in pixels. */
export interface Box {
  left: number;
  right: number;
  top: number;
}
/** Indexes of bars, which may be fractions and may lie beyond the bars. */
export interface Range {
  from: number;
  to: number;
}
/** A bar's index and a price. */
export interface Anchor {
  index: number;
  price: number;
}
/** Keeps drawings. Each promise settles once the chart has been given the outcome, and none rejects. */
export interface DrawingStore {
  save(drawing: Drawing): Promise<unknown>;
  remove(drawing: Drawing): Promise<unknown>;
  /** Asks the person for its text, prices and colour. */
  edit(drawing: Drawing): Promise<unknown>;
}
/** What the page around a chart offers. Without any of it, the chart is only for looking. */
export interface ChartHost {
  /** The view has come near the oldest bar. */
  wantOlder?(): void;
  /** `place` is in the window's pixels. */
  openMenu?(anchor: Anchor, place: Pixel): void;
  drawings?: DrawingStore;
  /** A study's name in the legend was pressed. `place` counts among the studies that the chart was given. */
  editStudy?(place: number): void;
  /** Keys of the page's own, to be listed with the chart's. */
  keys?: string;
}
/** A study's entry in the legend. */
export interface Reading {
  label: string;
  note?: string;
  pane: number;
  /** A level has a label on its own line, so it is spoken but not shown. */
  values: { text: string; ink: string; isLevel: boolean }[];
}
export interface Drag {
  cursor: "ns-resize" | "move" | "crosshair";
  move(point: Point): void;
  /** Without `moved`, it was a click. */
  drop(moved: boolean): void;
  cancel(): void;
}

export type Series = (number | null)[];
/** A snapshot, or one item of a list. */
export type Item = Record<string, string | number | boolean | null>;
/** How a type is drawn, as list_indicators says. */
export interface Look {
  place: "overlay" | "pane" | "legend";
  plots?: PlotLook[];
  bands?: { first: string; second: string }[];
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
/** One indicator of a compute reply, with its name and look from list_indicators. */
export interface Computed {
  label: string;
  name: string;
  look: Look;
  result: unknown;
  /** The reply's meta.time. */
  times: number[];
  unsettled?: boolean;
  /** The type that `look.with` names. */
  companion?: { look: Look; result: unknown };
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

declare module "../core/types.js" {
  interface Tools {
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
    get_history: Call<
      { symbol: string; timeframe: string; limit: number; cursor?: string; end?: string; adjust?: "splits" | "none" },
      { source: string; nextCursor?: string; bars: (Prices & { timestamp?: string; date?: string })[] }
    >;
  }
}
