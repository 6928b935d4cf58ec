// The form that edits a drawing.
/** @import { Drawing } from "../chart/types.js" */
import { drawingNames } from "../chart/drawings.js";
import { ask } from "../core/dialog.js";
import { el, field } from "../core/dom.js";

const maxTextLength = 200;

/** Resolves when the form closes. @param {Drawing} drawing @param {(edited: Drawing) => Promise<unknown>} save */
export function askDrawing(drawing, save) {
  const required = drawing.kind === "text";
  const text = el("input", { name: "text", value: drawing.text ?? "", maxLength: maxTextLength, autocomplete: "off" });
  if (required) Object.assign(text, { required, pattern: ".*\\S.*" });
  const [price, price2] = /** @type {const} */ (["price", "price2"]).map((name) =>
    el("input", { name, type: "number", step: "any", required: true, value: String(drawing[name] ?? "") }),
  );
  const color = el("input", { name: "color", type: "color", value: drawing.color });
  const twoPrices = drawing.price2 !== undefined;
  const fields = el(
    "div",
    { className: "fields" },
    field(twoPrices ? "Start price" : "Price", price),
    twoPrices && field("End price", price2),
    field("Colour", color),
  );
  const run = () =>
    save({
      ...drawing,
      text: text.value.trim() || undefined,
      color: color.value,
      price: price.valueAsNumber,
      price2: twoPrices ? price2.valueAsNumber : undefined,
    });
  const dialog = ask(drawingNames[drawing.kind], [field(required ? "Text" : "Label", text), fields], {
    label: "Save",
    run,
  });
  return new Promise((resolve) => dialog.addEventListener("close", resolve));
}
