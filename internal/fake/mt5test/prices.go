package mt5test

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// FirstBar is the server's wall time at which history starts, a Monday.
var FirstBar = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func (s *Symbol) point() float64 { return math.Pow10(-s.Digits) }

// dollars converts an amount in the symbol's currency.
func (s *Symbol) dollars(amount float64) float64 {
	if s.Base == "USD" && s.Currency != "USD" {
		return amount / s.Bid
	}
	return amount
}

// touch is the price at which an order of that type trades.
func (s *Symbol) touch(kind int) float64 {
	if kind%2 == 0 {
		return s.Bid + s.Spread
	}
	return s.Bid
}

func (f *Fake) specification(r *http.Request) (int, any) {
	name := r.PathValue("symbol")
	s := f.Symbols[name]
	return http.StatusOK, object{
		"name": name, "path": s.Path + `\` + name, "currency_base": s.Base, "currency_profit": s.Currency,
		"currency_margin": s.Base,
		"digits":          s.Digits, "point": s.point(), "trade_tick_size": s.point(),
		"trade_tick_value":    cmp.Or(s.TickValue, s.dollars(s.point()*s.Contract)),
		"trade_contract_size": s.Contract, "volume_min": s.Min, "volume_step": s.Step,
		"margin_initial": s.InitialMargin, "bid": s.Bid,
		"trade_calc_mode": s.CalcMode, "trade_exemode": s.Execution, "filling_mode": s.Filling,
		"order_gtc_mode": s.GTCMode,
	}
}

func (f *Fake) tick(r *http.Request) (int, any) {
	s := f.Symbols[r.PathValue("symbol")]
	if s.SilentTicks > 0 {
		s.SilentTicks--
		return http.StatusOK, object{"bid": 0, "ask": 0, "last": 0, "time_msc": 0}
	}
	if f.Ticking {
		f.ticks++
	}
	at := f.Now().Add(-f.TickAge)
	millis := f.reported(at)*1000 + at.UnixMilli()%1000 + f.ticks
	return http.StatusOK, object{"bid": s.Bid, "ask": s.touch(0), "last": 0, "time_msc": millis}
}

// rates has a bar for each period of the server's weekdays. Its open is the
// server's hour, its close the day of the month, and its tick volume its minutes.
func (f *Fake) rates(r *http.Request) (int, any) {
	name := r.FormValue("timeframe")
	if !slices.Contains(strings.Fields("M1 M2 M3 M4 M5 M6 M10 M12 M15 M20 M30 H1 H2 H3 H4 H6 H8 H12 D1"), name) {
		return failure(http.StatusBadRequest, "Invalid timeframe: "+name)
	}
	periods, _ := strconv.ParseInt(name[1:], 10, 64)
	length, newest := periods*map[byte]int64{'M': 60, 'H': 3600, 'D': 86400}[name[0]], f.Wall(f.Now().Add(-f.TickAge))
	count, _ := strconv.Atoi(r.FormValue("count"))
	if from, err := strconv.ParseInt(r.FormValue("from"), 10, 64); err == nil {
		newest, count = min(newest, from+f.Offset), -count
	}
	if count <= 0 || r.Form.Has("to") {
		return failure(http.StatusBadRequest, "this fake only reads backwards")
	}
	bars := []object{}
	if count >= f.MaxBars {
		return http.StatusOK, bars
	}
	for start := newest - newest%length; len(bars) < count && start >= FirstBar.Unix(); start -= length {
		if wall := time.Unix(start, 0).UTC(); wall.Weekday() != time.Saturday && wall.Weekday() != time.Sunday {
			bars = append(bars, object{
				"time": start - f.Offset, "open": wall.Hour(), "high": 40, "low": 0, "close": wall.Day(),
				"tick_volume": length / 60, "real_volume": 0,
			})
		}
	}
	slices.Reverse(bars)
	return http.StatusOK, bars
}
