// Package fill is the one rule for how orders fill against a bar. The paper
// broker and the backtester both use it.
//
// A price that it returns is always the bar's open or the order's own level,
// so it converts back to a decimal exactly.
package fill

// Bar is the prices at which the order's side could trade: asks for a buy, bids
// for a sell. A single quote is a Bar with all three equal.
type Bar struct{ Open, High, Low float64 }

// Limit fills at the level or better: at the open, if the bar opened beyond it.
func Limit(buy bool, level float64, bar Bar) (price float64, filled bool) {
	if buy {
		return min(bar.Open, level), bar.Low <= level
	}
	return max(bar.Open, level), bar.High >= level
}

// Stop fills at the level or worse: at the open, if the bar gapped through it.
func Stop(buy bool, level float64, bar Bar) (price float64, filled bool) {
	return Limit(!buy, level, bar)
}

// Reason says which exit filled.
type Reason int

// The reasons.
const (
	NotFilled Reason = iota
	StopLoss
	TakeProfit
)

// Exit tests a position's stop and target, either of which may be NaN for none.
// A level that the bar opens at or beyond was reached first. Otherwise a bar that
// reaches both does not say which came first: the stop wins, and both is true.
func Exit(long bool, stop, target float64, bar Bar) (price float64, reason Reason, both bool) {
	stopPrice, stopped := Stop(!long, stop, bar)
	targetPrice, reached := Limit(!long, target, bar)
	switch {
	case stopped && stopPrice == bar.Open:
		return stopPrice, StopLoss, false
	case stopped && targetPrice != bar.Open:
		return stopPrice, StopLoss, reached
	case reached:
		return targetPrice, TakeProfit, false
	}
	return 0, NotFilled, false
}
