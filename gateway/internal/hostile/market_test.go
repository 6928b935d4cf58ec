package hostile

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
)

const (
	stock = "AAA" // the underlying of every option
	pair  = "EURUSD"
	lot   = 100.0 // shares in one option contract
)

var (
	opening = time.Date(2026, time.March, 2, 10, 0, 0, 0, time.UTC)
	strikes = []float64{80, 90, 95, 100, 105, 110, 120}
	// instruments holds the terms of every symbol.
	instruments = listInstruments()
)

// instrument is a symbol's terms. Only an option has a strike.
type instrument struct {
	strike   float64
	put, far bool // far marks the later of the two expirations
	decimals int
	step     float64
	leverage float64
}

func listInstruments() map[string]instrument {
	listed := map[string]instrument{
		stock: {decimals: 2, step: 1, leverage: 1},
		pair:  {decimals: 5, step: 1000, leverage: 20},
	}
	for _, strike := range strikes {
		for _, put := range []bool{false, true} {
			for _, far := range []bool{false, true} {
				option := instrument{strike: strike, put: put, far: far, decimals: 2, step: lot, leverage: 1}
				listed[option.symbol()] = option
			}
		}
	}
	return listed
}

func isOption(symbol string) bool { return instruments[symbol].strike > 0 }

func (i instrument) expiry() time.Time {
	if i.far {
		return opening.AddDate(0, 0, 46)
	}
	return opening.AddDate(0, 0, 18)
}

// symbol names an option, such as AAA-MAR-C100.
func (i instrument) symbol() string {
	kind := "C"
	if i.put {
		kind = "P"
	}
	return fmt.Sprintf("%s-%s-%s%.0f", stock, strings.ToUpper(i.expiry().Format("Jan")), kind, i.strike)
}

// moneyness is how far an option is in the money, and below 0 if it is out of it.
func (i instrument) moneyness(spot float64) float64 {
	if i.put {
		return i.strike - spot
	}
	return spot - i.strike
}

func (i instrument) round(price float64) float64 {
	scale := math.Pow10(i.decimals)
	return math.Round(price*scale) / scale
}

// prices are the two from which all others follow.
type prices struct{ Stock, Pair float64 }

// of prices an option as if the stock's move were logistic, which leaves no arbitrage beyond rounding.
func (p prices) of(symbol string) float64 {
	switch symbol {
	case stock:
		return p.Stock
	case pair:
		return p.Pair
	}
	option := instruments[symbol]
	scale := 3.0
	if option.far {
		scale = 5
	}
	return option.round(max(0.03, scale*math.Log1p(math.Exp(option.moneyness(p.Stock)/scale))))
}

// market is a feed with one flat bar a minute. Time passes only when prices are added to its history.
type market struct {
	history    []prices
	halfSpread int64 // in ticks
}

func (m *market) latest() prices { return m.history[len(m.history)-1] }

func (m *market) now() time.Time { return opening.Add(time.Duration(len(m.history)-1) * time.Minute) }

func (m *market) Name() string { return "test" }

func (m *market) Symbols(context.Context) ([]feed.Listing, error) {
	return []feed.Listing{{Symbol: stock}, {Symbol: pair}}, nil
}

func (m *market) Bars(context.Context, feed.Query) (feed.Series, error) {
	return feed.Series{}, api.Errorf(api.Unsupported, "this feed has no history")
}

func (m *market) Instrument(_ context.Context, symbol string) (api.Instrument, error) {
	listed, ok := instruments[symbol]
	if !ok {
		return api.Instrument{}, api.Errorf(api.UnknownSymbol, "unknown symbol %s", symbol)
	}
	tick := decimal.New(1, int32(-listed.decimals))
	step := decimal.NewFromFloat(listed.step)
	terms := api.Instrument{
		Symbol: symbol, AssetClass: api.Stock, Currency: "USD", Tick: tick, Pip: tick,
		Step: step, MinQuantity: step, LotSize: step, Leverage: decimal.NewFromFloat(listed.leverage), Hours: "24/7",
	}
	if symbol == pair {
		terms.AssetClass, terms.BaseCurrency = api.Forex, "EUR"
	}
	if isOption(symbol) {
		terms.AssetClass = api.Option
		terms.Option = &api.OptionTerms{
			Underlying: stock, Type: api.Call, Strike: decimal.NewFromFloat(listed.strike),
			Expiration: listed.expiry().Format(time.DateOnly), ExpiresAt: listed.expiry(),
		}
		if listed.put {
			terms.Option.Type = api.Put
		}
	}
	return terms, nil
}

func (m *market) Quote(ctx context.Context, symbol string) (api.Quote, error) {
	priceHistory, err := m.PriceHistory(ctx, symbol, feed.Latest)
	return priceHistory.Quote, err
}

func (m *market) PriceHistory(ctx context.Context, symbol string, from int64) (feed.PriceHistory, error) {
	terms, err := m.Instrument(ctx, symbol)
	if err != nil {
		return feed.PriceHistory{}, err
	}
	var bars indicators.Bars
	for minute, then := range m.history {
		start := opening.Unix() + 60*int64(minute)
		if start >= from || minute == len(m.history)-1 {
			price := then.of(symbol)
			bars.Append(indicators.Bar{Time: start, Open: price, High: price, Low: price, Close: price})
		}
	}
	last := decimal.NewFromFloat(m.latest().of(symbol))
	half := terms.Tick.Mul(decimal.NewFromInt(m.halfSpread))
	quote := api.Quote{Symbol: symbol, Timestamp: m.now(), Last: last, Bid: last.Sub(half), Ask: last.Add(half)}
	return feed.PriceHistory{Instrument: terms, Quote: quote, Bars: bars, Timeframe: api.Timeframe{Seconds: 60}}, nil
}
