package actions_test

import (
	"slices"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/actions"
)

func TestRestateSplitBars(t *testing.T) {
	type prices = [4]float64 // open, high, low and close; the bar before closes at 200
	for name, c := range map[string]struct {
		length      int64
		split       float64
		inPrices    bool
		given, want prices
	}{
		"split":             {api.Week, 4, false, prices{200, 208, 48, 49}, prices{50, 52, 48, 49}},
		"rise after it":     {api.Week, 4, false, prices{200, 208, 53, 55}, prices{50, 55, 50, 55}},
		"reverse split":     {api.Week, 0.1, false, prices{200, 2100, 190, 2050}, prices{2000, 2100, 1900, 2050}},
		"split at the open": {api.Week, 4, false, prices{50, 52, 48, 49}, prices{50, 52, 48, 49}},
		"already adjusted":  {api.Week, 4, true, prices{200, 208, 192, 196}, prices{200, 208, 192, 196}},
		"daily bars":        {api.Day, 1.25, false, prices{190, 191, 160, 161}, prices{190, 191, 160, 161}},
	} {
		var bars indicators.Bars
		bars.Append(indicators.Bar{Open: 200, High: 200, Low: 200, Close: 200})
		bars.Append(indicators.Bar{
			Time: c.length, Open: c.given[0], High: c.given[1], Low: c.given[2], Close: c.given[3],
		})
		last := func(b indicators.Bars) prices { return prices{b.Open[1], b.High[1], b.Low[1], b.Close[1]} }
		list := actions.List{{Time: c.length, Split: c.split, SplitInPrices: c.inPrices}}
		got, restated := list.RestateSplitBars(bars, api.Timeframe{Seconds: c.length})
		if last(got) != c.want || slices.Contains(restated, c.length) != (c.given != c.want) {
			t.Errorf("%s: got %v, restated at %v; want %v", name, last(got), restated, c.want)
		}
		if last(bars) != c.given {
			t.Errorf("%s: the source's bars became %v", name, last(bars))
		}
	}
}
