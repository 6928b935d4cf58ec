// Where layouts are saved: on the gateway, or in this browser.
/** @import { SharedWorkspace } from "./workspace.js" */
import { call } from "../core/client.js";
import { toast } from "../core/dialog.js";

/**
 * @typedef {object} LayoutStore
 * @property {string} heading
 * @property {string} [builtIn] A layout that is always there. Deleting it only undoes what was saved over it.
 * @property {() => string[]} names
 * @property {(name: string) => unknown} save
 * @property {(name: string) => unknown} load
 * @property {(name: string) => unknown} remove
 */

/** @param {SharedWorkspace} workspace @returns {LayoutStore} */
export const gatewayStore = (workspace) => ({
  heading: "Shared layouts",
  builtIn: "Default",
  names: () => workspace.state?.savedLayouts ?? [],
  // A person who has only moved charts would not expect to lose the layout's commands.
  save: (name) => workspace.write(() => call("save_layout", { name, keepCommands: true })),
  async load(name) {
    const { skipped } = await workspace.write(() => call("load_layout", { name }));
    workspace.showShared(`Loaded “${name}”.`);
    workspace.dispatchEvent(new Event("repaint"));
    if (skipped) toast(`Not run, as the feed is no longer set up: ${skipped.join("; ")}`, true);
  },
  remove: (name) => workspace.write(() => call("save_layout", { name, delete: true })),
});

/** @param {SharedWorkspace} workspace @returns {LayoutStore} */
export function browserStore(workspace) {
  /** @param {string} name */
  const others = (name) => workspace.own.saved.filter((saved) => !sameName(saved.name, name));
  return {
    heading: "Saved in this browser",
    names: () => workspace.own.saved.map(({ name }) => name),
    save(name) {
      const { layout } = workspace;
      if (!layout) return;
      workspace.keep({ saved: [...others(name), { name, layout }] });
      workspace.showOwn(layout, name);
    },
    load(name) {
      const layout = workspace.own.saved.find((saved) => saved.name === name)?.layout;
      if (layout) workspace.showOwn(layout, name);
    },
    remove: (name) =>
      workspace.keep({ saved: others(name), name: workspace.own.name === name ? undefined : workspace.own.name }),
  };
}

/** @param {string} a @param {string} b */
export const sameName = (a, b) => a.toLowerCase() === b.toLowerCase();
