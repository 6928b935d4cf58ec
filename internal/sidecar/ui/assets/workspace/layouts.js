// The controls that add charts, and arrange, save, load and delete layouts.
/** @import { SharedWorkspace } from "./workspace.js" */
import { call, can } from "../core/client.js";
import { ask, toast, toastFailure } from "../core/dialog.js";
import { button, el, field, menu, show, span } from "../core/dom.js";
import { newID } from "./workspace.js";

/** The gateway's limit. */
const maxPanes = 12;

/** The gateway's own layout. Deleting it only undoes what was saved over it. */
const defaultName = "Default";

/**
 * Where layouts are saved.
 * @typedef {object} LayoutStore
 * @property {string} heading
 * @property {() => string[]} names
 * @property {(name: string) => unknown} save
 * @property {(name: string) => unknown} load
 * @property {(name: string) => unknown} remove
 */

/** @param {SharedWorkspace} workspace @returns {LayoutStore} */
const gatewayStore = (workspace) => ({
  heading: "Shared layouts",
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
function browserStore(workspace) {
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
const sameName = (a, b) => a.toLowerCase() === b.toLowerCase();

/** The name of the layout on screen, if it has one. @param {SharedWorkspace} workspace */
export const layoutName = ({ own, state }) => (own.layout ? own.name : state?.layoutName);

/** @param {LayoutStore} store @param {string} name */
function askDelete(store, name) {
  const resets = name === defaultName && store.heading === "Shared layouts";
  ask(
    `${resets ? "Reset" : "Delete"} the layout “${name}”?`,
    [el("p", {}, resets && "It becomes the built-in layout again. ", "The charts on screen stay as they are.")],
    { label: resets ? "Reset" : "Delete", className: "danger", run: () => store.remove(name) },
  );
}

/** @param {SharedWorkspace} workspace */
export function askLayout(workspace) {
  if (!workspace.layout) return;
  const [gateway, browser] = [gatewayStore(workspace), browserStore(workspace)];
  const name = el("input", {
    name: "name",
    value: layoutName(workspace) ?? "",
    required: true,
    pattern: ".*\\S.*",
    maxLength: 60,
    autocomplete: "off",
  });
  const lists = el("div", { className: "saved-layouts" });

  /** @param {LayoutStore} store @param {string} saved */
  const row = (store, saved) =>
    el(
      "li",
      {},
      button(saved, "load quiet", () => {
        dialog.close();
        Promise.resolve(store.load(saved)).catch(toastFailure);
      }),
      Object.assign(
        button("×", "delete quiet", () => askDelete(store, saved)),
        { title: "Delete", ariaLabel: `Delete ${saved}` },
      ),
    );

  function draw() {
    const stores = (can("load_layout") ? [gateway, browser] : [browser]).filter((store) => store.names().length);
    show(
      lists,
      stores.map((store) => [store.heading, store.names()]),
      () =>
        stores.flatMap((store) => [
          span("muted", store.heading),
          el("ul", {}, ...store.names().map((saved) => row(store, saved))),
        ]),
    );
  }

  async function save() {
    const store = workspace.shares ? gateway : browser;
    const chosen = name.value.trim();
    const run = async () => {
      await store.save(chosen);
      dialog.close();
      toast(`Saved the layout “${chosen}”${store === browser ? " in this browser" : ""}.`);
    };
    const existing = store.names().find((saved) => sameName(saved, chosen));
    if (!existing) return run();
    ask(
      `Replace the layout “${existing}”?`,
      [el("p", {}, "The charts on screen take the place of those saved in it.")],
      {
        label: "Replace",
        className: "danger",
        run,
      },
    );
  }

  const columns = menu(
    "Columns",
    ["1", "2", "3", "4"].map((count) => [count, count]),
    String(workspace.layout.columns),
    (count) => workspace.edit((layout) => (layout.columns = Number(count))),
  );
  draw();
  const dialog = ask("Layouts", [field("Columns", columns), lists, field("Save the charts on screen as", name)], {
    label: "Save",
    run: save,
    staysOpen: true,
  });
  workspace.addEventListener("change", draw);
  dialog.addEventListener("close", () => workspace.removeEventListener("change", draw));
}

/** Makes the person's own charts the shared ones. @param {SharedWorkspace} workspace */
export function askShare(workspace) {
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

/** Adds an unlinked copy of the active pane, and makes it the active one. @param {SharedWorkspace} workspace */
export async function addPane(workspace) {
  const id = newID();
  await workspace.edit((layout) => {
    if (layout.panes.length >= maxPanes) throw new Error(`A layout holds ${maxPanes} charts at most. Close one first`);
    const { symbol, timeframe } = layout.panes.find(({ id }) => id === layout.activePane) ?? layout.panes[0];
    if (layout.panes.length === 1) layout.columns = 2;
    layout.panes.push({ id, symbol, timeframe });
    layout.activePane = id;
  });
  if (workspace.layout?.activePane === id) document.querySelector(".pane.active")?.scrollIntoView({ block: "nearest" });
}
