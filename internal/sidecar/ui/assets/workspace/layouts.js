// The form that arranges, saves and loads layouts.
/** @import { SharedWorkspace } from "./workspace.js" */
import { call } from "../core/client.js";
import { ask, toast, toastFailure } from "../core/dialog.js";
import { button, el, field, menu } from "../core/dom.js";

/** A person who has only moved charts would not expect to lose the layout's commands. @param {string} name */
async function saveKeepingCommands(name) {
  await call("save_layout", { name, keepCommands: true });
  toast(`Saved the layout “${name}”.`);
}

/** @param {string} name */
async function load(name) {
  const { skipped } = await call("load_layout", { name });
  if (skipped) toast(`Not run, as the feed is no longer set up: ${skipped.join("; ")}`, true);
}

/** @param {SharedWorkspace} workspace */
export function askLayout(workspace) {
  if (!workspace.state) return;
  const { savedLayouts, layoutName = "", layout } = workspace.state;
  const name = el("input", { name: "name", value: layoutName, required: true, maxLength: 60, autocomplete: "off" });
  const dialog = ask(
    "Layouts",
    [
      field("Save the charts on screen as", name),
      el("p", { className: "muted" }, "Or load one in their place"),
      el(
        "div",
        { className: "chips" },
        ...savedLayouts.map((saved) =>
          button(saved, "load", () => {
            dialog.close();
            load(saved).catch(toastFailure);
          }),
        ),
      ),
      field(
        "Columns",
        menu(
          "Columns",
          ["1", "2", "3", "4"].map((count) => [count, count]),
          String(layout.columns),
          (count) => workspace.edit((edited) => (edited.columns = Number(count))),
        ),
      ),
    ],
    { label: "Save", run: () => saveKeepingCommands(name.value.trim()) },
  );
}

/** Adds an unlinked copy of the active pane. @param {SharedWorkspace} workspace */
export function addPane(workspace) {
  workspace.edit((layout) => {
    const { symbol, timeframe } = layout.panes.find(({ id }) => id === layout.activePane) ?? layout.panes[0];
    if (layout.panes.length === 1) layout.columns = 2;
    layout.panes.push({ symbol, timeframe });
  });
}
