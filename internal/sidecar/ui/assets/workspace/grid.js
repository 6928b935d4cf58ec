// Keeps the panes on screen in step with the layout.
/** @import { Book } from "../account/types.js" */
/** @import { SharedWorkspace } from "./workspace.js" */
import { can } from "../core/client.js";
import { byID, empty, fill } from "../core/dom.js";
import { PaneView } from "./pane.js";

/** Returns the function that is given the account's book. @param {SharedWorkspace} workspace */
export function startGrid(workspace) {
  const grid = byID("panes");
  /** @type {Map<string | undefined, PaneView>} */
  const views = new Map();
  /** @type {Book | undefined} */
  let book;

  function draw() {
    if (!workspace.layout) {
      views.forEach((view) => view.remove());
      views.clear();
      grid.style.removeProperty("--columns");
      if (!can("get_workspace")) fill(grid, empty("Charts need a key with MarketData", "Choose Key to enter one."));
      else
        fill(grid, Boolean(workspace.failure) && empty("No charts yet", "They appear when the workspace can be read."));
      return;
    }
    const { panes, columns } = workspace.layout;
    if (views.size === 0) grid.replaceChildren();
    const across = Math.min(columns, panes.length);
    grid.style.setProperty("--columns", String(across));
    grid.style.setProperty("--last-span", String(1 + ((across - (panes.length % across)) % across)));
    for (const [id, view] of views) {
      if (panes.some((pane) => pane.id === id)) continue;
      view.remove();
      views.delete(id);
    }
    for (const [place, pane] of panes.entries()) {
      const view = views.get(pane.id) ?? new PaneView(workspace, pane);
      views.set(pane.id, view);
      if (grid.children[place] !== view.element) grid.insertBefore(view.element, grid.children[place] ?? null);
      view.update(pane, book);
    }
  }

  workspace.addEventListener("change", draw);
  workspace.addEventListener("repaint", () => views.forEach((view) => view.repaint()));
  draw();
  return (/** @type {Book | undefined} */ latest) => {
    book = latest;
    draw();
  };
}
