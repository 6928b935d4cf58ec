package mt4

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
)

// tolerance is how far the tick value may be from what the config implies. It allows for the spread.
var tolerance = decimal.New(5, -2)

type price struct {
	Bid api.Decimal `json:"bid"`
	Ask api.Decimal `json:"ask"`
	// TickValue is what one tick on one lot is worth, in the account's currency.
	TickValue api.Decimal `json:"tick_value"`
}

// rate is the account's currency per unit of the instrument's. Where that is
// known by other means, the tick value checks the config's tick and lot size.
func (p price) rate(instrument api.Instrument, currency string) (api.Decimal, error) {
	one := decimal.NewFromInt(1)
	implied := p.TickValue.Div(instrument.Tick.Mul(instrument.LotSize))
	// Some brokers leave a tick value unconverted.
	rate, plausible := implied, implied.IsPositive() && !implied.Equal(one)
	if instrument.Currency == currency || instrument.BaseCurrency == currency {
		rate = one
		if instrument.Currency != currency {
			rate = one.Div(p.Bid)
		}
		plausible = implied.Div(rate).Sub(one).Abs().LessThan(tolerance)
	}
	if !plausible {
		return decimal.Zero, api.Errorf(api.BadData,
			"%s values a tick of %s at %s %s a lot, which does not fit a tick of %s %s on %s units; check the "+
				"symbol's terms in the config",
			service, instrument.Symbol, p.TickValue, currency, instrument.Tick, instrument.Currency, instrument.LotSize)
	}
	return rate, nil
}

// price subscribes to a symbol if need be. A subscription replaces the list,
// and a restart empties it, so the EA's own file says what to keep.
func (t *session) price(symbol string) (price, error) {
	var prices map[string]price
	if err := t.readIfAny(pricesFile, &prices); err != nil {
		return price{}, err
	}
	if _, ok := prices[symbol]; !ok {
		var list []any
		for _, name := range append(slices.Sorted(maps.Keys(prices)), symbol) {
			list = append(list, name)
		}
		reply, err := t.execute(subscribe, list...)
		if err != nil {
			return price{}, err
		}
		if !slices.Contains(strings.Split(strings.TrimPrefix(reply.Text, subscribe.success), ", "), symbol) {
			return price{}, api.Errorf(api.UnknownSymbol,
				"%s has no symbol %q; spell it in the config as Market Watch does, with any suffix", service, symbol)
		}
		if err := t.readIfAny(pricesFile, &prices); err != nil {
			return price{}, err
		}
	}
	latest := prices[symbol]
	if !latest.Bid.IsPositive() || !latest.Ask.IsPositive() {
		return price{}, broker.Unavailable(service+" has no price for %s yet", symbol)
	}
	return latest, nil
}

// quote dates a price by the end of the last one-minute bar, as the EA gives no
// time. Without that, a closed market or a lost connection would look current.
func (t *session) quote(symbol string) (api.Quote, price, error) {
	latest, err := t.price(symbol)
	if err != nil {
		return api.Quote{}, latest, err
	}
	start, err := t.lastMinute(symbol)
	at := time.Unix(min(start+api.Minute-1, t.now().Unix()), 0).UTC()
	return api.Quote{Symbol: symbol, Timestamp: at, Last: latest.Bid, Bid: latest.Bid, Ask: latest.Ask, Source: "mt4"},
		latest, err
}

// InstrumentQuote joins the config's contract terms to the terminal's price.
func (d *Driver) InstrumentQuote(ctx context.Context, symbol string) (broker.InstrumentQuote, error) {
	instrument, err := d.instrument(symbol)
	if err != nil {
		return broker.InstrumentQuote{}, err
	}
	return inSession(ctx, d, func(t *session) (broker.InstrumentQuote, error) {
		quote, latest, err := t.quote(instrument.Symbol)
		if err != nil {
			return broker.InstrumentQuote{}, err
		}
		rate, err := latest.rate(instrument, t.account.Currency)
		return broker.InstrumentQuote{Instrument: instrument, Quote: quote, Rate: rate}, err
	})
}

// inFeedSession is inSession for the feed, whose requests must not crowd out the desk's.
func inFeedSession[Answer any](
	ctx context.Context, d *Driver, work func(*session) (Answer, error),
) (answer Answer, err error) {
	select {
	case d.pricing <- struct{}{}:
		defer func() { <-d.pricing }()
		return inSession(ctx, d, work)
	case <-ctx.Done():
		return answer, api.AsError(ctx.Err())
	}
}

// Symbols are those in the config, as the EA lists none.
func (d *Driver) Symbols(context.Context) (listings []feed.Listing, _ error) {
	for _, symbol := range slices.Sorted(maps.Keys(d.settings.Symbols)) {
		listings = append(listings, feed.Listing{Symbol: symbol})
	}
	return listings, nil
}

// Instrument gives the config's terms.
func (d *Driver) Instrument(_ context.Context, symbol string) (api.Instrument, error) {
	return d.instrument(symbol)
}

// Quote gives the bid as the last price, as MetaTrader's charts do.
func (d *Driver) Quote(ctx context.Context, symbol string) (api.Quote, error) {
	instrument, err := d.instrument(symbol)
	if err != nil {
		return api.Quote{}, err
	}
	return inFeedSession(ctx, d, func(t *session) (api.Quote, error) {
		quote, _, err := t.quote(instrument.Symbol)
		return quote, err
	})
}
