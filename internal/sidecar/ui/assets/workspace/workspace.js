// Follows the gateway's workspace, and changes it. A caller who may not gets a view of their own.
/** @import { Drawing } from "../chart/types.js" */
/** @import { Layout, OwnWorkspace, Workspace } from "./types.js" */
import { ToolError, call, can, codeOf, session, whenOverdue } from "../core/client.js";
import { toast, toastFailure } from "../core/dialog.js";
import { sameSymbol } from "../core/format.js";
import { poll } from "../core/poll.js";
import { onOwnChange, readOwn, writeOwn } from "./own.js";

/** The name under which a person's own charts are saved when the shared ones take their place. */
const displacedName = "My last charts";

/** Dispatches `change` when there is something new to show, and `repaint` when bars should be read again. */
export class SharedWorkspace extends EventTarget {
  /** @type {Workspace | undefined} */
  state;
  own = readOwn();
  /** @type {unknown} Why the last read failed. */
  failure;
  /** Reads and writes take turns, so that a late reply never undoes a newer one. @type {Promise<unknown>} */
  #turn = Promise.resolve();

  constructor() {
    super();
    const reading = poll(
      () => this.#inTurn(() => this.#follow()),
      () => 800,
    );
    session.addEventListener("tools", () => {
      if (!can("get_workspace")) this.state = undefined;
      this.#announce(undefined);
      reading.now();
    });
    onOwnChange(() => {
      this.own = readOwn();
      this.#announce(this.failure);
    });
  }

  get layout() {
    return this.state && (this.own.layout ?? this.state.layout);
  }

  /** Whether a change to the layout goes to the gateway, rather than to this browser. */
  get shares() {
    return can("set_layout") && !this.own.layout;
  }

  /** The symbol of a link colour, if it has one. @param {string} colour */
  linkedSymbol(colour) {
    return this.layout?.panes.find(({ link }) => link === colour)?.symbol ?? this.state?.links[colour];
  }

  /** @param {string} symbol @returns {Drawing[]} */
  drawingsOf(symbol) {
    const { drawings, hidden } = this.own;
    const shared = (this.state?.drawings ?? []).filter(
      (drawing) => !hidden.includes(JSON.stringify(drawing)) && !drawings.some((own) => sameDrawing(own, drawing)),
    );
    return [...shared, ...drawings].filter((drawing) => sameSymbol(drawing.symbol, symbol));
  }

  /**
   * Adds a drawing, or replaces the one with its id. Resolves to the id, or to nothing once a failure has been shown.
   * @param {Omit<Drawing, "id"> & {id?: string}} shape
   */
  async addDrawing(shape) {
    const drawing = { ...shape, id: shape.id || newID() };
    const { symbol, ...added } = drawing;
    const others = () => this.own.drawings.filter((other) => !sameDrawing(other, drawing));
    try {
      const shared = can("draw_on_chart");
      if (shared) await this.write(() => call("draw_on_chart", { symbol, add: [added] }));
      this.keep({ drawings: shared ? others() : [...others(), drawing] });
      return drawing.id;
    } catch (error) {
      toastFailure(error);
    }
  }

  /**
   * Removes a drawing. A shared one that the caller may not remove is hidden in this browser, until it next changes.
   * @param {string} id @param {string} [symbol] Two symbols' drawings can have the same id.
   */
  async removeDrawing(id, symbol) {
    symbol ??= [...this.own.drawings, ...(this.state?.drawings ?? [])].find((drawing) => drawing.id === id)?.symbol;
    if (!symbol) return;
    const target = { id, symbol };
    const shared = this.state?.drawings.find((drawing) => sameDrawing(drawing, target));
    try {
      if (shared && can("draw_on_chart"))
        await this.write(() => call("draw_on_chart", { symbol: target.symbol, remove: [id] }));
      else if (shared) this.keep({ hidden: [...this.own.hidden, JSON.stringify(shared)] });
      this.keep({ drawings: this.own.drawings.filter((drawing) => !sameDrawing(drawing, target)) });
    } catch (error) {
      toastFailure(error);
    }
  }

  /** As `apply`, but shows a failure and never rejects. @param {(layout: Layout) => void} change */
  edit(change) {
    return this.apply(change).catch(toastFailure);
  }

