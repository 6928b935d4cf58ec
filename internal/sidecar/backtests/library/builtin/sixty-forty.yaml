name: sixty-forty
description: Holds 60% in a stock and 40% in gold, and returns to those weights each quarter.
data: {timeframe: 1D, start: 2017-12-31, end: 2024-12-31}
rebalance:
  every: 3mo
  weights: {DEMO-STOCK: 60, DEMO-GOLD: 40}
benchmark: DEMO-STOCK
cash: 100000
costs: {commissionPct: 0.05, slippagePct: 0.02}
