package fill_test

import (
	"math"
	"testing"

	"github.com/tickside/tickside/internal/trading/fill"
)

var (
	none = math.NaN()
	bar  = fill.Bar{Open: 100, High: 105, Low: 95}
)

func TestLimitAndStop(t *testing.T) {
	for _, c := range []struct {
		name        string
		rule        func(bool, float64, fill.Bar) (float64, bool)
		buy         bool
		level, want float64 // 0 for no fill
	}{
		{"a buy limit below the low", fill.Limit, true, 94.99, 0},
		{"a buy limit at the low", fill.Limit, true, 95, 95},
		{"a buy limit above the open", fill.Limit, true, 110, 100},
		{"a sell limit above the high", fill.Limit, false, 105.01, 0},
		{"a sell limit at the high", fill.Limit, false, 105, 105},
		{"a sell limit below the open", fill.Limit, false, 97, 100},
		{"a buy stop above the high", fill.Stop, true, 105.01, 0},
		{"a buy stop in the bar", fill.Stop, true, 103, 103},
		{"a buy stop that was gapped", fill.Stop, true, 97, 100},
		{"a sell stop below the low", fill.Stop, false, 94.99, 0},
		{"a sell stop in the bar", fill.Stop, false, 97, 97},
		{"a sell stop that was gapped", fill.Stop, false, 110, 100},
	} {
		if price, filled := c.rule(c.buy, c.level, bar); filled != (c.want != 0) || filled && price != c.want {
			t.Errorf("%s: got %v, %v; want %v", c.name, price, filled, c.want)
		}
	}
}

// Each case is a long's. Mirrored about the open, it is a short's.
func TestExit(t *testing.T) {
	for _, c := range []struct {
		name                string
		stop, target, price float64
		reason              fill.Reason
		both                bool
	}{
		{"no exits", none, none, 0, fill.NotFilled, false},
		{"neither is reached", 94, 106, 0, fill.NotFilled, false},
		{"the stop alone", 96, none, 96, fill.StopLoss, false},
		{"the target alone", none, 104, 104, fill.TakeProfit, false},
		{"the stop wins", 95, 101, 95, fill.StopLoss, true},
		{"a gap through the stop", 102, 110, 100, fill.StopLoss, false},
		{"a gap through the target", 90, 98, 100, fill.TakeProfit, false},
		{"a gap through the target, then the stop", 96, 98, 100, fill.TakeProfit, false},
		{"an open at the target, then the stop", 96, 100, 100, fill.TakeProfit, false},
		{"a gap through the stop, then the target", 102, 104, 100, fill.StopLoss, false},
		{"a trailed stop that has passed the target", 102, 98, 100, fill.StopLoss, false},
	} {
		for long, at := range map[bool]func(float64) float64{
			true: math.Abs, false: func(price float64) float64 { return 200 - price },
		} {
			price, reason, both := fill.Exit(long, at(c.stop), at(c.target), bar)
			if reason != c.reason || both != c.both || reason != fill.NotFilled && price != at(c.price) {
				t.Errorf("%s, long %v: got %v, %v, %v", c.name, long, price, reason, both)
			}
		}
	}
}
