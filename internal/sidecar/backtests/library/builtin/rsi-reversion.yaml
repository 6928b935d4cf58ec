name: rsi-reversion
description: Buys as RSI climbs back above 35, and sells above 65.
data: {symbol: DEMO-STOCK, timeframe: 1D, start: 2018-01-01, end: 2024-12-31}
indicators:
  rsi: {length: 14}
long:
  entry: crossover(rsi, 35)
  exit: rsi > 65
stop: {percent: 3}
target: {percent: 6}
size: {riskPct: 1}
cash: 100000
costs: {commissionPct: 0.05, spread: 0.02, slippagePct: 0.02}
