package paper

import (
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
)

// Pace is how far the account may read the bar files of a strategy run's symbols. The run stores it, and moves it on
// as it trades each bar. So its orders fill at a bar's open, however many later bars the file already has, and
// whichever process reads the account. Its JSON is a stored format.
type Pace struct {
	// The bars that start before Until, in Unix seconds, have closed.
	Until int64 `json:"until"`
	// The next bar has opened if it starts before OpensBefore. It shows only its open, as one that is forming does.
	OpensBefore int64 `json:"opensBefore,omitempty"`
	// ExitsWait keeps stops and targets from that open, until the run has made its own exits there.
	ExitsWait bool `json:"exitsWait,omitempty"`
}

func (b *Broker) paceOf(symbol string) (*Pace, error) {
	rows, err := query[*Pace](b, `SELECT 0, pace FROM run_symbols JOIN run_states USING (run)
		WHERE account = ? AND symbol = ? AND pace IS NOT NULL`, symbol)
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0].Body, nil
}

// keepPace cuts a price history, which was read from a time on, back to its symbol's pace, if it has one.
func (r *rates) keepPace(prices *feed.PriceHistory, symbol string, from int64) (err error) {
	pace, known := r.paces[key(symbol)]
	if !known {
		pace, err = r.paceOf(key(symbol))
		r.paces[key(symbol)] = pace
	}
	if pace == nil {
		return err
	}
	matched := from
	if m := r.accountState.Marks[key(symbol)]; m != nil {
		matched = min(from, m.Seen.Time)
	}
	var files []feed.File
	for _, file := range prices.Files {
		// The run has only gone past rows that were whole, so it does not matter when the file was last written.
		file.Bars, file.Modified = pace.visible(file.Bars, matched), time.Time{}
		if file.Bars.Len() > 0 {
			files = append(files, file)
		}
	}
	prices.Files = files
	quoted := fileNamed(prices, prices.Origin)
	if quoted == nil {
		return api.Errorf(api.BadData, "%s lacks the bars that its strategy run has reached", prices.Origin)
	}
	count, last := quoted.Bars.Len(), lastBar(quoted)
	first, _ := slices.BinarySearch(quoted.Bars.Time, from)
	prices.Bars = quoted.Bars.Slice(min(first, count-1), count)
	quote := prices.Quote
	move := decimal.NewFromFloat(last.Close).Sub(quote.Last)
	prices.Quote = api.Quote{
		Symbol: quote.Symbol, Source: quote.Source, Timestamp: time.Unix(last.Time, 0).UTC(),
		Last: quote.Last.Add(move), Bid: quote.Bid.Add(move), Ask: quote.Ask.Add(move),
	}
	return nil
}

// visible is the part of a file's bars that may be read. It may leave out those long before the time matched.
func (p *Pace) visible(bars indicators.Bars, matched int64) indicators.Bars {
	closed, _ := slices.BinarySearch(bars.Time, p.Until)
	if closed == bars.Len() || bars.Time[closed] >= p.OpensBefore || p.OpensBefore == 0 {
		return bars.Slice(0, closed)
	}
	first, _ := slices.BinarySearch(bars.Time, matched)
	first = max(0, min(first, closed)-2*rememberedCloses)
	shown := indicators.MakeBars(closed - first + 1)
	for i := first; i < closed; i++ {
		shown.Append(bars.At(i))
	}
	open := bars.Open[closed]
	shown.Append(indicators.Bar{Time: bars.Time[closed], Open: open, High: open, Low: open, Close: open})
	return shown
}

// exitsWait reports whether a ticker is at an open that only market orders may trade at yet.
func (s *accountTx) exitsWait(t *ticker) bool {
	pace := s.rates.paces[key(t.Instrument.Symbol)]
	return pace != nil && pace.ExitsWait && t.Seen.Time >= pace.Until
}

// marketOrders stands in for a ticker's levels while its exits wait.
func (s *accountTx) marketOrders(t *ticker) (levels []level) {
	for _, o := range s.Working {
		if o.Type == api.Market && o.trades(key(t.Instrument.Symbol)) {
			levels = append(levels, o.level())
		}
	}
	return levels
}
