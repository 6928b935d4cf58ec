// A chat, as far as an MCP App can tell: the official host bridge and client, in a browser, beside a proxy to /mcp.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  AppBridge,
  PostMessageTransport,
  getToolUiResourceUri,
  isToolVisibilityModelOnly,
} from "@modelcontextprotocol/ext-apps/app-bridge";

/** What the specification prescribes for a resource that declares no domains. */
const defaultPolicy =
  "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; " +
  "img-src 'self' data:; media-src 'self' data:; connect-src 'none'";
const identity = { name: "tickside-ci", version: "1" };

/**
 * Calls a tool as a model would, and shows its app.
 * @param {object} scene
 * @param {string} scene.name
 * @param {Record<string, unknown>} scene.arguments
 * @param {string} [scene.query] For /mcp.
 * @param {boolean} [scene.bare] The host passes nothing on to the server.
 * @param {boolean} [scene.withoutMeta] The host drops the result's _meta.
 * @param {boolean} [scene.cancelled]
 */
async function show({ name, arguments: input, query = "", bare, withoutMeta, cancelled }) {
  const client = new Client(identity);
  await client.connect(new StreamableHTTPClientTransport(new URL(`/mcp${query}`, location.href)));
  const tools = new Map((await client.listTools()).tools.map((tool) => [tool.name, tool]));
  const [page] = (await client.readResource({ uri: getToolUiResourceUri(tools.get(name) ?? {}) ?? "" })).contents;
  if (!("text" in page)) throw new Error("the resource is not text");

  const frame = document.createElement("iframe");
  frame.sandbox.add("allow-scripts");
  frame.style.cssText = "display: block; width: 100%; border: 0";
  document.body.append(frame);
  const capabilities = bare ? {} : { serverTools: {}, serverResources: {} };
  const bridge = new AppBridge(null, identity, capabilities, { hostContext: { theme: "dark" } });
  /** @type {string[]} */
  const called = [];
  Object.assign(window, { bridge, called });
  if (!bare) {
    bridge.onreadresource = (params) => client.readResource(params);
    bridge.oncalltool = (params) => {
      if (isToolVisibilityModelOnly(tools.get(params.name) ?? {})) throw new Error("only the model may call that tool");
      called.push(params.name);
      return client.callTool(params);
    };
  }
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  const ready = new Promise((resolve) => (bridge.oninitialized = resolve));
  const view = /** @type {Window} */ (frame.contentWindow);
  await bridge.connect(new PostMessageTransport(view, view));
  frame.srcdoc = page.text.replace(
    "<head>",
    `<head><meta http-equiv="Content-Security-Policy" content="${defaultPolicy}">`,
  );
  await ready;

  await bridge.sendToolInput({ arguments: input });
  if (cancelled) return bridge.sendToolCancelled({ reason: "The user stopped it." });
  const result = await client.callTool({ name, arguments: input });
  await bridge.sendToolResult(withoutMeta ? { ...result, _meta: undefined } : result);
}

Object.assign(window, { show });
