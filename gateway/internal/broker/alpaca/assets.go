package alpaca

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
)

const cryptoClass = "crypto"

var (
	one, cent      = decimal.New(1, 0), decimal.New(1, -2)
	standardShares = decimal.New(100, 0)

	symbolForm = regexp.MustCompile(`^[A-Z0-9][A-Z0-9.-]{0,23}(/[A-Z]{3,5})?$`)
	// optionForm is an OCC symbol. A digit after the root marks a contract that a corporate action has adjusted.
	optionForm = regexp.MustCompile(`^[A-Z]{1,6}(\d?)\d{6}[CP]\d{8}$`)
)

// asset is a stock, a crypto pair or an option contract.
type asset struct {
	Symbol       string      `json:"symbol"`
	Name         string      `json:"name"`
	MinOrderSize api.Decimal `json:"min_order_size"`
	Increment    api.Decimal `json:"min_trade_increment"`
	Tick         api.Decimal `json:"price_increment"`
	Multiplier   api.Decimal `json:"multiplier"`
}

// classOf takes a symbol as pairOf spells it.
func classOf(symbol string) api.AssetClass {
	switch {
	case strings.Contains(symbol, "/"):
		return api.Crypto
	case optionForm.MatchString(symbol):
		return api.Option
	}
	return api.Stock
}

// pairOf restores the slash that a crypto position's symbol lacks.
func pairOf(symbol, assetClass string) string {
	if coin, inDollars := strings.CutSuffix(symbol, "USD"); inDollars && assetClass == cryptoClass &&
		!strings.Contains(symbol, "/") {
		return coin + "/USD"
	}
	return symbol
}

func isAdjusted(option string) bool { return optionForm.FindStringSubmatch(option)[1] != "" }

// optionTerms reads an OCC symbol, and is nil for any other. An adjusted contract
// delivers something else, so its root stands as an underlying of its own.
func (d *Driver) optionTerms(symbol string) *api.OptionTerms {
	if classOf(symbol) != api.Option {
		return nil
	}
	const tailLength = len("261218C00250000")
	root, tail := symbol[:len(symbol)-tailLength], symbol[len(symbol)-tailLength:]
	terms := &api.OptionTerms{
		Underlying: root, Type: api.Put, Strike: decimal.RequireFromString(tail[7:]).Shift(-3),
		Expiration: "20" + tail[:2] + "-" + tail[2:4] + "-" + tail[4:6],
	}
	if tail[6] == 'C' {
		terms.Type = api.Call
	}
	terms.ExpiresAt = d.expiresAt(terms.Expiration)
	return terms
}

func (d *Driver) asset(ctx context.Context, symbol string) (asset, error) {
	symbol = strings.ToUpper(symbol)
	unknown := api.Errorf(api.UnknownSymbol,
		"Alpaca has no symbol %q; write it as AAPL, BTC/USD or AAPL261218C00250000", api.Excerpt(symbol))
	if !symbolForm.MatchString(symbol) {
		return asset{}, unknown
	}
	return d.assets.Get(ctx, symbol, func(ctx context.Context) (asset, error) {
		path, isOption := "/v2/assets/%s", classOf(symbol) == api.Option
		if isOption {
			path = "/v2/options/contracts/%s"
		}
		found, err := httpclient.Get[asset](ctx, d.trading, httpclient.Path(path, symbol), nil)
		switch {
		case api.HasCode(err, api.NotFound):
			return found, unknown
		case err != nil:
			return found, err
		case found.Symbol == "" || isOption && !found.Multiplier.IsPositive():
			return found, malformedReply("the terms of " + symbol)
		case isOption && !isAdjusted(symbol) && !found.Multiplier.Equal(standardShares):
			return found,
				broker.Unsupported("%s has the multiplier %s, though its symbol is that of a standard contract of 100",
					symbol, found.Multiplier)
		}
		return found, nil
	})
}

// unitsIn is how many of our units make one of Alpaca's: an option's multiplier, or else 1.
func (d *Driver) unitsIn(ctx context.Context, symbol string) (api.Decimal, error) {
	switch {
	case classOf(symbol) != api.Option:
		return one, nil
	case !isAdjusted(symbol):
		return standardShares, nil
	}
	contract, err := d.asset(ctx, symbol)
	return contract.Multiplier, err
}

// Instrument returns a symbol's terms. A stock's tick depends on its price.
func (d *Driver) Instrument(ctx context.Context, symbol string) (api.Instrument, error) {
	found, err := d.asset(ctx, symbol)
	var quote api.Quote
	if err == nil && classOf(found.Symbol) == api.Stock {
		quote, err = d.Quote(ctx, found.Symbol)
	}
	return d.instrument(found, quote.Last), err
}

// instrument has no leverage, so that the limits count a position's whole value.
func (d *Driver) instrument(a asset, price api.Decimal) api.Instrument {
	terms := api.Instrument{
		Symbol: a.Symbol, Description: httpclient.Redact(a.Name), AssetClass: classOf(a.Symbol), Currency: "USD",
		Source: "alpaca",
		Option: d.optionTerms(a.Symbol),
		Tick:   cent, Step: one, MinQuantity: one, LotSize: one, Leverage: one,
		Hours: "09:30 to 16:00 in New York, on trading days", MarketHours: calendarOf(classOf(a.Symbol)).Description(),
	}
	switch terms.AssetClass {
	case api.Crypto:
		terms.BaseCurrency, terms.Currency, _ = strings.Cut(a.Symbol, "/")
		terms.Tick, terms.Step, terms.MinQuantity, terms.Hours = a.Tick, a.Increment, a.MinOrderSize, "always"
	case api.Option:
		terms.Step, terms.MinQuantity, terms.LotSize = a.Multiplier, a.Multiplier, a.Multiplier
		terms.Description += ". Prices and quantities are per share: one contract is one lot of " +
			a.Multiplier.String() + " units"
	default:
		if price.LessThan(one) {
			terms.Tick = decimal.New(1, -4)
		}
	}
	return terms
}

// Symbols lists stocks and crypto pairs.
func (d *Driver) Symbols(ctx context.Context) ([]feed.Listing, error) {
	return d.listings.Get(ctx, struct{}{}, func(ctx context.Context) (listings []feed.Listing, err error) {
		for _, class := range []string{"us_equity", cryptoClass} {
			var assets []asset
			request := httpclient.Request{Path: "/v2/assets", Query: url.Values{
				"status": {"active"}, "asset_class": {class},
			}, Timeout: listTimeout, MaxBytes: 64 << 20}
			if _, err := d.trading.Read(ctx, request, &assets); err != nil {
				return nil, err
			}
			for _, listed := range assets {
				listings = append(listings, feed.Listing{Symbol: listed.Symbol})
			}
		}
		return listings, nil
	})
}

// Sample is the symbol that doctor quotes.
func (*Driver) Sample() string { return "SPY" }
