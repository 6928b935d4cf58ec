// Package yahootest is a stand-in for Yahoo's chart and search API. It follows
// public clients' accounts of the service and some recorded replies.
package yahootest

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// Listing is one symbol.
type Listing struct {
	Name, Type, Currency string
	Zone                 *time.Location
	// Open and Close are the local times of the regular session. Extended is how long trading runs on each side.
	Open, Close, Extended time.Duration
	Weekends              bool
	// Listed is the Unix time of its first trade, and Delay how far behind its prices are.
	Listed int64
	Delay  time.Duration
	// Price at a Unix time must move one way within any bar, as bars take it only at their ends. A
	// second's volume is 1.
	Price func(at int64) float64
	// Splits (new and old shares) and Dividends are by the Unix time of the ex-date's open. As at Yahoo, Price and
	// the amounts are to be adjusted for every split already.
	Splits    map[int64][2]float64
	Dividends map[int64]float64
	// SpoilDay, if set, may change the daily row of a local date, such as 2025-03-14. Yahoo has left
	// rows without prices, and given zeros, or pounds among pence.
	SpoilDay func(date string, row *Row)
}

// Row is a bar's prices. nil is sent as null.
type Row struct{ Open, High, Low, Close *float64 }

// Fake is the service's state.
type Fake struct {
	Now      func() time.Time
	Listings map[string]*Listing
}

type period struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

type sessions[Period any] struct {
	Pre     Period `json:"pre"`
	Regular Period `json:"regular"`
	Post    Period `json:"post"`
}

type columns struct {
	Open   []*float64 `json:"open,omitempty"`
	High   []*float64 `json:"high,omitempty"`
	Low    []*float64 `json:"low,omitempty"`
	Close  []*float64 `json:"close,omitempty"`
	Volume []int64    `json:"volume,omitempty"`
}

type event struct {
	Date        int64   `json:"date"`
	Amount      float64 `json:"amount,omitempty"`
	Numerator   float64 `json:"numerator,omitempty"`
	Denominator float64 `json:"denominator,omitempty"`
}

type events struct {
	Dividends map[int64]event `json:"dividends,omitempty"`
	Splits    map[int64]event `json:"splits,omitempty"`
}

// events are those in a window, of the kinds that are named.
func (l *Listing) events(kinds string, window period) events {
	found := events{map[int64]event{}, map[int64]event{}}
	for at, amount := range l.Dividends {
		if strings.Contains(kinds, "div") && window.Start <= at && at <= window.End {
			found.Dividends[at] = event{Date: at, Amount: amount}
		}
	}
	for at, shares := range l.Splits {
		if strings.Contains(kinds, "split") && window.Start <= at && at <= window.End {
			found.Splits[at] = event{Date: at, Numerator: shares[0], Denominator: shares[1]}
		}
	}
	if len(found.Dividends)+len(found.Splits) == 0 {
		return events{}
	}
	return found
}

type result struct {
	Meta struct {
		Symbol         string           `json:"symbol"`
		LongName       string           `json:"longName"`
		Currency       string           `json:"currency"`
		InstrumentType string           `json:"instrumentType"`
		Zone           string           `json:"exchangeTimezoneName"`
		Granularity    string           `json:"dataGranularity"`
		PriceHint      int              `json:"priceHint"`
		FirstTradeDate int64            `json:"firstTradeDate"`
		Time           int64            `json:"regularMarketTime"`
		Price          float64          `json:"regularMarketPrice"`
		PreviousClose  float64          `json:"chartPreviousClose"`
		Current        sessions[period] `json:"currentTradingPeriod"`
		// Periods is sessions with extended hours, and otherwise the regular ones alone.
		Periods any `json:"tradingPeriods,omitempty"`
	} `json:"meta"`
	Events     events  `json:"events,omitzero"`
	Timestamp  []int64 `json:"timestamp,omitempty"`
	Indicators struct {
		Quote [1]columns `json:"quote"`
	} `json:"indicators"`
}

// intervals has each one's length in seconds, and its depth in days.
var intervals = map[string]struct{ length, depth int64 }{
	"1m": {60, 30}, "2m": {120, 60}, "5m": {300, 60}, "15m": {900, 60}, "1h": {3600, 730}, "1d": {api.Day, 1e6},
}

