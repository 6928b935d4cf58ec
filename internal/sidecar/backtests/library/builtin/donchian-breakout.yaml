name: donchian-breakout
description: Follows a close beyond the last 20 bars' range, with a trailing stop.
data: {symbol: DEMO-GOLD, timeframe: 1D, start: 2018-01-01, end: 2024-12-31}
long:
  entry: close > highest(high, 20)[1]
  exit: close < lowest(low, 10)[1]
short:
  entry: close < lowest(low, 20)[1]
  exit: close > highest(high, 10)[1]
stop: {atr: 3, trailing: true}
size: {riskPct: 1}
cash: 100000
costs: {spread: 0.3, slippagePct: 0.01}
