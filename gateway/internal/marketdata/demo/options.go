package demo

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/options"
)

// Options on one stock expire every Friday, and are priced by Black-Scholes from its price alone.
const (
	optionable     = "DEMO-STOCK"
	expiryHour     = 21
	strikeCents    = 250
	sharesInLot    = 100
	listedWeeks    = 8
	listedMonths   = 6
	lifeSeconds    = 366 * api.Day
	interest       = 0.04
	atTheMoneyVol  = 0.28
	skew           = 0.2 // volatility falls by this for each unit of ln(strike/spot)
	leastLastCents = 2
)

// contractSymbol follows the OCC's: underlying, yymmdd, C or P, and the strike in thousandths.
var contractSymbol = regexp.MustCompile(`^` + optionable + `(\d{6})([CP])(\d{8})$`)

type contract struct {
	api.OptionTerms
	symbol string
}

func newContract(expiresAt time.Time, call bool, cents int64) contract {
	kind := api.Put
	if call {
		kind = api.Call
	}
	return contract{
		api.OptionTerms{Underlying: optionable, Type: kind, Strike: decimal.New(cents,
			-2), Expiration: expiresAt.Format(time.DateOnly), ExpiresAt: expiresAt},
		fmt.Sprintf("%s%s%s%08d", optionable, expiresAt.Format("060102"), strings.ToUpper(string(kind[:1])), cents*10),
	}
}

// contract finds an option that has been listed by now.
func (f *Feed) contract(symbol string) (contract, bool) {
	if len(symbol) <= len(optionable) {
		return contract{}, false
	}
	match := contractSymbol.FindStringSubmatch(strings.ToUpper(symbol))
	if match == nil {
		return contract{}, false
	}
	day, err := time.Parse("20060102", "20"+match[1])
	thousandths, _ := strconv.ParseInt(match[3], 10, 64)
	c := newContract(day.Add(expiryHour*time.Hour), match[2] == "C", thousandths/10)
	return c, err == nil && day.Weekday() == time.Friday && thousandths > 0 && thousandths%(10*strikeCents) == 0 &&
		c.listedAt() >= firstSecond && c.listedAt() <= f.now().Unix()
}

func (c contract) listedAt() int64 { return c.ExpiresAt.Unix() - lifeSeconds }

// underlying is the market as the option knows it: its clock stops at the expiry.
func (f *Feed) underlying(c contract) *Feed {
	stopped, now := *f, time.Unix(min(f.now().Unix(), c.ExpiresAt.Unix()-1), 0)
	stopped.now = func() time.Time { return now }
	return &stopped
}

func (c contract) instrument() api.Instrument {
	cent, lot := decimal.New(1, -2), decimal.NewFromInt(sharesInLot)
	return api.Instrument{
		Symbol: c.symbol, Description: "Made-up option, settled in cash. Prices and quantities are per share",
		AssetClass: api.Option, Option: &c.OptionTerms,
		Currency: "USD", Tick: cent, Pip: cent, Step: lot, MinQuantity: lot, LotSize: lot,
		Leverage: decimal.NewFromInt(1), Hours: "24/7", MarketHours: calendar.Always.Description(),
	}
}

func (c contract) cents(spot float64, at int64) int64 {
	strike := c.Strike.InexactFloat64()
	price := options.Model{
		Call: c.Type == api.Call, Spot: spot, Strike: strike, Years: options.Years(time.Unix(at, 0), c.ExpiresAt),
		Rate:       interest,
		Volatility: min(max(atTheMoneyVol-skew*math.Log(strike/spot), atTheMoneyVol/2), 2*atTheMoneyVol),
	}.Price()
	return max(leastLastCents, int64(math.Round(100*price)))
}

func (c contract) quote(stock api.Quote) api.Quote {
	last := c.cents(stock.Last.InexactFloat64(), stock.Timestamp.Unix())
	half := min(1+last/100, 15)
	return api.Quote{Symbol: c.symbol, Timestamp: stock.Timestamp, Last: decimal.New(last,
		-2), Bid: decimal.New(last-half, -2), Ask: decimal.New(last+half, -2)}
}