func fail(w http.ResponseWriter, status int, description string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"chart":{"result":null,"error":{"code":%q,"description":%q}}}`, http.StatusText(status),
		description)
}

func (f *Fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	symbol, isChart := strings.CutPrefix(r.URL.Path, "/v8/finance/chart/")
	switch agent := r.UserAgent(); {
	case agent == "" || strings.HasPrefix(strings.ToLower(agent), "go-"):
		http.Error(w, "Edge: Too Many Requests", http.StatusTooManyRequests)
	case r.URL.Path == "/v1/finance/search":
		f.search(w, r.FormValue("q"))
	case isChart && f.Listings[symbol] != nil:
		f.chart(w, r, symbol)
	default:
		fail(w, http.StatusNotFound, "No data found, symbol may be delisted")
	}
}

func (f *Fake) search(w http.ResponseWriter, text string) {
	type match struct {
		Symbol string `json:"symbol,omitempty"`
	}
	var reply struct {
		Quotes []match `json:"quotes"`
	}
	for symbol, listing := range f.Listings {
		if strings.Contains(strings.ToUpper(symbol+" "+listing.Name), strings.ToUpper(text)) {
			reply.Quotes = append(reply.Quotes, match{symbol})
		}
	}
	reply.Quotes = append(reply.Quotes, match{}) // a private company
	upstreamtest.JSON(w, http.StatusOK, reply)
}

func (f *Fake) chart(w http.ResponseWriter, r *http.Request, symbol string) {
	l, name, now := f.Listings[symbol], r.FormValue("interval"), f.Now().Unix()
	known := now - int64(l.Delay.Seconds())
	latest := l.latest(known)
	from, _ := strconv.ParseInt(r.FormValue("period1"), 10, 64)
	to, _ := strconv.ParseInt(r.FormValue("period2"), 10, 64)
	switch r.FormValue("range") { // which overrides the periods
	case "1d":
		from, to = latest.Start, now
	case "max":
		from, to, name = l.Listed, now, "1mo"
	}
	interval, ok := intervals[name]
	switch {
	case !ok || from > to:
		fail(w, http.StatusBadRequest, "Invalid input")
		return
	case from < now-interval.depth*api.Day:
		fail(w, http.StatusUnprocessableEntity,
			fmt.Sprintf("%s data not available. The requested range must be within the last %d days.", name,
				interval.depth))
		return
	case name == "1m" && to-from > 7*api.Day:
		fail(w, http.StatusUnprocessableEntity,
			"Only 7 days worth of 1m granularity data are allowed to be fetched per request.")
		return
	case to < l.Listed:
		fail(w, http.StatusBadRequest, fmt.Sprintf("Data doesn't exist for startDate = %d, endDate = %d", from, to))
		return
	}

	var reply struct {
		Chart struct {
			Result [1]result `json:"result"`
			Error  *string   `json:"error"`
		} `json:"chart"`
	}
	chart := &reply.Chart.Result[0]
	meta := &chart.Meta
	meta.Symbol, meta.LongName, meta.Currency, meta.InstrumentType, meta.Zone =
		symbol, l.Name, l.Currency, l.Type, l.Zone.String()
	meta.Granularity, meta.PriceHint, meta.FirstTradeDate = name, 2, l.Listed
	meta.Time, meta.Current = min(known, latest.End), l.sessionsOn(latest.Start)
	meta.Price, meta.PreviousClose = l.Price(meta.Time), l.Price(l.latest(from-1).End)
	chart.Events = l.events(r.FormValue("events"), period{from, min(to, known)})
	l.fill(chart, period{max(from, l.Listed), to}, interval.length, known,
		name != "1d" && r.FormValue("includePrePost") == "true")
	upstreamtest.JSON(w, http.StatusOK, reply)
}

// sessionsOn is for the local date at a time. They are empty on a day off.
func (l *Listing) sessionsOn(at int64) sessions[period] {
	date := time.Unix(at, 0).In(l.Zone)
	if !l.Weekends && (date.Weekday() == time.Saturday || date.Weekday() == time.Sunday) {
		return sessions[period]{}
	}
	clock := func(since time.Duration) int64 {
		return time.Date(date.Year(), date.Month(), date.Day(), 0, int(since.Minutes()), 0, 0, l.Zone).Unix()
	}
	return sessions[period]{
		period{clock(l.Open - l.Extended), clock(l.Open)}, period{clock(l.Open), clock(l.Close)},
		period{clock(l.Close), clock(l.Close + l.Extended)},
	}
}

// latest is the last regular session to have begun.
func (l *Listing) latest(now int64) period {
	for at := now; ; at -= api.Day / 2 {
		if session := l.sessionsOn(at).Regular; session.End != 0 && session.Start <= now {
			return session
		}
	}
}

// fill writes the bars that start in the window, both ends included, as far as they are known.
func (l *Listing) fill(chart *result, window period, length, known int64, extended bool) {
	q := &chart.Indicators.Quote[0]
	row := func(stamp, from, to int64) {
		first, last := float64(float32(l.Price(from))), float64(float32(l.Price(to)))
		if l.Type == "CURRENCY" && length == api.Day {
			last = first
		}
		chart.Timestamp, q.Volume = append(chart.Timestamp, stamp), append(q.Volume, to-from)
		prices := Row{Open: &first, High: new(max(first, last)), Low: new(min(first, last)), Close: &last}
		if l.SpoilDay != nil && length == api.Day {
			l.SpoilDay(time.Unix(from, 0).In(l.Zone).Format(time.DateOnly), &prices)
		}
		q.Open, q.High = append(q.Open, prices.Open), append(q.High, prices.High)
		q.Low, q.Close = append(q.Low, prices.Low), append(q.Close, prices.Close)
	}
	var all sessions[[][]period]
	for at, done := window.Start, int64(0); at < min(window.End, known)+api.Day; at += api.Day / 2 {
		day := l.sessionsOn(at)
		if day.Regular.End <= done {
			continue
		}
		done = day.Regular.End
		all.Pre, all.Regular, all.Post = append(all.Pre, []period{day.Pre}), append(all.Regular, []period{day.Regular}),
			append(all.Post, []period{day.Post})
		for _, session := range []period{day.Pre, day.Regular, day.Post} {
			for start := session.Start; start < session.End && (extended || session == day.Regular); start += length {
				switch end := min(start+length, session.End); {
				case start < window.Start || start > min(window.End, known):
				case end <= known:
					row(start, start, end)
				case length == api.Day:
					row(known, start, known)
				default: // the bar so far, then the last trade in a row of its own
					row(start, start, (start+known)/2)
					row(known, (start+known)/2, known)
				}
			}
		}
	}
	if extended {
		chart.Meta.Periods = all
	} else if length < api.Day {
		chart.Meta.Periods = all.Regular
	}
}
