package backtest

import (
	"fmt"
	"math"
	"time"

	"github.com/tickside/tickside/api"
)

// FirstDifference describes the first trade in which a replay differs from its backtest, by a cent or in its times,
// size, prices or reason. It is empty if there is none.
func FirstDifference(tested, replayed []api.BacktestTrade) string {
	for i := range max(len(tested), len(replayed)) {
		if i >= min(len(tested), len(replayed)) || !sameTrade(&tested[i], &replayed[i]) {
			return fmt.Sprintf("trade %d is %s in the backtest, and %s in the replay", i+1, describeTrade(tested, i),
				describeTrade(replayed, i))
		}
	}
	return ""
}

func sameTrade(a, b *api.BacktestTrade) bool {
	const cent = 0.01 + 1e-9 // each is rounded to the cent
	near := func(x, y float64) bool { return math.Abs(x-y) <= 1e-8*math.Abs(x) }
	return a.Symbol == b.Symbol && a.Side == b.Side && a.ExitReason == b.ExitReason &&
		a.EntryTime.Equal(b.EntryTime) && a.ExitTime.Equal(b.ExitTime) && near(a.Quantity, b.Quantity) &&
		near(a.EntryPrice, b.EntryPrice) && near(a.ExitPrice, b.ExitPrice) && math.Abs(a.Pnl-b.Pnl) <= cent
}

func describeTrade(trades []api.BacktestTrade, i int) string {
	if i >= len(trades) {
		return "missing"
	}
	t := &trades[i]
	return fmt.Sprintf("%s %v %s from %s at %v to %s at %v (%s) for %v", t.Side, t.Quantity, t.Symbol,
		t.EntryTime.Format(
			time.RFC3339), t.EntryPrice, t.ExitTime.Format(time.RFC3339), t.ExitPrice, t.ExitReason, t.Pnl)
}
