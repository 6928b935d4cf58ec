// Switches between the charts and the other views, by the address's fragment.
/** @import { Tools } from "../core/types.js" */
import { showBacktests } from "../backtest/view.js";
import { can, session } from "../core/client.js";
import { byID, el, empty, fill } from "../core/dom.js";
import { showAlerts } from "./alerts.js";
import { showPerformance } from "./performance.js";
import { showPortfolios } from "./portfolios.js";
import { showStrategies } from "./strategies.js";

/**
 * `show` fills the container, and stops its reads when the signal aborts. `item` is what follows a slash in the
 * fragment. A view redraws its own write controls when the session's tools change.
 * @typedef {object} View
 * @property {string} name @property {keyof Tools} needs @property {string} scope
 * @property {(container: HTMLElement, signal: AbortSignal, item: string) => void} show
 */

/** @type {View[]} */
const views = [
  { name: "Strategies", needs: "get_strategies", scope: "AccountsRead", show: showStrategies },
  { name: "Backtests", needs: "get_history", scope: "MarketData", show: showBacktests },
  { name: "Alerts", needs: "get_alerts", scope: "PortfoliosRead", show: showAlerts },
  { name: "Performance", needs: "get_performance", scope: "AccountsRead", show: showPerformance },
  { name: "Portfolios", needs: "analyze_portfolio", scope: "MarketData", show: showPortfolios },
];

/** @param {string} name */
const fragment = (name) => `#${name.toLowerCase()}`;

let leaving = new AbortController();
let drawn = "";

function draw() {
  const [address, item = ""] = location.hash.split("/");
  const view = views.find(({ name }) => fragment(name) === address);
  const permitted = view !== undefined && can(view.needs);
  // Drawing the same view again would empty its forms.
  const state = JSON.stringify([view?.name, item, permitted]);
  if (state === drawn) return;
  drawn = state;

  for (const link of byID("views").querySelectorAll("a")) {
    link.ariaCurrent = link.text === (view?.name ?? "Charts") ? "page" : null;
  }
  leaving.abort();
  leaving = new AbortController();
  const container = byID("view");
  fill(container);
  scrollTo(0, 0);
  container.hidden = !view;
  container.ariaLabel = view?.name ?? null;
  byID("main").hidden = Boolean(view);
  if (permitted) view.show(container, leaving.signal, item);
  else if (view) fill(container, empty(`This view needs a key with ${view.scope}`, "Choose Key to enter one."));
}

export function startViews() {
  const names = ["Charts", ...views.map(({ name }) => name)];
  fill(byID("views"), ...names.map((name) => el("a", { href: fragment(name) }, name)));
  window.addEventListener("hashchange", draw);
  session.addEventListener("tools", draw);
  draw();
}
