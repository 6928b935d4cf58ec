// Learns what the caller may do, and starts those parts of the page.
import { startAccount } from "./account/account.js";
import { can, codeOf, explain, hasKey, listTools, session } from "./core/client.js";
import { askForKey } from "./core/dialog.js";
import { banner, button, byID, empty, fill, show } from "./core/dom.js";
import { startGrid } from "./workspace/grid.js";
import { addPane, askLayout } from "./workspace/layouts.js";
import { poll } from "./core/poll.js";
import { toggleTheme } from "./core/theme.js";
import { startWatchlist } from "./workspace/watchlist.js";
import { startTrading } from "./trade/actions.js";
import { startViews } from "./views/views.js";
import { SharedWorkspace, retarget } from "./workspace/workspace.js";

const standingActions = [
  button("Theme", "theme quiet", toggleTheme),
  button("Key", "quiet", () => askForKey("The page offers what the key's scopes allow.")),
];

/** @param {unknown} failure */
function showOutage(failure) {
  /** @type {Record<string, string>} */
  const titles = {
    unauthorized: "A key is needed",
    gateway_unavailable: "The gateway is down",
    unreachable: "No connection",
  };
  const code = codeOf(failure);
  show(byID("outage"), failure && explain(failure), () => [
    Boolean(failure) &&
      banner(
        "bad",
        titles[code] ?? "The workspace cannot be read",
        explain(failure) + (code === "unauthorized" ? "" : " Nothing here is up to date until it is back."),
      ),
  ]);
}

function startCharts() {
  if (!can("get_workspace")) {
    fill(byID("panes"), empty("Charts need a key with MarketData", "Choose Key to enter one."));
    fill(byID("quotes"), empty("No prices"));
    return () => {};
  }
  const workspace = new SharedWorkspace();
  workspace.addEventListener("change", () => {
    showOutage(workspace.failure);
    if (!workspace.layout) fill(byID("panes"), empty("No charts yet", "They appear when the workspace can be read."));
    const name = workspace.state?.layoutName;
    show(byID("actions"), [name, !workspace.local], () => [
      workspace.local && button("Back to the shared view", "shared", () => workspace.dropLocalView()),
      can("set_layout") && button("Add chart", "add quiet", () => addPane(workspace)),
      can("save_layout") && button(name ? `Layout: ${name}` : "Layouts", "layouts quiet", () => askLayout(workspace)),
      ...standingActions,
    ]);
  });
  startWatchlist((symbol) => workspace.edit((layout) => retarget(layout, layout.activePane, symbol)));
  return startGrid(workspace);
}

session.addEventListener(
  "unauthorized",
  () => askForKey(hasKey() ? "The server refused that key." : "This server needs a key."),
  { once: true },
);
fill(byID("actions"), ...standingActions);

const starting = poll(
  async () => {
    try {
      await listTools();
    } catch (error) {
      if (codeOf(error) === "unauthorized") starting.stop();
      return showOutage(error);
    }
    starting.stop();
    showOutage(undefined);
    byID("access").textContent = can("set_layout")
      ? ""
      : "Changes to the charts stay in this tab. Sharing them needs AppControl and --enable-write.";
    startAccount(startCharts());
    startTrading();
    startViews();
  },
  () => 2000,
);