  /** Applies a change to the newest layout, and sends it once. @param {(layout: Layout) => void} change */
  async apply(change) {
    const edited = () => {
      if (!this.layout) return;
      const layout = structuredClone(this.layout);
      change(layout);
      complete(layout);
      return JSON.stringify(layout) === JSON.stringify(this.layout) ? undefined : layout;
    };
    try {
      if (!this.shares) {
        const layout = edited();
        if (layout) this.keep({ layout, basis: arrangement(this.state?.layout) });
        return;
      }
      await this.#inTurn(async () => {
        await this.#read();
        const layout = edited();
        if (layout && this.state)
          await this.#adopt(await call("set_layout", { layout, revision: this.state.revision }));
      });
    } catch (error) {
      if (codeOf(error) !== "conflict") throw error;
      throw new ToolError("conflict", "Someone else changed the charts at that moment, so your change was not made.");
    } finally {
      this.#announce(this.failure);
    }
  }

  /** Sends a write in its turn, and shows what it did. @template Result @param {() => Promise<Result>} send */
  write(send) {
    return this.#inTurn(async () => {
      const result = await send();
      await this.#follow(false);
      return result;
    });
  }

  /** Stores a change in this browser. @param {Partial<OwnWorkspace>} change */
  keep(change) {
    const before = this.own;
    this.own = { ...before, ...change };
    if (JSON.stringify(before) === JSON.stringify(this.own)) return;
    this.#announce(this.failure);
    writeOwn(this.own);
  }

  /** Shows the shared layout, and keeps the person's own among their saved ones. @param {string} notice */
  showShared(notice) {
    const { layout, saved } = this.own;
    if (!layout) return;
    this.keep({
      layout: undefined,
      name: undefined,
      saved: [...saved.filter(({ name }) => name !== displacedName), { name: displacedName, layout }],
    });
    toast(`${notice} Yours are under Layouts, as “${displacedName}”.`, false, {
      label: "Show mine",
      run: () => this.showOwn(layout),
    });
  }

  /** @param {Layout} layout @param {string} [name] */
  showOwn(layout, name) {
    this.keep({ layout, name, basis: arrangement(this.state?.layout) });
  }

  /** @template Result @param {() => Promise<Result>} task */
  #inTurn(task) {
    const result = this.#turn.then(task);
    this.#turn = result.catch(() => {});
    return result;
  }

  /** @param {unknown} failure */
  #announce(failure) {
    this.failure = failure;
    this.dispatchEvent(new Event("change"));
  }

  async #follow(repaint = true) {
    if (!can("get_workspace")) return;
    try {
      await whenOverdue(this.#read(repaint), (failure) => this.#announce(failure));
      if (this.failure) this.#announce(undefined);
    } catch (error) {
      this.#announce(error);
    }
  }

  async #read(repaint = true) {
    // After an outage, the same revision may be another gateway's.
    const state = await call("get_workspace", { since: this.failure ? undefined : this.state?.revision });
    if (state.unchanged) return;
    const before = this.state;
    await this.#adopt(state);
    if (this.own.layout && this.own.basis !== arrangement(state.layout)) this.showShared("The shared charts changed.");
    // update_charts changes nothing but the revision. Other changes leave the bars as they are.
    const contents = (/** @type {Workspace} */ { layout, drawings, savedLayouts }) =>
      JSON.stringify([layout, drawings, savedLayouts]);
    const barsMayDiffer =
      before &&
      (state.revision !== before.revision + 1 ||
        contents(state) === contents(before) ||
        JSON.stringify(state.sourcePriorities) !== JSON.stringify(before.sourcePriorities));
    if (repaint && barsMayDiffer) this.dispatchEvent(new Event("repaint"));
    this.#announce(this.failure);
  }

  /** @param {Workspace} state */
  async #adopt(state) {
    if (state.truncated) {
      const panes = [...state.layout.panes, ...(this.own.layout?.panes ?? [])];
      const symbols = new Set(panes.map(({ symbol }) => symbol.toUpperCase()));
      const parts = await Promise.all([...symbols].map((symbol) => call("get_workspace", { symbol })));
      state.drawings = parts.flatMap(({ drawings }) => drawings);
    }
    if (can("get_workspace")) this.state = state;
  }
}

/** An id for a pane or a drawing. */
export const newID = () => crypto.getRandomValues(new Uint32Array(1))[0].toString(36);

/** @param {{id: string, symbol: string}} a @param {{id: string, symbol: string}} b */
const sameDrawing = (a, b) => a.id === b.id && sameSymbol(a.symbol, b.symbol);

/** A layout as text, leaving out which pane is active. @param {Layout | undefined} layout */
const arrangement = (layout) => JSON.stringify([layout?.columns, layout?.panes]);

/** Gives every pane an id, and the layout an active pane. @param {Layout} layout */
function complete(layout) {
  for (const pane of layout.panes) pane.id ??= newID();
  if (!layout.panes.some(({ id }) => id === layout.activePane)) layout.activePane = layout.panes[0]?.id;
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
