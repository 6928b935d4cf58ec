name: rsi2-time-exit
description: Buys a sharp dip in an uptrend, and sells a set number of bars later.
data: {symbol: DEMO-STOCK, timeframe: 1D, start: 2018-01-01, end: 2024-12-31}
params: {level: 10, days: 5}
long:
  entry: rsi(close, 2) < level and close > sma(close, 200)
  exit: barsHeld >= days
size: {percentEquity: 20}
cash: 100000
costs: {commissionPct: 0.05, spread: 0.02, slippagePct: 0.02}
