package yahoo

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/timezone"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/instrument"
)

var daily = api.Timeframe{Seconds: api.Day}

// chart is a reply of the chart API. Its prices are already adjusted for splits.
type chart struct {
	Meta       meta
	Events     events
	Timestamp  []int64
	Indicators struct {
		Quote []struct{ Open, High, Low, Close, Volume []*float64 }
	}

	// warnings say what was wrong with its rows, and what was done about it.
	warnings []string
}

// warn takes a sentence with one %s, for the symbol.
func (c *chart) warn(sentence string) {
	c.warnings = append(c.warnings, fmt.Sprintf(sentence, httpclient.Redact(c.Meta.Symbol)))
}

type meta struct {
	Symbol, LongName, ShortName, InstrumentType, Currency, DataGranularity string

	ExchangeName         string
	ExchangeTimezoneName timezone.Zone
	PriceHint            int32
	FirstTradeDate       *int64
	RegularMarketTime    int64

	RegularMarketPrice, RegularMarketDayHigh, RegularMarketDayLow, RegularMarketVolume, ChartPreviousClose *api.Decimal

	CurrentTradingPeriod struct{ Pre, Regular, Post period }
	TradingPeriods       tradingPeriods
}

// period is a session, from Start up to End, in Unix seconds.
type period struct{ Start, End int64 }

func (p period) holds(at int64) bool { return p.Start <= at && at < p.End }

// tradingPeriods are the sessions of each day of an intraday chart.
type tradingPeriods struct{ Pre, Regular, Post [][]period }

// UnmarshalJSON also reads the regular sessions alone, which come as a bare list.
func (t *tradingPeriods) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return json.Unmarshal(text, &t.Regular)
	}
	type plain tradingPeriods
	return json.Unmarshal(text, (*plain)(t))
}

// unit returns the currency, and the power of ten that turns Yahoo's prices into it.
func (m *meta) unit() (currency string, shift int32) { return instrument.MajorUnit(m.Currency) }

func unreadable(why string) error {
	return api.Errorf(api.FeedUnavailable, "Yahoo's reply %s", httpclient.Redact(why))
}

func (c *chart) check(interval string) error {
	got := c.Meta.DataGranularity
	if got != interval && got+interval != "60m1h" {
		return unreadable(fmt.Sprintf("has %q bars, not %s", got, interval))
	}
	if c.Meta.ExchangeTimezoneName.IsZero() {
		return unreadable("names no time zone")
	}
	if len(c.Timestamp) == 0 {
		return nil
	}
	if len(c.Indicators.Quote) != 1 {
		return unreadable("has times but no prices")
	}
	q := c.Indicators.Quote[0]
	for _, column := range [][]*float64{q.Open, q.High, q.Low, q.Close, q.Volume} {
		if len(column) != len(c.Timestamp) {
			return unreadable("has columns of different lengths")
		}
	}
	return nil
}

func (c *chart) money(price *api.Decimal) *api.Decimal {
	if price == nil {
		return nil
	}
	_, shift := c.Meta.unit()
	return new(price.Shift(shift))
}

// price undoes the noise of a float32 printed in full: 129.0399932861328 is 129.04.
func (c *chart) price(sent float64) float64 {
	exact := decimal.NewFromFloat(sent)
	if float64(float32(sent)) == sent {
		exact = decimal.NewFromFloat32(float32(sent))
	}
	return c.money(&exact).InexactFloat64()
}

// shifted multiplies a price by a power of ten, without binary noise.
func shifted(price float64, power int32) float64 {
	return decimal.NewFromFloat(price).Shift(power).InexactFloat64()
}

// rows are the bars that have prices, as Yahoo stamps them, with its known faults repaired.
func (c *chart) rows() []indicators.Bar {
	bars := make([]indicators.Bar, 0, len(c.Timestamp))
	var hasZeros bool
	for i, at := range c.Timestamp {
		q := &c.Indicators.Quote[0]
		if q.Open[i] == nil || q.High[i] == nil || q.Low[i] == nil || q.Close[i] == nil {
			continue
		}
		bar := indicators.Bar{
			Time: at, Open: c.price(*q.Open[i]), High: c.price(*q.High[i]), Low: c.price(*q.Low[i]),
			Close: c.price(*q.Close[i]),
		}
		if q.Volume[i] != nil {
			bar.Volume = *q.Volume[i]
		}
		bar, repaired := withoutZeros(bar)
		hasZeros = hasZeros || repaired || bar.Close == 0
		if bar.Close != 0 {
			bars = append(bars, bar)
		}
	}
	if hasZeros {
		c.warn("Yahoo gave prices of 0 for %s. Bars that close at 0 were left out, and other zeros were replaced " +
			"by their bar's close.")
	}
	if c.inOneUnit(bars) {
		c.warn("Yahoo gave some prices of %s in the wrong unit, such as pounds for pence. They were rescaled to " +
			"match its current price.")
	}
	return bars
}

