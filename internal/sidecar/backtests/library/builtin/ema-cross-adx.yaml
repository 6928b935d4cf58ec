name: ema-cross-adx
description: The EMA cross both ways, taken only while ADX shows a trend.
data: {symbol: DEMO-STOCK, timeframe: 1D, start: 2018-01-01, end: 2024-12-31}
indicators:
  fast: {type: ema, length: 9}
  slow: {type: ema, length: 21}
  adx: {length: 14}
long:
  entry: crossover(fast, slow) and adx.adx > 20
  exit: crossunder(fast, slow)
short:
  entry: crossunder(fast, slow) and adx.adx > 20
  exit: crossover(fast, slow)
stop: {atr: 3}
size: {riskPct: 2}
cash: 100000
costs: {commissionPct: 0.05, spread: 0.02, slippagePct: 0.02}
