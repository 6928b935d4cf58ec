package valuation

import (
	"cmp"
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/instrument"
	"github.com/tickside/tickside/internal/trading/portfolio"
)

// ratePlaces is the precision of a rate that is one over a price.
const ratePlaces = 20

var daily = api.Timeframe{Seconds: api.Day}

// listing is a symbol's terms and latest price, or why it has none.
type listing struct {
	terms api.Instrument
	quote api.Quote
	err   error
}

// price is the last trade's. An option may not have traded for days, so it takes the middle of bid and ask.
func (l listing) price() api.Decimal {
	if l.terms.Option != nil && l.quote.Ask.IsPositive() {
		return decimal.Avg(l.quote.Bid, l.quote.Ask)
	}
	return l.quote.Last
}

func (a *analysis) fetchListings(ctx context.Context, symbols ...string) {
	ctx = feed.WithBatch(ctx, symbols)
	fetchMissing(a.listings, symbols, func(symbol string) (l listing) {
		terms, err := a.Market.Instrument(ctx, &api.InstrumentRequest{Symbol: symbol})
		if err != nil {
			return listing{err: err}
		}
		l.terms = *terms
		l.quote, l.err = a.Market.Quote(ctx, symbol)
		if l.err == nil && !l.price().IsPositive() {
			l.err = api.Errorf(api.BadData, "%s has no price above 0", symbol)
		}
		return l
	})
}

func (a *analysis) listing(ctx context.Context, symbol string) listing {
	a.fetchListings(ctx, symbol)
	return a.listings[key(symbol)]
}

// history is a symbol's closed daily bars, or why it has none.
type history struct {
	portfolio.History
	warnings []string
	err      error
}

// fetchHistories reads the period of the risk figures, and for a symbol in purchases, back to that Unix time.
func (a *analysis) fetchHistories(ctx context.Context, symbols []string, purchases map[string]int64) {
	now := a.Market.Now().Unix()
	// Bars are counted back from the last. There is at most one a day.
	barsSince := func(from int64) int { return int((now-from)/api.Day) + 10 }
	oldestEnd := now // files may end long ago, and a benchmark or a rate must reach back to their last year
	for _, l := range a.listings {
		if l.err == nil {
			oldestEnd = min(oldestEnd, l.quote.Timestamp.Unix())
		}
	}
	fetchMissing(a.histories, symbols, func(symbol string) history {
		query := feed.Query{
			Symbol: symbol, Timeframe: daily, To: now, Limit: barsSince(oldestEnd - portfolio.YearDays*api.Day),
			Adjustment: feed.Adjustment{Adjust: api.AdjustSplits, WithActions: true},
		}
		if start := a.request.Start; !start.IsZero() {
			query.Limit = max(query.Limit, barsSince(start.First()))
		}
		if purchase, ok := purchases[key(symbol)]; ok {
			query.Limit = max(query.Limit, barsSince(purchase))
		}
		series, _, err := a.Market.Series(ctx, query, api.Moment{})
		if err != nil {
			return history{err: err}
		}
		return history{History: historyOf(&series), warnings: a.Market.BarWarnings(ctx, &series, daily)}
	})
}

func (a *analysis) history(ctx context.Context, symbol string) history {
	a.fetchHistories(ctx, []string{symbol}, nil)
	return a.histories[key(symbol)]
}

// historyOf leaves out a bar that is still forming, and any close that is not above 0.
func historyOf(series *feed.Series) (h portfolio.History) {
	bars, line := series.Bars, series.Timeline(daily)
	if bars.Len() == 0 {
		return h
	}
	worth := backtest.TotalReturn(series.Actions, bars, daily)
	for i, closing := range bars.Close {
		date := line.Date(i)
		repeats := len(h.Closes.Dates) > 0 && h.Closes.Dates[len(h.Closes.Dates)-1] == date
		if closing > 0 && !repeats && (!series.Forming || i < bars.Len()-1) {
			h.Closes.Dates, h.Closes.Values = append(h.Closes.Dates, date), append(h.Closes.Values, closing)
			h.TotalReturn.Values = append(h.TotalReturn.Values, worth[i])
		}
	}
	h.TotalReturn.Dates = h.Closes.Dates
	for _, action := range slices.Concat(series.Actions, series.SourceSplits) {
		if bar, _ := slices.BinarySearch(bars.Time, action.Time); bar < bars.Len() {
			h.Actions = append(h.Actions,
				portfolio.Action{ExDate: line.Date(bar), Split: action.Split, Dividend: action.Dividend})
		}
	}
	slices.SortStableFunc(h.Actions, func(x, y portfolio.Action) int { return cmp.Compare(x.ExDate, y.ExDate) })
	return h
}

// conversion turns prices into the reply's currency.
type conversion struct {
	rate api.Decimal
	// pair gives the rate. It is zero if the rate never changes.
	pair instrument.RatePair
	// shift is the power of ten that rate includes for a unit such as pence.
	shift int32
	err   error
}

type rateKey struct {
	unit   string
	isDemo bool
}

