// The form that arranges, saves, loads and deletes layouts.
/** @import { LayoutStore } from "./layout-stores.js" */
/** @import { SharedWorkspace } from "./workspace.js" */
import { can } from "../core/client.js";
import { ask, toast, toastFailure } from "../core/dialog.js";
import { button, el, field, menu, show, span } from "../core/dom.js";
import { browserStore, gatewayStore, sameName } from "./layout-stores.js";

/** @param {LayoutStore} store @param {string} name */
function askDelete(store, name) {
  const resets = name === store.builtIn;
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
    value: workspace.layoutName ?? "",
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
