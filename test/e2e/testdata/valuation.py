"""Writes made-up bar files into a folder, and prints what analyze_portfolio should say of them."""

import itertools
import json
import sys

import numpy as np
import pandas as pd

folder = sys.argv[1]
random = np.random.default_rng(7)
days = pd.date_range("2022-01-03", "2023-12-29")
market = pd.Series(random.normal(0, 0.008, len(days)), days)
weekdays = days[days.weekday < 5]


def write(symbol, dates, price, beta, noise, dividends=(), split=None):
    """Returns the closes in today's shares, and the worth of a holding that reinvests its dividends."""
    moves = beta * market + random.normal(0, noise, len(days))
    close = (price * (1 + moves).cumprod()).round(4)[dates]
    paid, ratio = pd.Series(0.0, dates), pd.Series(1.0, dates)
    for date in dividends:
        paid[date] = round(close[date] * 0.03, 2)
        close[date:] = (close[date:] * 0.97).round(4)
    if split:
        ratio[split] = 4
    later_splits = ratio[::-1].cumprod()[::-1] / ratio
    raw = close * later_splits
    columns = dict(open=raw, high=raw, low=raw, close=raw)
    columns.update({"dividend amount": paid * later_splits, "split coefficient": ratio})
    pd.DataFrame(columns).to_csv(f"{folder}/{symbol}.csv", index_label="date")
    return close, ((close + paid) / close.shift()).fillna(1).cumprod()


def without_holidays():
    return weekdays.drop(random.choice(weekdays[5:-5], 15, replace=False))


pounds, _ = write("GBPUSD", weekdays, 1.3, 0.1, 0.004)
series = {
    "BIG": write("BIG", weekdays, 50, 1.2, 0.01, ["2023-03-15", "2023-09-15"], split="2023-06-15"),
    "LONDON": write("LONDON", without_holidays(), 400, 0.7, 0.01),
    "SHORTED": write("SHORTED", without_holidays(), 80, 0.9, 0.006),
    "BTC-USD": write("BTC-USD", days, 20000, 1.5, 0.02),
    "LISTED": write("LISTED", weekdays[weekdays >= "2023-04-03"], 30, 1, 0.02),
}
newest, _ = write("NEWEST", weekdays[-8:], 10, 1, 0.02)
_, index = write("INDEX", without_holidays(), 4000, 1, 0.001)
quantities = pd.Series({"BIG": 300, "LONDON": 2000, "SHORTED": -100, "BTC-USD": 0.25, "LISTED": 150})

prices = pd.Series({symbol: close.iloc[-1] for symbol, (close, _) in series.items()})
prices["LONDON"] *= pounds.iloc[-1] / 100
worth = pd.DataFrame({symbol: total for symbol, (_, total) in series.items()})
worth["LONDON"] *= pounds
worth = worth.dropna()
values = quantities * prices
covered = values.sum() + 5000  # with the cash, and without NEWEST, whose history is too short
weights = values / covered
returns = worth.pct_change().dropna()
daily = returns @ weights
curve = pd.concat([pd.Series(1.0, worth.index[:1]), (1 + daily).cumprod()])
per_year = len(daily) / ((worth.index[-1] - worth.index[0]).days / 365.25)
shares = weights * (returns.cov() @ weights) / (weights @ returns.cov() @ weights)
both = pd.DataFrame({"own": curve, "index": index}).dropna().pct_change().dropna()
pairs = sorted((returns[a].corr(returns[b]) for a, b in itertools.combinations(returns, 2)), reverse=True)
value = covered + 100 * newest.iloc[-1]

figures = {
    "value": round(value, 2),
    "risk.returns": len(daily),
    "risk.returnPct": 100 * (curve.iloc[-1] - 1),
    "risk.volatilityPct": 100 * daily.std() * np.sqrt(per_year),
    "risk.maxDrawdownPct": 100 * (1 - curve / curve.cummax()).max(),
    "risk.valueAtRiskPct": -100 * daily.quantile(0.05),
    "risk.valueAtRisk": round(-covered * daily.quantile(0.05), 2),
    "risk.benchmark.beta": both.cov().loc["own", "index"] / both["index"].var(),
}
for place, correlation in enumerate(pairs[:5]):
    figures[f"risk.mostCorrelated.{place}.correlation"] = correlation
for place, symbol in enumerate(values.abs().sort_values(ascending=False).index):
    figures[f"holdings.{place}.weightPct"] = 100 * values[symbol] / value
    figures[f"holdings.{place}.riskSharePct"] = 100 * shares[symbol]
print(json.dumps(figures))
