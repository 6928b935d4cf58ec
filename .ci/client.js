// Makes one tool call through an official TypeScript client, and prints what the client saw.
//
//   node client.js modern|legacy|sdk CALL URL
//   node client.js modern|legacy|sdk CALL COMMAND [ARGUMENT…]
//
// CALL is the JSON of tools/call's params.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as SdkClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as SdkStdioTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as SdkHTTPTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [kind, call, target, ...args] = process.argv.slice(2);
const url = target.startsWith("http://") ? new URL(target) : undefined;
const identity = { name: "tickside-ci", version: "1" };

/** @returns {Promise<Client | SdkClient>} */
async function connect() {
  if (kind === "sdk") {
    const client = new SdkClient(identity);
    await client.connect(url ? new SdkHTTPTransport(url) : new SdkStdioTransport({ command: target, args }));
    return client;
  }
  const client = new Client(identity, kind === "modern" ? { versionNegotiation: { mode: "auto" } } : {});
  await client.connect(
    url ? new StreamableHTTPClientTransport(url) : new StdioClientTransport({ command: target, args }),
  );
  return client;
}

const client = await connect();
const seen = {
  version: client instanceof Client ? client.getNegotiatedProtocolVersion() : undefined,
  server: client.getServerVersion(),
  instructions: client.getInstructions(),
  tools: (await client.listTools()).tools,
  resources: (await client.listResources()).resources,
  prompts: (await client.listPrompts()).prompts,
  result: await client.callTool(JSON.parse(call)),
  failure: await client.callTool({ name: "get_quote", arguments: { colour: "red" } }),
};
await client.close();
console.log(JSON.stringify(seen));
