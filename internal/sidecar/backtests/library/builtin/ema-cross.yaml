name: ema-cross
description: Long while the fast EMA is above the slow one.
data: {symbol: DEMO-STOCK, timeframe: 1D, start: 2018-01-01, end: 2024-12-31}
indicators:
  fast: {type: ema, length: 9}
  slow: {type: ema, length: 21}
long:
  entry: crossover(fast, slow)
  exit: crossunder(fast, slow)
size: {percentEquity: 95}
cash: 100000
costs: {commissionPct: 0.05, spread: 0.02, slippagePct: 0.02}
