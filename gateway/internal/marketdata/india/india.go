// Package india is what the feeds of Indian exchanges share, so that one can
// stand in for another: the spelling of symbols, the clock, and the shape of bars.
package india

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const (
	// Currency is that of every price.
	Currency = "INR"
	// Hours is the session of shares.
	Hours = "Monday to Friday, 09:15 to 15:30 IST (03:45 to 10:00 UTC), except exchange holidays; " +
		"a share may be in a closing auction from 15:15"
	// DerivativeHours is the session of futures and options on shares and indices.
	DerivativeHours = "Monday to Friday, 09:15 to 15:40 IST (03:45 to 10:10 UTC), except exchange holidays"
	// settling is how many seconds after the close of shares their daily bar is final.
	settling = 30 * api.Minute

	offset = 5*api.Hour + 30*api.Minute
)

// IST is the exchanges' clock. It has no summer time.
var IST = time.FixedZone("IST", offset)

// laterCloseBegan is the first day on which derivatives traded until 15:40.
var laterCloseBegan = time.Date(2026, time.August, 3, 0, 0, 0, 0, IST)

var laterClose = sync.OnceValue(func() *calendar.Calendar {
	return calendar.Described(api.MarketHours{Calendar: "XNSE", Session: "09:15-15:40"})
})

// DerivativeCalendar is that of futures and options on shares and indices, as it stands at an instant.
func DerivativeCalendar(at time.Time) *calendar.Calendar {
	if at.Before(laterCloseBegan) {
		return calendar.XNSE
	}
	return laterClose()
}

// DerivativesClose is when they stop trading on the Indian day that holds an instant.
func DerivativesClose(at time.Time) time.Time {
	if at.Before(laterCloseBegan) {
		return Midnight(at).Add(15*time.Hour + 30*time.Minute)
	}
	return Midnight(at).Add(15*time.Hour + 40*time.Minute)
}

// Midnight is the start of the Indian day that holds an instant.
func Midnight(at time.Time) time.Time {
	year, month, day := at.In(IST).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, IST)
}

// Split reads a symbol such as NSE:INFY, in any case. The exchange is required,
// as a bare INFY is also a share in New York, priced in dollars.
func Split(symbol string, exchanges ...string) (exchange, name string, err error) {
	exchange, name, _ = strings.Cut(strings.ToUpper(symbol), ":")
	if name == "" || !slices.Contains(exchanges, exchange) {
		return "", "", api.Errorf(api.UnknownSymbol,
			"%q does not start with one of the exchanges %s; write it as in NSE:INFY",
			api.Excerpt(symbol), strings.Join(exchanges, ", "))
	}
	return exchange, name, nil
}

// Bars answers a query from a service's history, in which a daily bar may carry
// any time of its Indian day. In the answer it starts at 00:00 UTC of that date,
// and a share's is complete once its closing price has settled.
func Bars(ctx context.Context, history remote.History, query feed.Query, now time.Time) (feed.Series, error) {
	fetch := history.Fetch
	history.Fetch = func(ctx context.Context, window remote.Window) (remote.Page, error) {
		if window.Native.Timeframe.Intraday() {
			return fetch(ctx, window)
		}
		window.From = max(window.From-offset, 0)
		window.To = min(window.To+api.Day, now.Unix())
		page, err := fetch(ctx, window)
		dated := make([]indicators.Bar, len(page.Bars))
		for i, bar := range page.Bars {
			bar.Time = Midnight(time.Unix(bar.Time, 0)).Unix() + offset
			dated[i] = bar
		}
		return remote.Page{Bars: dated}, err
	}
	series, err := history.Bars(ctx, query, now)
	if series.Bars.Len() > 0 && !query.Timeframe.Intraday() && history.Calendar.HasHours() {
		series.Forming = now.Unix() < series.Closes+settling
	}
	return series, err
}

// EachRow reads a list of instruments in CSV by its header, which must have the
// required columns. A cell that a row lacks reads as "".
func EachRow(list []byte, required []string, visit func(cell func(column string) string)) error {
	reader := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(list, []byte("\ufeff"))))
	reader.FieldsPerRecord, reader.LazyQuotes = -1, true
	row, err := reader.Read()
	if err != nil {
		return errors.New("it is empty")
	}
	columns := map[string]int{}
	for i, name := range row {
		columns[strings.TrimSpace(name)] = i
	}
	for _, name := range required {
		if _, ok := columns[name]; !ok {
			return fmt.Errorf("it has no column %s", name)
		}
	}
	cell := func(column string) string {
		if i, ok := columns[column]; ok && i < len(row) {
			return strings.TrimSpace(row[i])
		}
		return ""
	}
	for {
		row, err = reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		visit(cell)
	}
}

// Prices are the parts of a quote as the exchanges give them, where 0 means none.
type Prices struct {
	Last, Bid, Ask, Open, High, Low, PreviousClose, Volume api.Decimal
}

// Quote fills an empty side of the book, as an index or a closed market has, from the last price.
func (p Prices) Quote(symbol, source string, at time.Time) api.Quote {
	quote := api.Quote{
		Symbol: symbol, Source: source, Timestamp: at.UTC(), Last: p.Last, Bid: p.Bid, Ask: p.Ask,
		Open: remote.NilIfZero(p.Open), High: remote.NilIfZero(p.High), Low: remote.NilIfZero(p.Low),
		Volume: remote.NilIfZero(p.Volume),
	}
	if !p.Bid.IsPositive() {
		quote.Bid = p.Last
		if p.Ask.IsPositive() && p.Ask.LessThan(p.Last) {
			quote.Bid = p.Ask
		}
	}
	if !p.Ask.IsPositive() {
		quote.Ask = p.Last
		if quote.Bid.GreaterThan(p.Last) {
			quote.Ask = quote.Bid
		}
	}
	if p.PreviousClose.IsPositive() {
		quote.Change = new(p.Last.Sub(p.PreviousClose))
	}
	return quote
}