// bars prices the stock's bars, of which the last ends at the second last. They have no volume.
func (c contract) bars(stock indicators.Bars, last int64) indicators.Bars {
	bars := indicators.MakeBars(stock.Len())
	for i := range stock.Len() {
		bar, end := stock.At(i), last
		if i+1 < stock.Len() {
			end = stock.Time[i+1] - 1
		}
		price := func(spot float64, at int64) float64 { return float64(c.cents(spot, at)) / 100 }
		// When the stock made its extremes is not known. Priced at both ends of the bar, they span every
		// quote within it.
		span := []float64{price(bar.Open, bar.Time), price(bar.Close, end), price(bar.High, bar.Time), price(bar.Low,
			bar.Time), price(bar.High, end), price(bar.Low, end)}
		bars.Append(indicators.Bar{
			Time: bar.Time, Open: span[0], High: slices.Max(span), Low: slices.Min(span), Close: span[1],
		})
	}
	return bars
}

func (f *Feed) optionQuote(ctx context.Context, c contract) (api.Quote, error) {
	stock, err := f.underlying(c).Quote(ctx, optionable)
	if err != nil {
		return stock, err
	}
	return c.quote(stock), nil
}

func (f *Feed) optionBars(ctx context.Context, c contract, query feed.Query) (feed.Series, error) {
	market := f.underlying(c)
	query.Symbol, query.From = optionable, max(query.From, c.listedAt())
	series, err := market.Bars(ctx, query)
	if n := series.Bars.Len(); n > 0 {
		series.Bars = c.bars(series.Bars, min(market.now().Unix(), query.Timeframe.Add(series.Bars.Time[n-1], 1)-1))
	}
	series.Symbol, series.Forming = c.symbol, series.Forming && f.now().Before(c.ExpiresAt)
	return series, err
}

func (f *Feed) optionPriceHistory(ctx context.Context, c contract, from int64) (feed.PriceHistory, error) {
	priceHistory, err := f.underlying(c).PriceHistory(ctx, optionable, max(from, c.listedAt()))
	if err != nil {
		return priceHistory, err
	}
	priceHistory.Instrument, priceHistory.Quote, priceHistory.Bars =
		c.instrument(), c.quote(priceHistory.Quote), c.bars(priceHistory.Bars,
			priceHistory.Bars.Time[priceHistory.Bars.Len()-1])
	return priceHistory, nil
}

// expirations are the coming Fridays, and after them the third of each month.
func expirations(now time.Time) (listed []time.Time) {
	friday := now.UTC().Truncate(24*time.Hour).AddDate(0, 0,
		int(time.Friday-now.UTC().Weekday())).Add(expiryHour * time.Hour)
	for ; friday.Before(now.AddDate(0, listedMonths, 0)); friday = friday.AddDate(0, 0, 7) {
		if friday.After(now) && (len(listed) < listedWeeks || (friday.Day()-1)/7 == 2) {
			listed = append(listed, friday)
		}
	}
	return listed
}

// OptionChain gives the options on DEMO-STOCK.
func (f *Feed) OptionChain(ctx context.Context, query feed.OptionQuery) (chain feed.OptionChain, err error) {
	if !strings.EqualFold(query.Underlying, optionable) {
		return chain, api.Errorf(api.UnknownSymbol, "the demo market has options only on %s", optionable)
	}
	chain.Underlying, err = f.Quote(ctx, optionable)
	if err != nil {
		return chain, err
	}
	listed := expirations(chain.Underlying.Timestamp)
	for _, expiry := range listed {
		chain.Expirations = append(chain.Expirations, expiry.Format(time.DateOnly))
	}
	place := 0
	if query.Expiration != "" {
		place = slices.Index(chain.Expirations, query.Expiration)
		if place < 0 {
			return chain, api.Errorf(api.NotFound, "%s has no options that expire on %s; there are %s", optionable,
				query.Expiration, strings.Join(chain.Expirations, ", ")).At("expiration")
		}
	}
	below := chain.Underlying.Last.Shift(2).IntPart() / strikeCents
	for step := max(1, below+1-int64(query.Strikes)); step <= below+int64(query.Strikes); step++ {
		for _, call := range []bool{true, false} {
			c := newContract(listed[place], call, step*strikeCents)
			quote, distance := c.quote(chain.Underlying), max(step-below, below-step)
			random := seedOf(c.symbol)
			open := random.between(2000, 12000) / (1 + distance*distance/8)
			chain.Contracts = append(chain.Contracts, feed.OptionContract{
				Symbol: c.symbol, Call: call, Strike: c.Strike, Expiration: c.Expiration, ExpiresAt: c.ExpiresAt,
				Multiplier: decimal.NewFromInt(sharesInLot),
				Bid:        &quote.Bid, Ask: &quote.Ask, Last: &quote.Last, QuotedAt: quote.Timestamp,
				OpenInterest: &open,
			})
		}
	}
	return chain, nil
}
