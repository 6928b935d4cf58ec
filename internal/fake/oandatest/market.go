package oandatest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // for alignmentTimezone on a host with no zone files

	"github.com/tickside/tickside/api/decimal"
)

var instruments = []instrument{
	{Name: "EUR_USD", Type: "CURRENCY", DisplayName: "EUR/USD", PipLocation: -4, DisplayPrecision: 5,
		MinimumTradeSize: "1", MarginRate: "0.01"},
	{Name: "USD_JPY", Type: "CURRENCY", DisplayName: "USD/JPY", PipLocation: -2, DisplayPrecision: 3,
		MinimumTradeSize: "1", MarginRate: "0.04"},
	{Name: "XAU_USD", Type: "METAL", DisplayName: "Gold", PipLocation: -2, DisplayPrecision: 3, MinimumTradeSize: "1",
		MarginRate: "0.05"},
	{Name: "DE30_EUR", Type: "CFD", DisplayName: "Germany 30", DisplayPrecision: 1, TradeUnitsPrecision: 1,
		MinimumTradeSize: "0.1", MarginRate: "0.05"},
}

func find(name string) (instrument, bool) {
	if i := slices.IndexFunc(instruments, func(i instrument) bool { return i.Name == name }); i >= 0 {
		return instruments[i], true
	}
	return instrument{}, false
}

// touch is the price at which units trade: the ask if they are positive.
func (f *Fake) touch(name string, units decimal.Decimal) decimal.Decimal {
	if i, _ := find(name); units.IsPositive() {
		return f.bids[name].Add(decimal.New(10, -i.DisplayPrecision))
	}
	return f.bids[name]
}

// rate is USD for each unit of the currency of an instrument's price.
func (f *Fake) rate(name string) decimal.Decimal {
	return map[string]decimal.Decimal{
		"USD": number("1"), "EUR": f.bids["EUR_USD"], "JPY": number("1").Div(f.bids["USD_JPY"]),
	}[name[len(name)-3:]]
}

func (f *Fake) margin(name string, units decimal.Decimal) decimal.Decimal {
	i, _ := find(name)
	return units.Abs().Mul(f.bids[name]).Mul(f.rate(name)).Mul(decimal.Max(number(i.MarginRate), number("0.02")))
}

// profit is what closing some units of a trade would make. They have the trade's sign.
func (f *Fake) profit(t *trade, units decimal.Decimal) decimal.Decimal {
	return f.touch(t.instrument, units.Neg()).Sub(t.price).Mul(units).Mul(f.rate(t.instrument)).Round(4)
}

func (*Fake) listInstruments(*http.Request) (int, reply) {
	return http.StatusOK, reply{Instruments: instruments}
}

func (f *Fake) pricing(r *http.Request) (status int, body reply) {
	for name := range strings.SplitSeq(r.FormValue("instruments"), ",") {
		i, ok := find(name)
		if !ok {
			return problem(http.StatusBadRequest, "Invalid value specified for 'instruments'")
		}
		at := func(ticks int64) string {
			return f.bids[name].Add(decimal.New(ticks, -i.DisplayPrecision)).StringFixed(i.DisplayPrecision)
		}
		p := price{
			Instrument: name, Time: stamp(f.Now()), Tradeable: !f.Halted, CloseoutBid: at(-5), CloseoutAsk: at(15),
			Bids: []bucket{}, Asks: []bucket{},
		}
		if !f.EmptyBook {
			p.Bids, p.Asks = []bucket{{at(0), 1e6}, {at(-2), 5e6}}, []bucket{{at(10), 1e6}, {at(12), 5e6}}
		}
		body.Prices = append(body.Prices, p)
		if r.FormValue("includeHomeConversions") == "true" {
			rate := f.rate(name)
			body.HomeConversions = append(body.HomeConversions,
				conversion{name[len(name)-3:], rate.Mul(number("0.99")).String(), rate.String()})
		}
	}
	return http.StatusOK, body
}

// CandleOpen is the open of the candle that starts at a time. It closes 0.0001 higher, and has 7 ticks.
func CandleOpen(start time.Time) decimal.Decimal { return decimal.New(110_000+start.Unix()/60%997, -5) }

// candles has none from Friday 17:00 to Sunday 17:00 in New York.
func (f *Fake) candles(r *http.Request) (int, reply) {
	granularity, now := r.FormValue("granularity"), f.Now()
	length, err := time.ParseDuration(strings.ToLower(granularity[1:] + granularity[:1]))
	if granularity == "D" {
		length, err = 24*time.Hour, nil
	}
	count := whole(cmp.Or(r.FormValue("count"), "500"))
	to, badTime := time.Parse(time.RFC3339, cmp.Or(r.FormValue("to"), stamp(now)))
	zone, badZone := time.LoadLocation(cmp.Or(r.FormValue("alignmentTimezone"), "America/New_York"))
	hour, badHour := strconv.Atoi(cmp.Or(r.FormValue("dailyAlignment"), "17"))
	_, known := find(r.PathValue("name"))
	switch {
	case !known || cmp.Or(err, badTime, badZone, badHour) != nil || r.Form.Has("from"):
		return problem(http.StatusBadRequest, "Invalid value specified")
	case count > 5000:
		return problem(http.StatusBadRequest, "Maximum value for 'count' exceeded")
	case to.After(now):
		return problem(http.StatusBadRequest, "Invalid value specified for 'to'. Time is in the future")
	}
	newYork, _ := time.LoadLocation("America/New_York")
	year, month, day := to.In(zone).Date()
	candles := []candle{}
	for day++; len(candles) < count; day-- {
		first := time.Date(year, month, day, hour, 0, 0, 0, zone)
		for start := first.Add(24*time.Hour - length); !start.Before(first) &&
			len(candles) < count; start = start.Add(-length) {
			session := start.In(newYork).Add(7 * time.Hour).Weekday()
			if open := CandleOpen(start); start.Before(to) && session != time.Saturday && session != time.Sunday {
				candles = append(candles,
					candle{Time: stamp(start), Complete: !start.Add(length).After(now), Volume: 7, Mid: ohlc{
						O: open.String(), H: open.Add(number("0.0002")).String(),
						L: open.Sub(number("0.0002")).String(),
						C: open.Add(number("0.0001")).String(),
					}})
			}
		}
	}
	slices.Reverse(candles)
	return http.StatusOK, reply{Candles: candles}
}
