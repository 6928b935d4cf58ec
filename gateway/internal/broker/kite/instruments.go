package kite

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/india"
	"github.com/tickside/tickside/internal/platform/spelling"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// listRebuilt is the time of day by which Kite has made the day's list of instruments.
const listRebuilt = 8*time.Hour + 30*time.Minute

var (
	exchanges = []string{"NSE", "BSE", "NFO", "BFO", "MCX", "CDS"}
	one       = decimal.NewFromInt(1)
)

type instrument struct {
	contract
	token, description, expiry string
	kind                       string // EQ, FUT, CE or PE
	index                      bool
	strike, tick, lot          api.Decimal
}

type listKey struct {
	exchange string
	day      int64
}

// list returns an exchange's instruments, by their names in capitals.
func (b *Broker) list(ctx context.Context, exchange string) (map[string]instrument, error) {
	key := listKey{exchange, india.Midnight(b.env.Now().Add(-listRebuilt)).Unix()}
	return b.lists.Get(ctx, key, func(ctx context.Context) (map[string]instrument, error) {
		reply, err := b.client.Read(ctx, httpclient.Request{
			Path: httpclient.Path("/instruments/%s", exchange), Timeout: 8 * time.Second, MaxBytes: 64 << 20,
		}, nil)
		if err != nil {
			return nil, err
		}
		list := map[string]instrument{}
		err = india.EachRow(reply.Body, []string{
			"instrument_token", "tradingsymbol", "exchange", "tick_size", "lot_size",
		}, func(cell func(string) string) {
			number := func(column string) api.Decimal {
				value, _ := decimal.NewFromString(cell(column)) // the desk refuses an instrument whose terms are 0
				return value
			}
			if cell("exchange") == exchange {
				list[strings.ToUpper(cell("tradingsymbol"))] = instrument{
					contract: contract{Exchange: exchange, Name: cell("tradingsymbol")},
					token:    cell("instrument_token"), description: cell("name"), expiry: cell("expiry"),
					kind:  cell("instrument_type"),
					index: cell("segment") == "INDICES", strike: number("strike"), tick: number("tick_size"),
					lot: number("lot_size"),
				}
			}
		})
		if err != nil {
			return nil, broker.Unavailable("Kite's list of instruments cannot be read: %v", err)
		}
		return list, nil
	})
}

func (b *Broker) find(ctx context.Context, symbol string) (instrument, error) {
	exchange, name, err := india.Split(symbol, exchanges...)
	if err != nil {
		return instrument{}, err
	}
	list, err := b.list(ctx, exchange)
	found, listed := list[name]
	if err == nil && !listed {
		near := spelling.NearSymbols(name, slices.Collect(maps.Keys(list)))
		for i := range near {
			near[i] = exchange + ":" + near[i]
		}
		err = api.Errorf(api.UnknownSymbol, "Kite does not list %q; a future or option is dropped once it expires",
			api.Excerpt(symbol)).Suggesting(near)
	}
	return found, err
}

// Sample is a symbol that always has a price.
func (*Broker) Sample() string { return "NSE:INFY" }

// Symbols lists shares and indices. OptionChain finds options.
func (b *Broker) Symbols(ctx context.Context) (listings []feed.Listing, err error) {
	for _, exchange := range exchanges[:2] {
		list, err := b.list(ctx, exchange)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(list)) {
			listings = append(listings, feed.Listing{Symbol: list[name].symbol()})
		}
	}
	return listings, nil
}

// Instrument returns a symbol's terms, without leverage.
func (b *Broker) Instrument(ctx context.Context, symbol string) (api.Instrument, error) {
	found, err := b.find(ctx, symbol)
	return b.describe(found), err
}

// calendar is the NSE's, except for commodities and currencies, which open earlier and close at other times.
func (i instrument) calendar(now time.Time) *calendar.Calendar {
	if i.isDerivative() {
		return india.DerivativeCalendar(now)
	}
	if i.countsLots() {
		return calendar.Described(api.MarketHours{Timezone: "Asia/Kolkata", Session: calendar.FirstBarPrefix + "09:00"})
	}
	return calendar.XNSE
}

func (b *Broker) describe(i instrument) api.Instrument {
	terms := api.Instrument{
		Symbol: i.symbol(), Description: httpclient.Redact(i.description), AssetClass: i.class(),
		Option: i.optionTerms(), Currency: india.Currency,
		Tick: i.tick, Step: i.lot, MinQuantity: i.lot, LotSize: i.lot, Leverage: one, Hours: india.Hours,
		MarketHours: i.calendar(b.env.Now()).Description(), Source: source,
	}
	if i.isDerivative() {
		terms.Hours = india.DerivativeHours
	}
	if i.index {
		terms.AssetClass = api.Index
	}
	if i.countsLots() { // the list says 1, whatever a lot holds
		terms.Step, terms.MinQuantity, terms.LotSize, terms.Hours =
			decimal.Zero, decimal.Zero, decimal.Zero, "Monday to Friday, from 09:00 IST"
	}
	return terms
}

// InstrumentQuote gives what an order is checked against.
func (b *Broker) InstrumentQuote(ctx context.Context, symbol string) (broker.InstrumentQuote, error) {
	found, err := b.find(ctx, symbol)
	if err == nil {
		err = found.tradable()
	}
	if err != nil {
		return broker.InstrumentQuote{}, err
	}
	market := broker.InstrumentQuote{Instrument: b.describe(found), Rate: one, MaxOrder: b.maxOrder(found)}
	market.Quote, err = b.Quote(ctx, symbol)
	if err == nil && found.class() == api.Future {
		market.Instrument.Leverage = b.leverageOf(ctx, found.contract, found.lot, market.Quote.Last)
	}
	return market, err
}

func (i instrument) tradable() error {
	switch {
	case i.index:
		return broker.Unsupported("%s is an index; trade one of its futures or options", i.symbol())
	case i.countsLots():
		return broker.Unsupported("Kite does not say how many units a lot of %s holds, so a position in it can only "+
			"be closed in full", i.symbol())
	}
	return nil
}

// leverageOf is a future's value over its margin. If Kite cannot say it is 1,
// which overstates what an entry ties up and holds up no exit.
func (b *Broker) leverageOf(ctx context.Context, future contract, units, price api.Decimal) api.Decimal {
	type question struct {
		contract
		Transaction string      `json:"transaction_type"`
		Variety     string      `json:"variety"`
		Type        string      `json:"order_type"`
		Quantity    api.Decimal `json:"quantity"`
	}
	type basket struct {
		Initial struct {
			Total api.Decimal `json:"total"`
		} `json:"initial"`
	}
	future.Product = overnight
	leverage, _ := b.leverages.Get(ctx, future.symbol(), func(ctx context.Context) (api.Decimal, error) {
		// Unlike /margins/orders, a basket can leave out what the account already holds.
		margins, err := read[basket](ctx, b, httpclient.Request{
			Method: http.MethodPost, Path: "/margins/basket",
			Query: map[string][]string{"consider_positions": {"false"}},
			JSON:  []question{{future, "BUY", "regular", "MARKET", units}}, Timeout: 2 * time.Second,
		})
		if err != nil || !margins.Initial.Total.IsPositive() {
			return one, err
		}
		return price.Mul(units).Div(margins.Initial.Total).RoundDown(2), nil
	})
	return decimal.Max(leverage, one)
}
