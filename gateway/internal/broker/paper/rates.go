package paper

import (
	"context"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/instrument"
)

// ratePlaces is the precision of a rate that is one over a price.
const ratePlaces = 20

var one = decimal.NewFromInt(1)

// rates converts to the account's currency, for the length of one call.
type rates struct {
	prices       Prices
	accountState *accountState
	now          time.Time
	known        map[string]conversion // by currency
	// read holds, by key, the price histories that were read for their rate or their time.
	read map[string]*feed.PriceHistory
	// paceOf gives a symbol's pace, or nil. paces are those that it has given, by key.
	paceOf func(symbol string) (*Pace, error)
	paces  map[string]*Pace
}

// conversion is the account's currency per unit of another.
type conversion struct {
	rate api.Decimal
	file string // the bar file that gave it, if one did
}

// priced is a price history whose money can be converted.
type priced struct {
	feed.PriceHistory
	// rate is the account's currency per unit of the instrument's, unless inverse.
	rate api.Decimal
	// inverse is set for a pair whose base is the account's currency: it is its own rate.
	inverse bool
	// rateFile is the bar file that gave rate, if one did.
	rateFile string
}

func (p *priced) rateAt(price api.Decimal) api.Decimal {
	if p.inverse && price.IsPositive() {
		return one.DivRound(price, ratePlaces)
	}
	return p.rate
}

func (r *rates) priceHistory(ctx context.Context, symbol string, from int64) (feed.PriceHistory, error) {
	priceHistory, err := r.prices.PriceHistory(ctx, symbol, from)
	if err == nil && priceHistory.BarClock {
		err = r.keepPace(&priceHistory, symbol, from)
	}
	if worthless := priceHistory.Instrument.Option != nil && priceHistory.Quote.Ask.IsPositive(); err == nil &&
		!priceHistory.Quote.Bid.IsPositive() && !worthless {
		err = api.Errorf(api.BadData, "%s is bid at %s, and the paper broker trades only at prices above 0; "+
			"wait for a later price, or correct the last row if it comes from a bar file",
			symbol, priceHistory.Quote.Bid)
	}
	return priceHistory, err
}

func (r *rates) open(ctx context.Context, symbol string, from int64) (priced, error) {
	var matched *history
	if m := r.accountState.Marks[key(symbol)]; m != nil && m.OnFile {
		matched = &m.history
	}
	priceHistory, err := r.checkedPriceHistory(ctx, symbol, from, matched)
	p := priced{PriceHistory: priceHistory, rate: one}
	if err != nil {
		if matched != nil { // a split can be followed at the last rate
			p.rate = r.accountState.Marks[key(symbol)].Rate
		}
		return p, err
	}
	switch terms := &p.Instrument; {
	case terms.Currency == "" || terms.Currency == r.accountState.Currency:
		terms.Currency = r.accountState.Currency
	case r.bookedUnconverted(&priceHistory):
		terms.Currency, terms.Leverage = r.accountState.Currency, r.accountState.position(symbol).Leverage
	case terms.BaseCurrency == r.accountState.Currency,
		strings.ReplaceAll(key(symbol), "_", "") == r.accountState.Currency+terms.Currency:
		p.inverse = true
		p.rate = p.rateAt(p.Quote.Last)
	default:
		var found conversion
		found, err = r.lookUp(ctx, &priceHistory)
		p.rate, p.rateFile = found.rate, found.file
		noFile := err == nil && found.file == "" || api.HasCode(err, api.Unsupported)
		if m := r.accountState.Marks[key(symbol)]; noFile && m != nil && m.RateFile != "" {
			err = api.Errorf(api.FeedUnavailable,
				"%s gave the currency's rate for %s, and is gone; restore it, or check --data",
				m.RateFile, symbol)
		}
	}
	return p, err
}

// bookedUnconverted reports whether a position in a file's pair was opened when its prices counted as the account's
// currency. It keeps that rate until it is closed, as converting only its proceeds would book a false gain or loss.
func (r *rates) bookedUnconverted(of *feed.PriceHistory) bool {
	p, m := r.accountState.position(of.Instrument.Symbol), r.accountState.Marks[key(of.Instrument.Symbol)]
	return of.BarClock && of.Instrument.BaseCurrency != "" && p != nil && m != nil &&
		p.Booked.Equal(p.Cost) && m.Rate.Equal(one) && m.RateFile == ""
}

// lookUp takes the last price of the first pair that a feed has.
func (r *rates) lookUp(ctx context.Context, of *feed.PriceHistory) (conversion, error) {
	from, to := instrument.AsDollars(of.Instrument.Currency), instrument.AsDollars(r.accountState.Currency)
	symbol := of.Instrument.Symbol
	if from == to {
		return conversion{rate: one}, nil
	}
	if found, ok := r.known[from]; ok {
		return found, nil
	}
	for _, pair := range instrument.RatePairs(from, to, api.IsDemo(symbol)) {
		// While something is open in the symbol, its rate must come from the same series as before.
		var before *history
		if r.accountState.Marks[key(symbol)] != nil {
			before = r.accountState.Histories[key(pair.Symbol)]
		}
		priceHistory, err := r.checkedPriceHistory(ctx, pair.Symbol, feed.Latest, before)
		if api.HasCode(err, api.UnknownSymbol) {
			continue
		}
		if err != nil {
			cause := api.AsError(err)
			return conversion{}, api.Errorf(cause.Code, "%s is priced in %s, and %s cannot give the rate to %s: %s",
				symbol, from, pair.Symbol, to, cause.Message).Because(err)
		}
		rate := (&priced{rate: priceHistory.Quote.Last, inverse: pair.Inverse}).rateAt(priceHistory.Quote.Last)
		found := conversion{rate: rate}
		if len(priceHistory.Files) > 0 {
			found.file, r.read[key(pair.Symbol)] = priceHistory.Origin, &priceHistory
		}
		if !api.IsDemo(pair.Symbol) { // the made-up rate is not for the call's other symbols
			r.known[from] = found
		}
		return found, nil
	}
	return conversion{}, broker.Unsupported("%s is priced in %s and the account is in %s, but no feed "+
		"has a rate between them; start with --feeds yahoo, or add a bar file named %s.csv or %s.csv",
		symbol, from, to, from+to, to+from)
}
