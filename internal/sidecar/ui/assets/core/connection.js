// Follows whether the server answers and what it lets the caller do, and says when something is wrong.
import { codeOf, explain, hasKey, listTools, whenOverdue } from "./client.js";
import { askForKey } from "./dialog.js";
import { banner, button, byID, show } from "./dom.js";
import { poll } from "./poll.js";

/** @type {Record<string, string>} */
const titles = {
  unauthorized: "A key is needed",
  gateway_unavailable: "The gateway is down",
  unreachable: "No connection",
};

/** @type {{server?: unknown, gateway?: unknown}} Why each could last not be read. */
const failures = {};

const enterKey = () => askForKey(hasKey() ? "The server refused that key." : "This server needs a key.");

/** Shows a failure, or with none takes it away. @param {keyof typeof failures} part @param {unknown} failure */
export function reportOutage(part, failure) {
  failures[part] = failure;
  const shown = failures.server ?? failures.gateway;
  const title = titles[codeOf(shown)] ?? "The workspace cannot be read";
  show(byID("outage"), shown && explain(shown), () => [
    codeOf(shown) === "unauthorized"
      ? banner(
          "bad",
          title,
          hasKey() ? "The server does not accept this tab's key. It may have been revoked." : "",
          button("Enter a key", "", enterKey),
        )
      : Boolean(shown) && banner("bad", title, `${explain(shown)} Nothing here is up to date until it is back.`),
  ]);
}

/** Resolves once the server has first said what the caller may do. @returns {Promise<void>} */
export function watchConnection() {
  return new Promise((resolve) => {
    const wantsKey = () => codeOf(failures.server) === "unauthorized";
    let asked = false;
    poll(
      async () => {
        try {
          await whenOverdue(listTools(), (failure) => reportOutage("server", failure));
          reportOutage("server", undefined);
          asked = false;
          resolve();
        } catch (error) {
          reportOutage("server", error);
          if (wantsKey() && !asked) enterKey();
          asked ||= wantsKey();
        }
      },
      () => (wantsKey() ? 5000 : 1500),
    );
  });
}
