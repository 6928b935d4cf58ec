// Saves a tool's table as a file, in the server's own CSV.
/** @import { Tools } from "../core/types.js" */
import { ToolError, authorization } from "../core/client.js";
import { announce, saveFile } from "./parts.js";

/** The header has a quoted string for each warning. @param {Response} response */
function warningsOf(response) {
  const quoted = response.headers.get("X-Tickside-Warning")?.match(/"(?:[^"\\]|\\.)*"/g) ?? [];
  return quoted.map((warning) => {
    try {
      return String(JSON.parse(warning));
    } catch {
      return warning; // it has an escape that JSON lacks
    }
  });
}

/**
 * @template {keyof Tools} Name
 * @param {string} fileName @param {Name} tool @param {Tools[Name][0]} args
 */
export async function downloadCSV(fileName, tool, args) {
  const response = await fetch(`/tools/${tool}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", Accept: "text/csv", ...authorization() },
    body: JSON.stringify(args),
  }).catch(() => {
    throw new Error("Tickside is not answering.");
  });
  if (!response.ok) {
    const { code, error } = await response.json();
    throw new ToolError(code, error);
  }
  saveFile(fileName, await response.blob());
  announce(`Downloaded ${fileName}.`, warningsOf(response));
}
