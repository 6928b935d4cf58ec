// Follows the gateway's workspace, and changes it. A caller who may not gets a view of their own.
/** @import { Layout, OwnWorkspace, Workspace } from "./types.js" */
import { ToolError, call, can, codeOf, session, whenOverdue } from "../core/client.js";
import { toast, toastFailure } from "../core/dialog.js";
import { poll } from "../core/poll.js";
import { arrangement, complete } from "./layout.js";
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

  /** The name of the layout on screen, if it has one. */
  get layoutName() {
    return this.own.layout ? this.own.name : this.state?.layoutName;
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
