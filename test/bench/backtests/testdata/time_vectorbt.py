"""Times vectorbt on the work of BenchmarkTableBacktests.

Arguments: a file of little-endian float64 opens then closes, and the lengths to
try as JSON. Prints the best run as JSON, with times in nanoseconds. Imports and
compilation are not timed.
"""

import itertools
import json
import sys
import time

import numpy as np
import pandas as pd
import vectorbt as vbt

BATCH = 50  # pairs at a time, to bound the memory


def best_run(opens: pd.Series, closes: pd.Series, pairs: list[tuple[int, int]]) -> tuple[float, int]:
    runs: list[tuple[float, int]] = []
    for start in range(0, len(pairs), BATCH):
        batch = pairs[start : start + BATCH]
        quick = vbt.MA.run(closes, [pair[0] for pair in batch], short_name="quick")
        lagging = vbt.MA.run(closes, [pair[1] for pair in batch], short_name="lagging")
        buys = quick.ma_crossed_above(lagging).vbt.signals.fshift(1)
        sells = quick.ma_crossed_below(lagging).vbt.signals.fshift(1)
        book = vbt.Portfolio.from_signals(closes, buys, sells, price=opens, size=10, fees=0.002, init_cash=1e6)
        runs.extend(zip(np.ravel(book.final_value()).tolist(), np.ravel(book.trades.closed.count()).tolist()))
    return max(runs)


def main() -> None:
    prices = np.fromfile(sys.argv[1], "<f8").reshape(2, -1)
    minutes = pd.date_range("2024-01-08", periods=prices.shape[1], freq="min")
    opens, closes = (pd.Series(column, minutes) for column in prices)
    lengths = json.loads(sys.argv[2])
    pairs = list(itertools.product(lengths["fast.length"], lengths["slow.length"]))
    best_run(opens[:2000], closes[:2000], pairs[: BATCH + 1])

    timings = []
    for _ in range(5 if len(pairs) == 1 else 1):
        wall, cpu = time.perf_counter_ns(), time.process_time_ns()
        equity, trades = best_run(opens, closes, pairs)
        timings.append((time.perf_counter_ns() - wall, time.process_time_ns() - cpu))
    walls, cpus = zip(*timings)
    print(json.dumps({"wall": min(walls), "cpu": min(cpus), "equity": equity, "trades": trades}))


main()
