// Learns what the caller may do, and starts those parts of the page.
import { startAccount } from "./account/account.js";
import { reportOutage, watchConnection } from "./core/connection.js";
import { askForKey } from "./core/dialog.js";
import { button, byID, fill } from "./core/dom.js";
import { toggleTheme } from "./core/theme.js";
import { startTrading } from "./trade/actions.js";
import { startViews } from "./views/views.js";
import { startGrid } from "./workspace/grid.js";
import { retarget } from "./workspace/layout.js";
import { showToolbar } from "./workspace/toolbar.js";
import { Watchlist } from "./workspace/watchlist.js";
import { SharedWorkspace } from "./workspace/workspace.js";
import { startZoneMenu } from "./workspace/zone-menu.js";

const standingActions = [
  button("Theme", "theme quiet", toggleTheme),
  button("Key", "quiet", () => askForKey("The page offers what the key's scopes allow.")),
];

function startCharts() {
  const workspace = new SharedWorkspace();
  workspace.addEventListener("change", () => {
    reportOutage("gateway", workspace.failure);
    showToolbar(workspace);
  });
  new Watchlist((symbol) => workspace.edit((layout) => retarget(layout, layout.activePane, symbol)));
  return startGrid(workspace);
}

fill(byID("page-actions"), ...standingActions);
startZoneMenu();
await watchConnection();
startAccount(startCharts());
startTrading();
startViews();
