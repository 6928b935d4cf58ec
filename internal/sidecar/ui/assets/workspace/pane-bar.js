// The controls above a chart. They are built once, so that no edit takes the focus away.
/** @import { Pane } from "./types.js" */
import { el, fill, menu, show } from "../core/dom.js";

const timeframes = ["1m", "5m", "15m", "30m", "1h", "4h", "1D", "1W", "1M"];
const linkColours = ["Blue", "Green", "Red", "Cyan", "Magenta", "Yellow", "Orange", "Purple", "Chocolate"];
const doubleClickMs = 500;

/** Closing a chart moves the next one's button under the pointer, so all the panes share this. */
let lastCloseClick = -Infinity;

/**
 * @typedef {object} PaneActions
 * @property {(symbol: string) => Promise<unknown>} setSymbol
 * @property {(timeframe: string) => Promise<unknown>} setTimeframe
 * @property {(link: string) => Promise<unknown>} setLink
 * @property {() => void} askStudies
 * @property {(opener: HTMLElement) => void} chooseTool
 * @property {() => void} close
 */

/** @param {string} value @returns {[string, string]} */
const same = (value) => [value, value];

/** @param {string} sign @param {string} className @param {string} title */
const iconButton = (sign, className, title) =>
  el("button", { type: "button", className: `${className} quiet`, title, ariaLabel: title }, sign);

export class PaneBar {
  element = el("div", { className: "bar" });
  price = el("div", { className: "price" });
  closer = iconButton("×", "close", "Close this chart");
  #symbol = el("input", {
    className: "symbol quiet",
    ariaLabel: "Symbol",
    autocomplete: "off",
    spellcheck: false,
    maxLength: 128,
  });
  #link;
  #timeframe;
  #pane;
  /** While edits are on their way, the controls show what was chosen. After that, they show what holds. */
  #edits = 0;
  #typing = false;

  /** @param {Pane} pane @param {PaneActions} actions */
  constructor(pane, actions) {
    this.#pane = pane;
    this.#link = menu("Link colour", [["", "No link"], ...linkColours.map(same)], "", (link) =>
      this.#send(actions.setLink(link)),
    );
    this.#timeframe = menu("Timeframe", [], "", (timeframe) => this.#send(actions.setTimeframe(timeframe)));
    this.#link.className = "link quiet";
    this.#timeframe.className = "timeframe quiet";
    this.#listenForSymbol(actions);
    const studies = iconButton("ƒx", "studies", "Indicators");
    studies.onclick = () => actions.askStudies();
    const draw = Object.assign(iconButton("", "draw", "Draw"), { ariaHasPopup: "menu" });
    draw.onclick = () => actions.chooseTool(draw);
    this.closer.onclick = ({ detail, timeStamp }) => {
      const isRepeat = detail > 1 || (detail === 1 && timeStamp - lastCloseClick < doubleClickMs);
      lastCloseClick = timeStamp;
      if (!isRepeat) actions.close();
    };
    const controls = el("div", { className: "controls" }, this.#link, this.#timeframe, studies, draw);
    fill(this.element, this.#symbol, controls, this.price, this.closer);
  }

  /** @param {Pane} pane @param {boolean} closable */
  update(pane, closable) {
    this.#pane = pane;
    this.closer.hidden = !closable;
    this.#show();
  }

  #show() {
    if (this.#edits > 0) return;
    const { symbol, timeframe, link = "" } = this.#pane;
    const choices = [...new Set([...timeframes, timeframe])];
    show(this.#timeframe, choices, () => choices.map((choice) => new Option(choice)));
    if (this.#timeframe.value !== timeframe) this.#timeframe.value = timeframe;
    if (this.#link.value !== link) this.#link.value = link;
    if (!this.#typing && this.#symbol.value !== symbol) this.#symbol.value = symbol;
  }

  /** @param {Promise<unknown>} edit */
  async #send(edit) {
    this.#edits++;
    await edit;
    this.#edits--;
    this.#show();
  }

  /** @param {PaneActions} actions */
  #listenForSymbol({ setSymbol }) {
    const input = this.#symbol;
    /** @param {string} text */
    const finish = (text) => {
      this.#typing = false;
      input.value = text || this.#pane.symbol;
      if (document.activeElement === input) input.select();
    };
    input.setAttribute("list", "symbols");
    input.onfocus = () => input.select();
    input.oninput = () => (this.#typing = true);
    input.onblur = () => (this.#typing = false);
    input.onkeydown = ({ key }) => void (key === "Escape" && finish(""));
    input.onchange = () => {
      finish(input.value.trim().toUpperCase());
      this.#send(setSymbol(input.value));
    };
  }
}
