// Learns what the caller may do, and starts those parts of the page.
import { startAccount } from "./account/account.js";
import { can } from "./core/client.js";
import { reportOutage, watchConnection } from "./core/connection.js";
import { askForKey } from "./core/dialog.js";
import { button, byID, fill, show } from "./core/dom.js";
import { startGrid } from "./workspace/grid.js";
import { addPane, askLayout, askShare, layoutName } from "./workspace/layouts.js";
import { toggleTheme } from "./core/theme.js";
import { Watchlist } from "./workspace/watchlist.js";
import { startTrading } from "./trade/actions.js";
import { startViews } from "./views/views.js";
import { startZoneMenu } from "./workspace/zone-menu.js";
import { SharedWorkspace, retarget } from "./workspace/workspace.js";

const standingActions = [
  button("Theme", "theme quiet", toggleTheme),
  button("Key", "quiet", () => askForKey("The page offers what the key's scopes allow.")),
];

/** @param {SharedWorkspace} workspace */
function showActions(workspace) {
  const [shown, own, name] = [Boolean(workspace.layout), Boolean(workspace.own.layout), layoutName(workspace)];
  show(byID("layout-actions"), [shown, own, name, can("set_layout")], () =>
    shown
      ? [
          button("Add chart", "add quiet", () => addPane(workspace)),
          button(name ? `Layout: ${name}` : "Layouts", "layouts quiet", () => askLayout(workspace)),
          own && button("Shared view", "shared quiet", () => workspace.showShared("These are the shared charts.")),
          own && can("set_layout") && button("Share", "share quiet", () => askShare(workspace)),
        ]
      : [],
  );
  const reason = can("set_layout") ? "" : " Sharing them needs AppControl and --enable-write.";
  byID("access").textContent = shown && !workspace.shares ? `Changes to the charts stay in this browser.${reason}` : "";
}

function startCharts() {
  const workspace = new SharedWorkspace();
  workspace.addEventListener("change", () => {
    reportOutage("gateway", workspace.failure);
    showActions(workspace);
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
