// The text of a backtest's spec. The draft is kept in the browser, and can be opened from a file or saved to one.
import { explain } from "../core/client.js";
import { ask } from "../core/dialog.js";
import { banner, button, el, fill } from "../core/dom.js";
import { preference, setPreference } from "../core/preferences.js";
import { saveFile } from "../views/parts.js";
import { readSpecFile } from "./spec-file.js";

const example = `name: ema-cross
data:
  symbol: DEMO-STOCK
  timeframe: 1D
  start: 2018-01-01
  end: 2024-12-31
indicators:
  fast: {type: ema, length: 9}
  slow: {type: ema, length: 21}
long:
  entry: crossover(fast, slow)
  exit: crossunder(fast, slow)
stop: {atr: 3}
size: {riskPct: 1}
costs: {commissionPct: 0.05}

# To try other values, uncomment:
# sweep:
#   fast.length: [5, 9, 13]
#   slow.length: [21, 34, 55]
`;

export class Editor {
  #text = el("textarea", {
    className: "code",
    name: "spec",
    ariaLabel: "The spec, as YAML",
    rows: 22,
    spellcheck: false,
    autocapitalize: "off",
    value: preference("backtest") ?? example,
    oninput: () => setPreference("backtest", this.text),
  });
  #problem = el("div", { className: "spec-problem", role: "alert" });
  #file = el("input", { type: "file", accept: ".yaml,.yml", hidden: true, onchange: () => this.#open() });
  controls = [
    button("Open", "quiet", () => this.#file.click()),
    button("Save", "quiet", () => this.#save()),
    button("Example", "quiet", () => this.#replace(example, "the example")),
  ];
  elements = [this.#text, this.#problem, this.#file];

  get text() {
    return this.#text.value;
  }

  /** Shows a failure under the text, with a way to the line that it names. @param {unknown} [error] */
  showProblem(error) {
    this.#text.ariaInvalid = error ? "true" : null;
    if (!error) return fill(this.#problem);
    const message = error instanceof Error ? error.message : String(error);
    const [, line, cause = message] = /^backtest\.yaml(?:, line (\d+))?: (.*)/s.exec(message) ?? [];
    const reason = line ? cause : explain(cause.replace(/^backtest\.yaml/, "the spec"));
    const goTo = line && button("Show", "", () => this.#select(Number(line)));
    fill(this.#problem, banner("bad", line ? `Line ${line}` : "", reason, goTo));
    this.#problem.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} line Counted from 1. */
  #select(line) {
    const lines = this.text.split("\n");
    const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
    this.#text.focus();
    this.#text.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    this.#text.scrollTop = (this.#text.scrollHeight * (line - 1)) / lines.length - this.#text.clientHeight / 2;
  }

  async #open() {
    const file = this.#file.files?.[0];
    try {
      if (file) this.#replace(await readSpecFile(file), file.name);
    } catch (error) {
      this.showProblem(error);
    }
    this.#file.value = ""; // so that the same file can be chosen again
  }

  /** Asks first, if the draft has changes that no file has. @param {string} text @param {string} source */
  #replace(text, source) {
    const replace = async () => {
      this.#text.value = text;
      setPreference("backtest", this.text);
      setPreference("backtestOnFile", this.text);
      this.showProblem();
    };
    if (["", text, example, preference("backtestOnFile")].includes(this.text)) return replace();
    const warning = el("p", {}, `Your spec has changes that are not saved. Opening ${source} discards them.`);
    return ask("Replace the spec?", [warning], { label: "Replace", className: "danger", run: replace });
  }

  #save() {
    const name = /^name: *["']?([\w-]+)/m.exec(this.text)?.[1] ?? "backtest";
    saveFile(`${name}.yaml`, new Blob([this.text], { type: "application/yaml" }));
    setPreference("backtestOnFile", this.text);
  }
}