// conversion takes prices whose unit is not known to be in the reply's currency.
func (a *analysis) conversion(ctx context.Context, symbol, unit string) conversion {
	id := rateKey{unit, api.IsDemo(symbol)}
	found, ok := a.rates[id]
	if !ok {
		currency, shift := instrument.MajorUnit(cmp.Or(unit, a.result.Currency))
		into, shiftBack := instrument.MajorUnit(a.result.Currency)
		found = a.findRate(ctx, instrument.AsDollars(currency), instrument.AsDollars(into), id.isDemo)
		found.shift = shift - shiftBack
		found.rate = found.rate.Shift(found.shift)
		a.rates[id] = found
	}
	return found
}

func (a *analysis) findRate(ctx context.Context, from, to string, withDemo bool) conversion {
	if from == to {
		return conversion{rate: one}
	}
	for _, pair := range instrument.RatePairs(from, to, withDemo) {
		switch l := a.listing(ctx, pair.Symbol); {
		case api.HasCode(l.err, api.UnknownSymbol):
		case l.err != nil:
			cause := api.AsError(l.err)
			return conversion{err: api.Errorf(cause.Code, "%s cannot give the rate from %s to %s: %s",
				pair.Symbol, from, to, cause.Message)}
		case pair.Inverse:
			return conversion{rate: one.DivRound(l.price(), ratePlaces), pair: pair}
		default:
			return conversion{rate: l.price(), pair: pair}
		}
	}
	return conversion{err: api.Errorf(api.Unsupported, "no feed has a rate from %s to %s; "+
		"start with --feeds yahoo, or add a bar file named %[1]s%[2]s.csv", from, to)}
}

// totalReturn is a symbol's worth at each close. With convert it is in the reply's currency, at each day's rate.
func (a *analysis) totalReturn(ctx context.Context, symbol string, convert bool) (portfolio.Series, error) {
	past := a.history(ctx, symbol)
	if past.err != nil || !convert {
		return past.TotalReturn, past.err
	}
	l := a.listing(ctx, symbol)
	if l.err != nil {
		return portfolio.Series{}, l.err
	}
	by := a.conversion(ctx, symbol, l.terms.Currency)
	if by.err != nil || by.pair.Symbol == "" {
		return past.TotalReturn, by.err
	}
	rates, err := a.pastRates(ctx, by.pair)
	return past.TotalReturn.Converted(rates), err
}

func (a *analysis) pastRates(ctx context.Context, pair instrument.RatePair) (portfolio.Series, error) {
	past := a.history(ctx, pair.Symbol)
	return past.Closes.AsRates(pair.Inverse), past.err
}

// closeOn is a symbol's last close by a date of purchase. ok is false with no date, or if its history starts later.
func (a *analysis) closeOn(ctx context.Context, symbol string, purchase *api.Moment) (price float64, ok bool) {
	if purchase == nil {
		return 0, false
	}
	a.fetchHistories(ctx, []string{symbol}, map[string]int64{key(symbol): a.firstPurchase})
	price, _, ok = a.histories[key(symbol)].AtPurchase(purchase)
	return price, ok
}

// rateOn is the rate on a date of purchase. If that is not known, it is today's, and ok is false.
func (a *analysis) rateOn(ctx context.Context, by conversion, purchase *api.Moment) (rate api.Decimal, ok bool) {
	price, ok := a.closeOn(ctx, by.pair.Symbol, purchase)
	if !ok {
		return by.rate, false
	}
	rate = decimal.NewFromFloat(price)
	if by.pair.Inverse {
		rate = one.DivRound(rate, ratePlaces)
	}
	return rate.Shift(by.shift), true
}

// warnOfOldPrices names the holdings and rates whose prices are over a week older than the newest.
func (a *analysis) warnOfOldPrices() {
	var symbols, old []string
	for _, h := range a.holdings {
		symbols = append(symbols, h.symbol)
	}
	for _, by := range a.rates {
		symbols = append(symbols, by.pair.Symbol)
	}
	symbols = slices.DeleteFunc(symbols, func(symbol string) bool {
		return a.listings[key(symbol)].quote.Timestamp.IsZero()
	})
	timeOf := func(symbol string) int64 { return a.listings[key(symbol)].quote.Timestamp.Unix() }
	slices.SortFunc(symbols, func(x, y string) int {
		return cmp.Or(cmp.Compare(timeOf(x), timeOf(y)), cmp.Compare(x, y))
	})
	if len(symbols) == 0 {
		return
	}
	newest := timeOf(symbols[len(symbols)-1])
	for _, symbol := range symbols {
		if timeOf(symbol) < newest-api.Week {
			old = append(old, symbol+" ("+calendar.UTCDate(timeOf(symbol)).String()+")")
		}
	}
	a.warnOf(old, "These are valued at prices that are older than the rest: %s.")
	if newest < a.Market.Now().Unix()-api.Week {
		a.warn("The newest price is from %s.", calendar.UTCDate(newest))
	}
}
