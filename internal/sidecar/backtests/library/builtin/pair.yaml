name: pair
description: Trades one stock against another when their ratio is two deviations from its mean.
data: {symbol: DEMO-001, timeframe: 1D, start: 2018-01-01, end: 2024-12-31}
params: {window: 30, level: 2}
indicators:
  other: {type: series, symbol: DEMO-002}
  z: {type: series, source: "zscore(close / other, window)"}
long:
  entry: z < -level
  exit: z >= 0
short:
  entry: z > level
  exit: z <= 0
hedge: {symbol: DEMO-002}
size: {percentEquity: 20}
cash: 100000
costs: {commissionPct: 0.05, spread: 0.02, slippagePct: 0.02}
