// The symbols that the feeds list, kept up to date as files come and go. They are also what a symbol field suggests.
import { call, can, session } from "../core/client.js";
import { byID, show } from "../core/dom.js";
import { readPages } from "../core/pages.js";
import { poll } from "../core/poll.js";

const pausePerPageMs = 3000;

/** The demo market's fifty numbered stocks would bury everything else. @param {string} symbol */
const rank = (symbol) => (/^DEMO-\d/.test(symbol) ? 2 : symbol.startsWith("DEMO-") ? 1 : 0);

const readAll = async () => (await readPages((cursor) => call("enum_symbols", { cursor }))).pages;

/** Listing asks no outside service. @param {(symbols: string[]) => void} onChange Also called when a file's fault changes. */
export function followSymbols(onChange) {
  let pages = 1;
  let seen = "";

  const reading = poll(
    async () => {
      const read = can("enum_symbols") ? await readAll().catch(() => undefined) : [];
      if (!read || JSON.stringify(read) === seen) return; // the page's other reads report an outage
      pages = Math.max(read.length, 1);
      seen = JSON.stringify(read);
      const symbols = read.flatMap((page) => page.symbols).sort((a, b) => rank(a) - rank(b));
      show(byID("symbols"), symbols, () => symbols.map((symbol) => new Option(symbol)));
      onChange(symbols);
    },
    () => pages * pausePerPageMs,
  );
  session.addEventListener("tools", reading.now);
}
