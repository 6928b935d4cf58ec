package oanda

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/platform/spelling"
	"github.com/tickside/tickside/internal/trading/calendar"
)

type instrument struct {
	Name, Type, DisplayName      string
	PipLocation                  int32
	DisplayPrecision             *int32
	TradeUnitsPrecision          int32
	MinimumTradeSize, MarginRate api.Decimal
	GuaranteedStopLossOrderMode  string
	Tags                         []struct{ Type, Name string }
}

func (i instrument) class() api.AssetClass {
	switch i.Type {
	case "CURRENCY":
		return api.Forex
	case "METAL":
		return api.Commodity
	}
	classes := map[string]api.AssetClass{"COMMODITY": api.Commodity, "CRYPTO": api.Crypto, "BOND": api.Future}
	for _, tag := range i.Tags {
		if tag.Type == "ASSET_CLASS" {
			return cmp.Or(classes[tag.Name], api.Index)
		}
	}
	return api.Index
}

// requiresGuaranteedStop reports whether OANDA refuses an ordinary stop in an instrument.
func (t accountSettings) requiresGuaranteedStop(i instrument) bool {
	return t.GuaranteedStopLossOrderMode == required || i.GuaranteedStopLossOrderMode == required
}

// price writes exactly the instrument's decimals. It never rounds, which could move a stop across the market.
func (i instrument) price(level api.Decimal) (string, error) {
	places := *i.DisplayPrecision
	if !level.Equal(level.Round(places)) {
		return "", broker.Rejected("the price %s has more than the %d decimals of %s", level, places, i.Name)
	}
	return level.StringFixed(places), nil
}

// exit is a stop or target that lasts until it is cancelled, or nil for no level.
func (i instrument) exit(level *api.Decimal) (*exit, error) {
	if level == nil {
		return nil, nil
	}
	price, err := i.price(*level)
	return &exit{Price: price, TimeInForce: "GTC"}, err
}

func (b *Broker) listed(ctx context.Context) ([]instrument, error) {
	return b.instruments.Get(ctx, struct{}{}, func(ctx context.Context) ([]instrument, error) {
		reply, err := httpclient.Get[struct{ Instruments []instrument }](ctx, b.client, b.path("/instruments"), nil)
		if err == nil && len(reply.Instruments) == 0 {
			err = missingFieldError("instruments")
		}
		return reply.Instruments, err
	})
}

// find takes only OANDA's spelling, so that a limit on a symbol cannot be passed by another.
func (b *Broker) find(ctx context.Context, symbol string) (instrument, error) {
	listed, err := b.listed(ctx)
	if err != nil {
		return instrument{}, err
	}
	for _, i := range listed {
		switch {
		case strings.EqualFold(i.Name, symbol) && (i.DisplayPrecision == nil || !i.MarginRate.IsPositive()):
			return i, missingFieldError("the precision or margin rate of " + i.Name)
		case strings.EqualFold(i.Name, symbol):
			return i, nil
		}
	}
	names := make([]string, len(listed))
	for at, i := range listed {
		names[at] = i.Name
	}
	return instrument{}, api.Errorf(api.UnknownSymbol, "OANDA has no %q for this account; symbols look like EUR_USD",
		symbol).Suggesting(spelling.NearSymbols(symbol, names))
}

// Symbols are those that the account may trade.
func (b *Broker) Symbols(ctx context.Context) (listings []feed.Listing, err error) {
	listed, err := b.listed(ctx)
	for _, i := range listed {
		listings = append(listings, feed.Listing{Symbol: i.Name})
	}
	return listings, err
}

