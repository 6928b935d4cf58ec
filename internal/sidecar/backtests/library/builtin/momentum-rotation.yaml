name: momentum-rotation
description: Each month, holds the five of ten stocks that rose most, if they are above their 200-bar average.
data:
  symbols: [DEMO-001, DEMO-002, DEMO-003, DEMO-004, DEMO-005, DEMO-006, DEMO-007, DEMO-008, DEMO-009, DEMO-010]
  timeframe: 1D
  start: 2018-01-01
  end: 2024-12-31
params: {lookback: 126}
rebalance:
  every: 1M
  filter: close > sma(close, 200)
  rank: close / close[lookback]
  top: 5
cash: 100000
costs: {commissionPct: 0.05, spread: 0.02, slippagePct: 0.02}
