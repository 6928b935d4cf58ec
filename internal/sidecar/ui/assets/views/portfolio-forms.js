// The forms that change a stored portfolio.
/** @import { Tools } from "../core/types.js" */
/** @import { Portfolio, PortfolioItem } from "./types.js" */
import { call } from "../core/client.js";
import { ask, toast } from "../core/dialog.js";
import { el, field, menu } from "../core/dom.js";
import { quantity } from "../core/format.js";
import { box, numberInput, numberOf, randomSuffix, symbolInput, symbolsOf, textInput, textOf } from "./parts.js";

/** Dispatches `change` when this page has changed a portfolio, for which the server sends no event. */
export const portfolioEdits = new EventTarget();

const maxIDLength = 40;

const changed = () => portfolioEdits.dispatchEvent(new Event("change"));

/** @param {Tools["add_symbols_to_portfolio"][0]} change */
const add = (change) => call("add_symbols_to_portfolio", change).finally(changed);

/** @param {Portfolio} portfolio */
const titleOf = ({ name, portID }) => name || portID;

/** @param {string} [value] */
const nameInput = (value = "") => textInput("name", { value, required: true, maxLength: 100, pattern: ".*\\S.*" });

/** @param {Portfolio} portfolio */
export const select = ({ portID }) => add({ portID });

export function askNew() {
  const name = nameInput();
  // The form gives the id, so that pressing Create again after a lost reply cannot make a second portfolio.
  const spareID = `list-${randomSuffix()}`;
  const portID = textInput("portID", { maxLength: maxIDLength, placeholder: spareID });
  name.oninput = () => {
    const plainWords = name.value.toLowerCase().match(/[a-z0-9]+/g);
    portID.placeholder = plainWords?.join("-").slice(0, maxIDLength) ?? spareID;
  };
  const kind = menu(
    "Kind",
    [
      ["simple", "Portfolio, with quantities and prices"],
      ["watchlist", "Watchlist, of symbols alone"],
    ],
    "simple",
    () => {},
  );
  ask("New portfolio", [field("Name", name), field("Kind", kind), field("Id, for scripts and agents", portID)], {
    label: "Create",
    async run() {
      const made = await add({
        new: true,
        portID: textOf(portID) ?? portID.placeholder,
        name: name.value,
        watchlist: kind.value === "watchlist",
      });
      location.hash = `#portfolios/${made.portID}`;
    },
  });
}

/** @param {Portfolio} portfolio */
export function askRename(portfolio) {
  const name = nameInput(titleOf(portfolio));
  ask("Rename the portfolio", [field("Name", name)], {
    label: "Rename",
    run: () => add({ portID: portfolio.portID, name: name.value }),
  });
}

/** @param {Portfolio} portfolio */
export function askDelete(portfolio) {
  const { portID } = portfolio;
  const effect = "Its rows go with it, for good, and any alert on it can no longer be checked. Nothing is traded.";
  ask(`Delete ${titleOf(portfolio)}?`, [el("p", {}, effect)], {
    label: "Delete",
    className: "danger",
    async run() {
      await call("remove_symbols_from_portfolio", { portID, deletePortfolio: true });
      location.hash = "#portfolios";
      toast(`${titleOf(portfolio)} is deleted.`);
    },
  });
}

/** @param {Portfolio} portfolio */
export function askSymbols(portfolio) {
  const symbols = symbolInput("symbols", { required: true });
  ask(`Add to ${titleOf(portfolio)}`, [field("Symbols, with commas", symbols)], {
    label: "Add",
    run: () => add({ portID: portfolio.portID, symbols: symbolsOf(symbols) }),
  });
}

/** Adds a row, or edits one. @param {Portfolio} portfolio @param {PortfolioItem} [item] */
export function askHolding(portfolio, item) {
  // A row keeps the id that it is given, so pressing Add again after a lost reply cannot add it twice.
  const itemID = item?.itemID ?? `row-${randomSuffix()}${randomSuffix()}${randomSuffix()}`;
  const sym = symbolInput("sym", { value: item?.sym ?? "", required: true });
  const qty = numberInput("qty", item?.qty);
  const paid = numberInput("paid", item?.paid);
  const comm = numberInput("comm", item?.comm);
  const bought = textInput("purchaseDate", { type: "date", value: item?.purchaseDate?.slice(0, 10) ?? "" });
  const note = textInput("note", { value: item?.note ?? "", maxLength: 1000, spellcheck: true });
  const before = new Map([sym, qty, paid, comm, bought, note].map((input) => [input, input.value]));

  // Only what was edited is sent, so the rest keeps every digit and line. 0 and "" clear a field.
  /** @param {HTMLInputElement} input */
  const text = (input) => (input.value === before.get(input) ? undefined : input.value);
  /** @param {HTMLInputElement} input */
  const number = (input) => (text(input) === undefined ? undefined : (numberOf(input) ?? 0));
  const row = () => ({
    itemID,
    sym: text(sym),
    qty: number(qty),
    paid: number(paid),
    comm: number(comm),
    purchaseDate: text(bought),
    note: text(note),
  });
  ask(
    item ? `Edit ${item.sym}` : `Add to ${titleOf(portfolio)}`,
    [
      box("field-row", field("Symbol", sym), field("Quantity", qty)),
      box("field-row", field("Price paid", paid), field("Commission", comm)),
      box("field-row", field("Bought on", bought), field("Note", note)),
      el("p", { className: "muted" }, "A short has a quantity below 0. For cash, use the symbol $CASH or $CASH:EUR."),
    ],
    { label: item ? "Save" : "Add", run: () => add({ portID: portfolio.portID, items: [row()] }) },
  );
}

/** @param {Portfolio} portfolio @param {PortfolioItem} item A watchlist's has only its symbol. */
export function askRemove(portfolio, { sym, itemID, qty }) {
  const { portID } = portfolio;
  const subject = qty ? `${quantity(qty)} ${sym}` : sym;
  ask(`Remove ${subject}?`, [el("p", {}, `It leaves ${titleOf(portfolio)}. Nothing is traded.`)], {
    label: "Remove",
    className: "danger",
    run: () =>
      call("remove_symbols_from_portfolio", itemID ? { portID, itemID: [itemID] } : { portID, symbols: [sym] }).finally(
        changed,
      ),
  });
}