// Instrument implements remote.Source.
func (b *Broker) Instrument(ctx context.Context, symbol string) (api.Instrument, error) {
	i, err := b.find(ctx, symbol)
	if err != nil {
		return api.Instrument{}, err
	}
	account, err := b.cachedSettings(ctx)
	if err != nil {
		return api.Instrument{}, err
	}
	one := decimal.NewFromInt(1)
	base, currency, _ := strings.Cut(i.Name, "_")
	terms := api.Instrument{
		Symbol: i.Name, Description: httpclient.Redact(i.DisplayName), AssetClass: i.class(), Currency: currency,
		Tick: decimal.New(1, -*i.DisplayPrecision), Pip: decimal.New(1, i.PipLocation),
		Step: decimal.New(1, -i.TradeUnitsPrecision), MinQuantity: i.MinimumTradeSize, LotSize: one,
		Leverage: one.DivRound(decimal.Max(i.MarginRate, account.MarginRate), 4),
		Hours:    "Weekdays; OANDA publishes the hours of each instrument", Source: "oanda",
		MarketHours: calendar.Forex.Description(),
	}
	if terms.AssetClass == api.Forex {
		terms.BaseCurrency, terms.LotSize, terms.Hours =
			base, decimal.NewFromInt(100_000), "Sunday 17:00 to Friday 17:00, New York time"
	}
	return terms, nil
}

type clientPrice struct {
	Instrument               string
	Time                     time.Time
	Bids, Asks               []struct{ Price api.Decimal }
	CloseoutBid, CloseoutAsk api.Decimal
}

type pricing struct {
	Prices          []clientPrice
	HomeConversions []struct {
		Currency    string
		AccountLoss api.Decimal
	}
}

func (b *Broker) pricing(ctx context.Context, names ...string) (pricing, error) {
	return httpclient.Get[pricing](ctx, b.client, b.path("/pricing"),
		url.Values{"instruments": {strings.Join(names, ",")}, "includeHomeConversions": {"true"}})
}

// quote takes the top of the book or, where a side is empty, the price at which OANDA would close out. Last is the
// middle.
func (p clientPrice) quote() (quote api.Quote, ok bool) {
	bid, ask := p.CloseoutBid, p.CloseoutAsk
	if len(p.Bids) > 0 {
		bid = p.Bids[0].Price
	}
	if len(p.Asks) > 0 {
		ask = p.Asks[0].Price
	}
	quote = api.Quote{
		Symbol: p.Instrument, Timestamp: p.Time.UTC(), Bid: bid, Ask: ask, Last: decimal.Avg(bid, ask), Source: "oanda",
	}
	return quote, bid.IsPositive() && ask.IsPositive() && !p.Time.IsZero()
}

func (p pricing) quote(name string) (api.Quote, error) {
	for _, price := range p.Prices {
		if quote, ok := price.quote(); ok && price.Instrument == name {
			return quote, nil
		}
	}
	return api.Quote{}, missingFieldError("a price for " + name)
}

// Quote implements remote.Source.
func (b *Broker) Quote(ctx context.Context, symbol string) (api.Quote, error) {
	i, err := b.find(ctx, symbol)
	if err != nil {
		return api.Quote{}, err
	}
	prices, err := b.pricing(ctx, i.Name)
	if err != nil {
		return api.Quote{}, err
	}
	return prices.quote(i.Name)
}

// InstrumentQuote has the rate at which OANDA converts a loss, as it is used to measure risk.
func (b *Broker) InstrumentQuote(ctx context.Context, symbol string) (market broker.InstrumentQuote, err error) {
	market.Instrument, err = b.Instrument(ctx, symbol)
	if err != nil {
		return market, err
	}
	prices, err := b.pricing(ctx, market.Instrument.Symbol)
	if err != nil {
		return market, err
	}
	for _, conversion := range prices.HomeConversions {
		if conversion.Currency == market.Instrument.Currency {
			market.Rate = conversion.AccountLoss
		}
	}
	market.Quote, err = prices.quote(market.Instrument.Symbol)
	if err == nil && !market.Rate.IsPositive() {
		err = missingFieldError("a rate for " + market.Instrument.Currency)
	}
	return market, err
}