// date is the exchange's date at a time, as that date's midnight in UTC.
func (c *chart) date(at int64) int64 { return daily.Start(c.Meta.ExchangeTimezoneName.Wall(at)) }

// dayOf is the date of a daily row. A midnight stamp can be an hour or two early around a change of the clocks.
func (c *chart) dayOf(stamp int64) int64 {
	wall := c.Meta.ExchangeTimezoneName.Wall(stamp)
	if wall%api.Hour == 0 && stamp != c.Meta.RegularMarketTime {
		wall += 2 * api.Hour
	}
	return daily.Start(wall)
}

// days stamps each row of a daily chart with its date. Of two rows with one date, the later is the newer.
func (c *chart) days() []indicators.Bar {
	var days []indicators.Bar
	for _, bar := range c.rows() {
		bar.Time = c.dayOf(bar.Time)
		if len(days) > 0 && days[len(days)-1].Time == bar.Time {
			days = days[:len(days)-1]
		}
		days = append(days, bar)
	}
	return days
}

// intraday returns the rows of a chart whose bars are length seconds long.
func (c *chart) intraday(length int64, regularOnly bool) []indicators.Bar {
	bars, regular := c.rows(), slices.Concat(c.Meta.TradingPeriods.Regular...)
	if last := len(bars) - 1; last >= 0 {
		bars[last].Time = c.startOfLast(bars, length, regularOnly)
		if last > 0 && bars[last].Time == bars[last-1].Time {
			extend(&bars[last-1], bars[last])
			bars = bars[:last]
		}
	}
	if !regularOnly || len(regular) == 0 {
		return bars
	}
	// After an early close, later rows come whether asked for or not.
	return slices.DeleteFunc(bars, func(bar indicators.Bar) bool {
		return !slices.ContainsFunc(regular, func(p period) bool { return p.holds(bar.Time) })
	})
}

// startOfLast puts the last row on its session's grid, as Yahoo stamps it with the last trade.
func (c *chart) startOfLast(bars []indicators.Bar, length int64, regularOnly bool) int64 {
	at, current, all := bars[len(bars)-1].Time, c.Meta.CurrentTradingPeriod, c.Meta.TradingPeriods
	sessions := append(slices.Concat(all.Regular...), current.Regular)
	if !regularOnly {
		sessions = append(slices.Concat(sessions, slices.Concat(all.Pre...), slices.Concat(all.Post...)), current.Pre,
			current.Post)
	}
	// The closing auction's trade is stamped after the session that it ends.
	if !slices.ContainsFunc(sessions, func(p period) bool { return p.holds(at) }) && at == c.Meta.RegularMarketTime {
		if i := slices.IndexFunc(sessions, func(p period) bool {
			return p.End <= at && at < p.End+longestDelay
		}); i >= 0 {
			at = sessions[i].End - 1
		}
	}
	var origin int64
	if i := slices.IndexFunc(sessions, func(p period) bool { return p.holds(at) }); i >= 0 {
		origin = sessions[i].Start
	} else if len(bars) > 1 {
		origin = bars[len(bars)-2].Time
	}
	return at - (at-origin)%length
}

// extend adds a later part to a bar.
func extend(bar *indicators.Bar, part indicators.Bar) {
	bar.High, bar.Low, bar.Close, bar.Volume =
		max(bar.High, part.High), min(bar.Low, part.Low), part.Close, bar.Volume+part.Volume
}

// forexDays sums hourly bars into days that end at 17:00 in New York.
func (c *chart) forexDays() []indicators.Bar {
	return sumByDate(c.intraday(api.Hour, false), func(at int64) int64 { return calendar.Forex.DateOf(at).Unix() })
}

func sumByDate(bars []indicators.Bar, dateOf func(at int64) int64) (days []indicators.Bar) {
	for _, bar := range bars {
		bar.Time = dateOf(bar.Time)
		if last := len(days) - 1; last >= 0 && days[last].Time == bar.Time {
			extend(&days[last], bar)
		} else {
			days = append(days, bar)
		}
	}
	return days
}

func (c *chart) hours() string {
	zone, session := c.Meta.ExchangeTimezoneName, c.Meta.CurrentTradingPeriod.Regular
	if session.Start == session.End {
		return "unknown"
	}
	return fmt.Sprintf("%s-%s %s", zone.Format("15:04", time.Unix(session.Start, 0)),
		zone.Format("15:04", time.Unix(session.End, 0)), zone)
}
