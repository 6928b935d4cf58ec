package demo_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/demo"
)

func TestPricesStaySensibleForDecades(t *testing.T) {
	market := marketAt(unix("2060-01-01 00:00:00"))
	listings, _ := market.Symbols(ctx)
	if len(listings) != 54 {
		t.Fatalf("got %d symbols", len(listings))
	}
	bands := map[string][2]float64{"DEMO-FX": {0.9, 1.35}, "DEMO-GOLD": {1500, 4000}, "DEMO-COIN": {10_000, 130_000}}
	for _, listing := range listings {
		band, ok := bands[listing.Symbol]
		if !ok {
			band = [2]float64{10, 1000}
		}
		years := newest(t, market, listing.Symbol, "1Y", 100)
		if low, high := slices.Min(years.Low), slices.Max(years.High); low < band[0] || high > band[1] {
			t.Errorf("%s ranges from %v to %v", listing.Symbol, low, high)
		}
	}
}

// A random walk has the same volatility per day at every timeframe, moves that
// do not predict the next, and a mean squared range of 4 ln 2 times its
// variance (Parkinson, 1980).
func TestEveryTimeframeLooksLikeARandomWalk(t *testing.T) {
	market := marketAt(wednesday)
	for symbol, daily := range map[string]float64{
		"DEMO-STOCK": 0.015, "DEMO-FX": 0.004, "DEMO-GOLD": 0.009, "DEMO-COIN": 0.025,
	} {
		for _, frame := range []string{"1m", "15m", "4h", "1D"} {
			bars := newest(t, market, symbol, frame, 30_000)
			var moves, ranges, echoes, previous, widest float64
			for i := range bars.Len() {
				move, span := math.Log(bars.Close[i]/bars.Open[i]), math.Log(bars.High[i]/bars.Low[i])
				moves, ranges, echoes = moves+move*move, ranges+span*span, echoes+move*previous
				previous, widest = move, max(widest, span)
			}
			count := float64(bars.Len())
			within := func(what string, got, low, high float64) {
				if got < low || got > high {
					t.Errorf("%s %s: %s is %.3g, want %g to %g", symbol, frame, what, got, low, high)
				}
			}
			within("volatility over the usual", math.Sqrt(moves/count*api.Day/float64(timeframe(frame).Seconds))/daily,
				0.5, 2.5)
			within("range over a random walk's", math.Sqrt(ranges/moves/(4*math.Ln2)), 0.85, 1.15)
			within("autocorrelation", echoes/moves, -0.15, 0.15)
			within("widest bar over the usual", widest/math.Sqrt(ranges/count), 2, 10)
		}
	}
}

func TestDaysOpenWithGaps(t *testing.T) {
	for _, symbol := range named {
		days, gaps := newest(t, marketAt(wednesday), symbol, "1D", 100), 0
		for i := 1; i < days.Len(); i++ {
			if days.Open[i] != days.Close[i-1] {
				gaps++
			}
		}
		if gaps < 50 {
			t.Errorf("%s: %d gaps in 100 days", symbol, gaps)
		}
	}
}

func TestNumberedStocksGoTheirOwnWays(t *testing.T) {
	market := marketAt(wednesday)
	listings, _ := market.Symbols(ctx)
	var rising, falling int
	for _, listing := range listings[len(named):] {
		switch closes := newest(t, market, listing.Symbol, "1D", 30).Close; {
		case closes[29] > closes[0]*1.05:
			rising++
		case closes[29] < closes[0]*0.95:
			falling++
		}
	}
	if rising < 5 || falling < 5 {
		t.Errorf("over a month, %d rose and %d fell by 5%%", rising, falling)
	}
}

func TestQuoteKeepsMoving(t *testing.T) {
	for _, symbol := range named {
		now, moves := wednesday, 0
		market := demo.New(func() time.Time { return time.Unix(now, 0) })
		for range 1000 {
			before, _ := market.Quote(ctx, symbol)
			now++
			if after, _ := market.Quote(ctx, symbol); !after.Last.Equal(before.Last) {
				moves++
			}
			now += 7 * api.Hour
		}
		if moves < 500 {
			t.Errorf("%s moved in %d of 1000 seconds", symbol, moves)
		}
	}
}
