name: donchian-adds
description: Buys a 20-bar high with a stop order, and adds twice as the price rises.
data: {symbol: DEMO-GOLD, timeframe: 1D, start: 2018-01-01, end: 2024-12-31}
params: {entryBars: 20, exitBars: 10}
long:
  entry: close > sma(close, 50)
  stopAt: highest(high, entryBars)
  add: close > entryPrice + atr(20)
  maxEntries: 3
stop: {level: "lowest(low, exitBars)", trailing: true}
size: {percentEquity: 8}
cash: 100000
costs: {spread: 0.3, slippagePct: 0.01}
