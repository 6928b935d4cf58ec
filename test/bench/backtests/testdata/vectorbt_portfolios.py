"""Runs vectorbt on the portfolios of this package's tests. Bars are weekdays from 2005-01-03.

    python vectorbt_portfolios.py record > vectorbt_portfolios.json
    python vectorbt_portfolios.py PRICES SYMBOLS

record makes up a few symbols' bars, and prints them with the results. PRICES is a file of little-endian float64s, each
symbol's opens and then its closes. For those it prints the results, with the least CPU time of three runs in
nanoseconds. That covers the signals and the final equity, but not imports or compilation.
"""

import json
import sys
import time

import numpy as np
import pandas as pd
import vectorbt as vbt


def frame(prices: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(prices, pd.bdate_range("2005-01-03", periods=len(prices)))


def rotation(opens: pd.DataFrame, closes: pd.DataFrame, top: int = 20) -> vbt.Portfolio:
    """At each month's first open, hold the best 126-bar returns as of the close before, in equal parts."""
    month = closes.index.to_period("M").to_series(index=closes.index)
    score = (closes / closes.shift(126)).shift(1)[month != month.shift(1)].dropna(how="all")
    weights = ((score.rank(axis=1, ascending=False) <= top) / top).reindex(closes.index)
    return vbt.Portfolio.from_orders(closes, weights, size_type="targetpercent", price=opens, val_price=opens,
                                     cash_sharing=True, call_seq="auto", init_cash=1e7)


def trending(closes: pd.DataFrame) -> pd.DataFrame:
    return (closes.rolling(10).mean() > closes.rolling(50).mean()).shift(1, fill_value=False)


def signals(opens: pd.DataFrame, closes: pd.DataFrame) -> vbt.Portfolio:
    """Hold 10 units of each symbol while its 10-bar mean is above its 50-bar one."""
    above = trending(closes)
    return vbt.Portfolio.from_signals(closes, above, ~above, size=10, price=opens, cash_sharing=True, init_cash=1e7)


def scarce_cash(opens: pd.DataFrame, closes: pd.DataFrame) -> vbt.Portfolio:
    """The same signals with costs, and cash for only about three positions. Sales come first."""
    above = trending(closes)
    return vbt.Portfolio.from_signals(closes, above, ~above, size=100, size_granularity=1, price=opens,
                                      fees=0.001, fixed_fees=1, slippage=0.0005, cash_sharing=True, init_cash=3e4,
                                      call_seq=np.argsort(above.to_numpy(), axis=1, kind="stable"))


def closed_trades(portfolio: vbt.Portfolio) -> int:
    return int(portfolio.positions.closed.count())


def record() -> dict[str, object]:
    random = np.random.default_rng(1)
    walks = 100 * np.exp(np.cumsum(random.normal(0, 0.015, (400, 8)), axis=0))
    closes = frame(walks).round(2)
    opens = (closes.shift(1).fillna(100) * np.exp(random.normal(0, 0.003, closes.shape))).round(2)
    portfolios = {"rotation": rotation(opens, closes, top=3), "signals": signals(opens, closes),
                  "scarceCash": scarce_cash(opens, closes)}
    return {
        "version": vbt.__version__, "opens": opens.T.values.tolist(), "closes": closes.T.values.tolist(),
        "results": {name: {"trades": closed_trades(portfolio), "equity": portfolio.value().round(4).tolist()}
                    for name, portfolio in portfolios.items()},
    }


def time_all(path: str, symbols: int) -> dict[str, object]:
    prices = np.fromfile(path, "<f8").reshape(symbols, 2, -1)
    opens, closes = (frame(np.ascontiguousarray(prices[:, column].T)) for column in range(2))
    results: dict[str, object] = {}
    for work in rotation, signals:
        times = []
        for _ in range(4):  # the first compiles
            start = time.process_time_ns()
            portfolio = work(opens, closes)
            equity = portfolio.final_value()
            times.append(time.process_time_ns() - start)
        results[work.__name__] = {"cpu": min(times[1:]), "equity": equity, "trades": closed_trades(portfolio)}
    return results


print(json.dumps(record() if sys.argv[1] == "record" else time_all(sys.argv[1], int(sys.argv[2])),
                 separators=(",", ":")))
