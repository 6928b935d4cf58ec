package review

import (
	"context"
	"errors"
	"math"
	"sort"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/performance"
)

const (
	// mostBars is how many of a service's bars a trade may span, before a coarser timeframe is used.
	mostBars = 1500
	// mostFileBars bounds those of a file, which has one timeframe.
	mostFileBars = 1_000_000
	// priceTolerance is how far a fill may be outside its bar, as a fraction, for both to be in the same prices.
	priceTolerance = 0.05
)

var (
	// timeframes are tried in turn, as a service keeps its finer bars for less long.
	timeframes = []api.Timeframe{
		{Seconds: api.Minute}, {Seconds: 5 * api.Minute}, {Seconds: api.Hour}, {Seconds: api.Day},
	}

	errNoRate      = errors.New("the rate of their currency is not known")
	errNoBars      = errors.New("no bars cover the time for which they were held")
	errOtherPrices = errors.New("the bars do not match the prices of the fills, as after an adjustment")
	errOutOfTime   = errors.New("their bars did not come in time; ask for fewer trades")
)

// excursion finds the worst and the best that a trade stood at: at its fills, and in the bars that it held throughout.
func (v *review) excursion(
	ctx context.Context, t openTrade, terms *terms, rate float64,
) (_ performance.Excursion, failure error) {
	defer recoverAs(&failure)
	if rate == 0 {
		return performance.Excursion{}, errNoRate
	}
	from, to := t.Entered, t.Exited
	if to == 0 {
		to = v.view.Now.Unix()
	}
	choices, limit := timeframes, mostBars+2
	if terms.onFile() {
		choices, limit = []api.Timeframe{terms.line.Timeframe}, mostFileBars
		if t.Exited == 0 {
			to = api.TimeLimit
		}
	} else if to-from <= api.Minute { // it held no whole bar
		return walk(t, &feed.Series{}, calendar.Timeline{}, false, rate)
	}
	problem := errNoBars
	for i, timeframe := range choices {
		if i < len(choices)-1 && (to-from)/timeframe.Nominal() > mostBars {
			continue
		}
		if ctx.Err() != nil {
			return performance.Excursion{}, errOutOfTime
		}
		if timeframe.Nominal() >= api.Day {
			limit = max(limit, int((min(to, v.view.Now.Unix())-from)/api.Day)+7)
		}
		query := feed.Query{Symbol: t.Symbol, Timeframe: timeframe, To: to, Limit: limit}
		query.Adjust = api.AdjustNone
		series, _, err := v.Market.Series(ctx, query, api.MomentAt(timeOf(from-timeframe.Nominal())))
		if err != nil {
			problem = errors.New(api.AsError(err).Message)
			continue
		}
		if covers(&series, timeframe, t.trade, terms.onFile()) {
			return walk(t, &series, timelineOf(&series, timeframe), terms.onFile(), rate)
		}
	}
	return performance.Excursion{}, problem
}

// covers reports whether bars reach from a trade's entry to its exit, and are short enough to tell anything.
func covers(series *feed.Series, timeframe api.Timeframe, t *trade, onFile bool) bool {
	times, length := series.Bars.Time, timeframe.Nominal()
	if len(times) == 0 || times[0] > t.Entered+length {
		return false
	}
	if t.Exited == 0 {
		return true
	}
	fineEnough := onFile || length == api.Minute || t.Exited-t.Entered >= 2*length
	return fineEnough && times[len(times)-1] >= t.Exited-2*length
}

// walk follows a trade through its fills and bars. Its profit at a price is the cash from its fills so far,
// and what it holds at that price.
func walk(t openTrade, series *feed.Series, line calendar.Timeline, onFile bool, rate float64) (
	e performance.Excursion, err error,
) {
	bars := &series.Bars
	var cash, held float64 // held is in the first day's shares
	shares, next := 1.0, 0 // next is the first bar that has not been passed
	see := func(price float64) { e.See((cash + held*shares*price) * rate) }
	passBars := func(until int, laterShares float64) {
		for ; next < until; next++ {
			if held == 0 || bars.Low[next] <= 0 {
				continue
			}
			// A split between two fills shows as the one step of its size.
			if next > 0 && laterShares != shares &&
				isNearer(bars.Open[next], bars.Close[next-1]*shares/laterShares, bars.Close[next-1]) {
				shares = laterShares
			}
			see(bars.Low[next])
			see(bars.High[next])
		}
		if held != 0 && shares != laterShares && until > 0 && until < bars.Len() &&
			!isNearer(bars.Open[until], bars.Close[until-1]*shares/laterShares, bars.Close[until-1]) {
			err = errOtherPrices
		}
		shares = laterShares
	}
	for _, f := range t.Fills {
		before, after, matches := placeFill(f, series, line, onFile)
		if !matches {
			return e, errOtherPrices
		}
		passBars(before, f.Shares)
		next = max(next, after)
		cash, held = cash-f.Quantity*f.Price, held+f.Quantity/f.Shares
		see(f.Price)
	}
	if t.Exited == 0 {
		passBars(bars.Len(), t.Shares)
	}
	if t.price > 0 {
		see(t.price)
	}
	return e, err
}

func isNearer(price, to, than float64) bool {
	return math.Abs(math.Log(price/to)) < math.Abs(math.Log(price/than))
}

// placeFill gives the count of bars that were over by a fill, and the first bar that began after it.
// matches is false if the fill's price is far from those of its bar.
func placeFill(f fill, series *feed.Series, line calendar.Timeline, onFile bool) (before, after int, matches bool) {
	bars := &series.Bars
	after = sort.Search(bars.Len(), func(i int) bool { return bars.Time[i] > f.Time })
	own := after - 1
	if own < 0 || !onFile && line.Close(own) <= f.Time {
		return after, after, true
	}
	lowest, highest := bars.Low[own]*(1-priceTolerance), bars.High[own]*(1+priceTolerance)
	matches = f.Price == 0 || lowest <= f.Price && f.Price <= highest
	switch {
	case onFile && f.Reason == broker.SplitReason: // a fraction of a share is sold before its bar opens
		return own, own, matches
	case !onFile || !f.AtMarket || f.Reason != "" && f.Reason != api.ExitSignal && f.Reason != api.ExitManual:
		return own, after, matches
	case math.Abs(f.Price-bars.Close[own]) <= math.Abs(f.Price-bars.Open[own]):
		// On a file, a market order has its bar's time, and fills at the close or else at the open.
		return after, after, matches
	}
	return own, own, matches
}
