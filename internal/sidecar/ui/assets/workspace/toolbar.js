// The toolbar's controls for the charts, and the footer's note of where their changes go.
/** @import { SharedWorkspace } from "./workspace.js" */
import { call, can } from "../core/client.js";
import { ask } from "../core/dialog.js";
import { button, byID, el, show } from "../core/dom.js";
import { askLayout } from "./layout-form.js";
import { addPane } from "./layout.js";

/** @param {SharedWorkspace} workspace */
export function showToolbar(workspace) {
  const shown = Boolean(workspace.layout);
  const own = Boolean(workspace.own.layout);
  const name = workspace.layoutName;
  show(byID("layout-actions"), [shown, own, name, can("set_layout")], () =>
    shown
      ? [
          button("Add chart", "add quiet", () => addChart(workspace)),
          button(name ? `Layout: ${name}` : "Layouts", "layouts quiet", () => askLayout(workspace)),
          own && button("Shared view", "shared quiet", () => workspace.showShared("These are the shared charts.")),
          own && can("set_layout") && button("Share", "share quiet", () => askShare(workspace)),
        ]
      : [],
  );
  const reason = can("set_layout") ? "" : " Sharing them needs AppControl and --enable-write.";
  byID("access").textContent = shown && !workspace.shares ? `Changes to the charts stay in this browser.${reason}` : "";
}

/** @param {SharedWorkspace} workspace */
async function addChart(workspace) {
  await workspace.edit(addPane);
  document.querySelector(".pane.active")?.scrollIntoView({ block: "nearest" });
}

/** Makes the person's own charts the shared ones. @param {SharedWorkspace} workspace */
function askShare(workspace) {
  ask("Share these charts?", [el("p", {}, "They replace the shared charts, which agents and other browsers see.")], {
    label: "Share",
    async run() {
      const { layout } = workspace.own;
      if (!layout) return;
      await workspace.write(async () => {
        await call("set_layout", { layout });
        workspace.keep({ layout: undefined, name: undefined });
      });
    },
  });
}
