name: bollinger-fade
description: Trades against a close outside the bands, and leaves at the middle.
data: {symbol: DEMO-FX, timeframe: 1D, start: 2018-01-01, end: 2024-12-31}
indicators:
  bands: {type: bbands, length: 20, std: 2}
long:
  entry: close < bands.lower
  exit: close >= bands.middle
short:
  entry: close > bands.upper
  exit: close <= bands.middle
stop: {atr: 1.5}
size: {riskPct: 1}
cash: 100000
costs: {spread: 0.0001, slippagePct: 0.002}
