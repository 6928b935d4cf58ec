// Keeps drawings in the gateway's workspace, or in this browser for a caller who may not share them.
/** @import { Drawing, DrawingStore } from "../chart/types.js" */
/** @import { SharedWorkspace } from "./workspace.js" */
import { drawingNames } from "../chart/drawings.js";
import { call, can } from "../core/client.js";
import { toast, toastFailure } from "../core/dialog.js";
import { sameSymbol } from "../core/format.js";
import { askDrawing } from "./drawing-form.js";

/** Two symbols' drawings can have the same id. @param {Drawing} a @param {Drawing} b */
const sameDrawing = (a, b) => a.id === b.id && sameSymbol(a.symbol, b.symbol);

/** @param {SharedWorkspace} workspace @param {Drawing} drawing */
const ownExcept = ({ own }, drawing) => own.drawings.filter((other) => !sameDrawing(other, drawing));

/** @param {SharedWorkspace} workspace @param {string} symbol */
export function drawingsOf({ own, state }, symbol) {
  const onSymbol = (/** @type {Drawing} */ drawing) => sameSymbol(drawing.symbol, symbol);
  const kept = own.drawings.filter(onSymbol);
  const shared = (state?.drawings ?? [])
    .filter(onSymbol)
    .filter((drawing) => !own.hidden.includes(JSON.stringify(drawing)))
    .filter((drawing) => !kept.some((other) => sameDrawing(other, drawing)));
  return [...shared, ...kept];
}

/** Adds a drawing, or replaces the one with its id. @param {SharedWorkspace} workspace @param {Drawing} drawing */
async function save(workspace, drawing) {
  const { symbol, ...added } = drawing;
  const shares = can("draw_on_chart");
  if (shares) await workspace.write(() => call("draw_on_chart", { symbol, add: [added] }));
  workspace.keep({ drawings: [...ownExcept(workspace, drawing), ...(shares ? [] : [drawing])] });
}

/**
 * A shared drawing that the caller may not remove is hidden in this browser, until it next changes.
 * @param {SharedWorkspace} workspace @param {Drawing} drawing
 */
async function remove(workspace, drawing) {
  const shared = workspace.state?.drawings.find((other) => sameDrawing(other, drawing));
  if (shared && can("draw_on_chart")) {
    await workspace.write(() => call("draw_on_chart", { symbol: drawing.symbol, remove: [drawing.id] }));
  } else if (shared) {
    workspace.keep({ hidden: [...workspace.own.hidden, JSON.stringify(shared)] });
  }
  workspace.keep({ drawings: ownExcept(workspace, drawing) });
  const undo = { label: "Undo", run: () => save(workspace, drawing) };
  toast(`Deleted the ${drawingNames[drawing.kind].toLowerCase()}.`, false, undo);
}

/** @param {SharedWorkspace} workspace @returns {DrawingStore} */
export const drawingStore = (workspace) => ({
  save: (drawing) => save(workspace, drawing).catch(toastFailure),
  edit: (drawing) => askDrawing(drawing, (edited) => save(workspace, edited)),
  remove: (drawing) => remove(workspace, drawing).catch(toastFailure),
});
