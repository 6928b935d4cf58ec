// Switches between the charts and the other views, by the address's fragment.
/** @import { Tools } from "../core/types.js" */
import { showBacktests } from "../backtest/view.js";
import { can, session } from "../core/client.js";
import { byID, el, empty, fill } from "../core/dom.js";

/**
 * `show` fills the container, and stops its reads when the signal aborts.
 * @typedef {object} View
 * @property {string} name @property {keyof Tools} needs
 * @property {(container: HTMLElement, signal: AbortSignal) => void} show
 */

/** @type {View[]} */
const views = [{ name: "Backtests", needs: "get_history", show: showBacktests }];

let leaving = new AbortController();

function draw() {
  const fragment = (/** @type {string} */ name) => `#${name.toLowerCase()}`;
  const view = views.find(({ name }) => fragment(name) === location.hash.split("/")[0]);
  fill(
    byID("views"),
    ...["Charts", ...views.map(({ name }) => name)].map((name) =>
      el("a", { href: fragment(name), ariaCurrent: name === (view?.name ?? "Charts") ? "page" : null }, name),
    ),
  );
  leaving.abort();
  leaving = new AbortController();
  const container = byID("view");
  fill(container);
  container.hidden = !view;
  byID("main").hidden = Boolean(view);
  if (view && can(view.needs)) view.show(container, leaving.signal);
  else if (view) fill(container, empty(`${view.name} need a key with more scopes`));
}

export function startViews() {
  window.addEventListener("hashchange", draw);
  session.addEventListener("tools", draw);
  draw();
}
