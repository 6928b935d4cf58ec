name: opening-range
description: Trades the day's first close outside the range of 07:00 to 08:00, and is flat by 16:00.
data: {symbol: DEMO-FX, timeframe: 1h, start: 2024-07-01, end: 2024-12-31}
indicators:
  top: {type: series, source: "valueWhen(hour == 7, high)"}
  bottom: {type: series, source: "valueWhen(hour == 7, low)"}
long:
  entry: 8 <= hour < 15 and tradesToday == 0 and close > top
  exit: hour >= 15 or close < bottom
short:
  entry: 8 <= hour < 15 and tradesToday == 0 and close < bottom
  exit: hour >= 15 or close > top
stop: {atr: 2}
target: {r: 2}
size: {percentEquity: 20}
cash: 100000
costs: {spread: 0.0001, slippagePct: 0.002}
