name: weekly-filter
description: Buys a daily cross above the 10-bar EMA, only while the price is above its 20-week EMA.
data: {symbol: DEMO-STOCK, timeframe: 1D, start: 2018-01-01, end: 2024-12-31}
indicators:
  daily: {type: ema, length: 10}
  weekly: {type: ema, length: 20, timeframe: 1W}
long:
  entry: crossover(close, daily) and close > weekly
  exit: close < daily
stop: {atr: 3}
size: {percentEquity: 10}
cash: 100000
costs: {commissionPct: 0.05, spread: 0.02, slippagePct: 0.02}
