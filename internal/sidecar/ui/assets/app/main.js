// The MCP App: shows the result of render_chart or run_backtest inside a chat.
/** @import { Backtest } from "../backtest/types.js" */
/** @import { Child } from "../core/dom.js" */
/** @import { HostContext, ToolResult } from "./types.js" */
import { Report } from "../backtest/report.js";
import { explain } from "../core/client.js";
import { el, empty, fill, span } from "../core/dom.js";
import { setTheme } from "../core/theme.js";
import { callTool, connect, failureOf, notify, openLink, readResource, textOf } from "./host.js";
import { SceneChart } from "./scene.js";

/** A reply has its bars twice, and Claude refuses one of about 150,000 characters. */
const barsPerCall = 400;
const libraryURL = "https://www.tradingview.com/";

const content = el("main");
const credit = el("a", { href: libraryURL, onclick: followCredit }, "TradingView Lightweight Charts™");
const footer = el("footer", {}, span("", "Times are UTC"), span("", credit, " Copyright © 2026 TradingView, Inc."));
/** @type {{remove(): void} | undefined} */
let shown;
/** @type {ToolResult | undefined} */
let latest;

/** A sandboxed frame cannot open a link itself. @param {Event} event */
function followCredit(event) {
  event.preventDefault();
  openLink(libraryURL).catch(() => {}); // a host may decline
}

/** @param {Child[]} children */
function replaceContent(...children) {
  shown?.remove();
  shown = undefined;
  fill(content, ...children);
}

/** @param {HostContext} context */
function followHost({ theme, containerDimensions }) {
  if (theme) setTheme(theme);
  if (!containerDimensions) return;
  const { height, maxHeight } = containerDimensions;
  document.body.style.height = height ? `${height}px` : "";
  document.body.style.maxHeight = maxHeight ? `${maxHeight}px` : "";
}

/** A result's lists are cut to suit a model. The kept report has them whole. @param {Backtest} backtest */
async function withWholeLists(backtest) {
  if (!backtest.truncated || !backtest.resource || !hostCapabilities.serverResources) return backtest;
  try {
    return { ...backtest, truncated: undefined, ...JSON.parse(await readResource(backtest.resource)) };
  } catch {
    return backtest; // it is no longer kept, and the report says which trades it lacks
  }
}

/** The result as a host with no MCP Apps shows it. @param {ToolResult} result */
function plainly(result) {
  const image = result.content?.find((block) => block.type === "image");
  if (!image) return [el("pre", {}, textOf(result))];
  return [el("img", { src: `data:${image.mimeType};base64,${image.data}`, alt: textOf(result) })];
}

/** @param {ToolResult} result */
async function showResult(result) {
  latest = result;
  const app = result._meta?.["tickside/app"];
  if (result.isError) return replaceContent(empty("The call failed", explain(failureOf(result))));
  if (!app) return replaceContent(...plainly(result));
  if (app.tool === "render_chart") {
    const chart = new SceneChart(app.data);
    replaceContent(chart.element);
    shown = chart;
    return chart.draw();
  }
  const backtest = await withWholeLists(app.data);
  if (result !== latest) return;
  const market = hostCapabilities.serverTools && { call: callTool, bars: barsPerCall };
  const report = new Report(backtest, { market, brief: true });
  replaceContent(report.element);
  shown = report;
}

fill(document.body, content, footer);
replaceContent(empty("Waiting for the result…"));
const { hostCapabilities = {}, hostContext = {} } = await connect({
  "ui/notifications/host-context-changed": followHost,
  "ui/notifications/tool-result": (result) => showResult(result).catch(() => replaceContent(...plainly(result))),
  "ui/notifications/tool-cancelled": ({ reason }) => replaceContent(empty("The call was cancelled", reason)),
});
followHost(hostContext);
notify("ui/notifications/initialized", {});
// Only the height is the page's to choose. A width that it reported would be kept when the chat narrows.
new ResizeObserver(() =>
  notify("ui/notifications/size-changed", { height: Math.ceil(document.body.getBoundingClientRect().height) }),
).observe(document.body);
