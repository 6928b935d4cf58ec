// Speaks MCP Apps, which is JSON-RPC by postMessage, with the chat that frames the page.
/** @import { Market, ReportTool } from "../backtest/types.js" */
/** @import { Listeners, Requests, ToolResult } from "./types.js" */

/** @type {Set<ReportTool>} The only tools that the page asks for, whatever its host would allow. */
const readingTools = new Set(["get_history", "compute", "list_indicators"]);
const timeoutMs = 60_000;
const methodNotFound = -32601;

/** @type {Map<number, (reply: {result?: unknown, error?: {message: string}}) => void>} */
const waiting = new Map();
let lastID = 0;

/** @param {object} message */
const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

/** @param {string} method @param {object} params */
export const notify = (method, params) => post({ method, params });

/**
 * @template {keyof Requests} Method
 * @param {Method} method @param {Requests[Method][0]} params @returns {Promise<Requests[Method][1]>}
 */
function request(method, params) {
  const id = ++lastID;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => waiting.get(id)?.({ error: { message: "the chat did not answer" } }), timeoutMs);
    waiting.set(id, ({ result, error }) => {
      clearTimeout(timer);
      waiting.delete(id);
      if (error) reject(new Error(error.message));
      else resolve(/** @type {Requests[Method][1]} */ (result));
    });
    post({ id, method, params });
  });
}

/** Opens the conversation. The host sends no result until it is notified that the page is ready. @param {Listeners} listeners */
export function connect(listeners) {
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params = {} } = data;
    if (method === undefined) waiting.get(id)?.(data);
    else if (id === undefined) listeners[/** @type {keyof Listeners} */ (method)]?.(params);
    else if (method === "ping" || method === "ui/resource-teardown") post({ id, result: {} });
    else post({ id, error: { code: methodNotFound, message: "Method not found" } });
  });
  const appInfo = { name: "tickside", version: "1" };
  return request("ui/initialize", { appInfo, appCapabilities: {}, protocolVersion: "2026-01-26" });
}

/** @param {ToolResult} result */
export const textOf = ({ content = [] }) =>
  content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");

/** @param {ToolResult} result */
export const failureOf = (result) => result._meta?.["tickside/error"]?.error ?? textOf(result);

/** @type {Market["call"]} */
export async function callTool(name, args) {
  if (!readingTools.has(name)) throw new Error(`this page may not call ${name}`);
  const result = await request("tools/call", { name, arguments: args });
  if (result.isError) throw new Error(failureOf(result));
  if (!result.structuredContent) throw new Error("the server answers in Markdown here, and the chart needs JSON");
  return /** @type {never} */ (result.structuredContent);
}

/** @param {string} uri */
export const readResource = async (uri) => (await request("resources/read", { uri })).contents[0].text;

/** @param {string} url */
export const openLink = (url) => request("ui/open-link", { url });
