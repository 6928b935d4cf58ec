// Follows the gateway's workspace, and changes it. A caller who may not gets a view of their own.
/** @import { Drawing } from "../chart/types.js" */
/** @import { Layout, Workspace } from "./types.js" */
import { call, can, codeOf, explain } from "../core/client.js";
import { toast, toastFailure } from "../core/dialog.js";
import { sameSymbol } from "../core/format.js";
import { poll } from "../core/poll.js";

/** Dispatches `change` when there is something new to show, and `repaint` when bars should be read again. */
export class SharedWorkspace extends EventTarget {
  /** @type {Workspace | undefined} */
  state;
  /** @type {Layout | undefined} A reader's own changes, until the shared layout next changes. */
  local;
  /** @type {unknown} Why the last read failed. */
  failure;
  /** Reads and writes take turns, so that a late reply never undoes a newer one. */
  #turn = Promise.resolve();

  constructor() {
    super();
    poll(
      () =>
        this.#inTurn(async () => {
          try {
            await this.#read();
            if (this.failure) this.#announce(undefined);
          } catch (error) {
            this.#announce(error);
          }
        }),
      () => 800,
    );
  }

  get layout() {
    return this.local ?? this.state?.layout;
  }

  /** @param {string} symbol @returns {Drawing[]} */
  drawingsOf(symbol) {
    return this.state?.drawings.filter((drawing) => sameSymbol(drawing.symbol, symbol)) ?? [];
  }

  /** Applies a change to the newest layout, and sends it once. @param {(layout: Layout) => void} change */
  edit(change) {
    return this.#inTurn(async () => {
      try {
        if (can("set_layout")) await this.#read();
        if (!this.state || !this.layout) return;
        const layout = structuredClone(this.layout);
        change(layout);
        if (JSON.stringify(layout) === JSON.stringify(this.layout)) return;
        if (!can("set_layout")) this.local = layout;
        await this.#adopt(
          this.local ? this.state : await call("set_layout", { layout, revision: this.state.revision }),
        );
      } catch (error) {
        if (codeOf(error) === "conflict")
          toast("Someone else changed the charts at that moment, so your change was not made.", true);
        else if (this.local) toast(explain(error), true);
        else toastFailure(error);
      } finally {
        this.dispatchEvent(new Event("change"));
      }
    });
  }

  dropLocalView() {
    this.local = undefined;
    this.dispatchEvent(new Event("change"));
  }

  /** @param {() => Promise<void>} task It must not reject. */
  #inTurn(task) {
    return (this.#turn = this.#turn.then(task));
  }

  /** @param {unknown} failure */
  #announce(failure) {
    this.failure = failure;
    this.dispatchEvent(new Event("change"));
  }

  async #read() {
    // After an outage, the same revision may be another gateway's.
    const state = await call("get_workspace", { since: this.failure ? undefined : this.state?.revision });
    if (state.unchanged) return;
    if (JSON.stringify(state.layout) !== JSON.stringify(this.state?.layout)) this.local = undefined;
    await this.#adopt(state);
    this.dispatchEvent(new Event("repaint"));
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Workspace} state */
  async #adopt(state) {
    if (state.truncated) {
      const symbols = new Set(
        [...state.layout.panes, ...(this.local?.panes ?? [])].map(({ symbol }) => symbol.toUpperCase()),
      );
      const parts = await Promise.all([...symbols].map((symbol) => call("get_workspace", { symbol })));
      state.drawings = parts.flatMap(({ drawings }) => drawings);
    }
    this.state = state;
  }
}

/**
 * Shows a symbol on a pane, and on the others of its colour.
 * @param {Layout} layout
 * @param {string | undefined} paneID
 * @param {string} symbol
 */
export function retarget(layout, paneID, symbol) {
  const link = layout.panes.find(({ id }) => id === paneID)?.link;
  for (const pane of layout.panes) {
    if (pane.id === paneID || (link && pane.link === link)) pane.symbol = symbol;
  }
}
