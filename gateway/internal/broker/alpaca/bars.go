package alpaca

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const (
	barsPerPage = 10_000
	// freeDelay is how far behind, in seconds, the free plan's stock and option bars run. It refuses a later end.
	freeDelay = 15 * api.Minute
	// afterHours is how long trading goes on after the close, in seconds. It counts in a daily bar's volume.
	afterHours = 4 * api.Hour
	// firstData is 2015-01-01, before Alpaca's history begins.
	firstData = 1420070400
)

// Hours come last, as they straddle the 09:30 open and so are used only for coins.
var natives = []remote.Native{
	{Timeframe: api.Timeframe{Seconds: api.Minute}, Name: "1Min", Count: barsPerPage},
	{Timeframe: api.Timeframe{Seconds: 5 * api.Minute}, Name: "5Min", Count: barsPerPage},
	{Timeframe: api.Timeframe{Seconds: 15 * api.Minute}, Name: "15Min", Count: barsPerPage},
	{Timeframe: api.Timeframe{Seconds: 30 * api.Minute}, Name: "30Min", Count: barsPerPage},
	{Timeframe: api.Timeframe{Seconds: api.Day}, Name: "1Day", Count: barsPerPage},
	{Timeframe: api.Timeframe{Seconds: api.Hour}, Name: "1Hour", Count: barsPerPage},
}

// IncludesExtendedHours implements remote.ExtendedSource.
func (*Driver) IncludesExtendedHours() {}

// Bars are adjusted for splits.
func (d *Driver) Bars(ctx context.Context, query feed.Query) (feed.Series, error) {
	found, err := d.asset(ctx, query.Symbol)
	if err != nil {
		return feed.Series{}, err
	}
	query.Symbol = found.Symbol
	class := classOf(query.Symbol)
	history := remote.History{Service: "Alpaca", Natives: natives, Calendar: calendarOf(class)}
	if class != api.Crypto {
		history.Natives = natives[:len(natives)-1]
	}
	keep := func(int64) bool { return true }
	if query.RegularHoursOnly && class == api.Stock && query.Timeframe.Intraday() {
		keep, err = d.regularHours(ctx)
		if err != nil {
			return feed.Series{}, err
		}
	}
	history.Fetch = func(ctx context.Context, window remote.Window) (remote.Page, error) {
		return d.fetchBars(ctx, query.Symbol, "split", window, keep)
	}
	now := d.now()
	series, err := history.Bars(ctx, query, now)
	// Alpaca does not say whether the plan is delayed. If it is, a bar whose time is up may still lack its last
	// minutes.
	if series.Bars.Len() > 0 && class != api.Crypto && query.Timeframe.Nominal() > api.Minute {
		complete := series.Closes + freeDelay
		if !query.Timeframe.Intraday() {
			complete += afterHours
		}
		series.Forming = complete > now.Unix()
	}
	return series, err
}

func calendarOf(class api.AssetClass) *calendar.Calendar {
	if class == api.Crypto {
		return calendar.Always
	}
	return calendar.XNYS
}

// fetchBars names no feed, which would cut a free plan's volume to one exchange's.
func (d *Driver) fetchBars(
	ctx context.Context, symbol, adjustment string, window remote.Window, keep func(start int64) bool,
) (page remote.Page, err error) {
	if window.To < firstData {
		return remote.Page{Oldest: true}, nil
	}
	class, wanted := classOf(symbol), window.Bars
	query := url.Values{
		"symbols": {symbol}, "timeframe": {window.Native.Name}, "sort": {"desc"},
		"start": {formatTime(time.Unix(max(window.From, firstData), 0))},
	}
	if class == api.Crypto || window.To < d.now().Unix()-freeDelay-api.Minute {
		query.Set("end", formatTime(time.Unix(window.To, 0)))
	}
	if class == api.Stock {
		query.Set("adjustment", adjustment)
	}
	page.Bars, err = httpclient.Pages(ctx, maxDataPages,
		func(ctx context.Context, token string) (rows []indicators.Bar, next string, err error) {
			query.Set("limit", strconv.Itoa(min(max(2*window.Bars, 1000), barsPerPage))) // some will not be kept
			reply, err := httpclient.Get[struct {
				Bars map[string][]bar[float64] `json:"bars"`
				Next string                    `json:"next_page_token"`
			}](ctx, d.data, dataPaths[class]+"/bars", with(query, "page_token", token))
			if err == nil && reply.Bars == nil {
				err = malformedReply("bars")
			}
			for _, b := range reply.Bars[symbol] {
				if start := b.Time.Unix(); start <= window.To && keep(start) {
					rows = append(rows, indicators.Bar{
						Time: start, Open: b.Open, High: b.High, Low: b.Low, Close: b.Close, Volume: b.Volume,
					})
				}
			}
			// A short page is not the end; only a missing token is.
			page.Oldest, wanted = reply.Next == "", wanted-len(rows)
			if wanted <= 0 {
				return rows, "", err
			}
			return rows, reply.Next, err
		})
	return page, err
}

func formatTime(at time.Time) string { return at.UTC().Format(time.RFC3339) }

// session is a trading day, with times of day in New York.
type session struct {
	Date  string `json:"date"`
	Open  string `json:"open"`
	Close string `json:"close"`
}

// regularHours goes by Alpaca's calendar, which knows the half days.
func (d *Driver) regularHours(ctx context.Context) (func(start int64) bool, error) {
	sessions, err := d.calendar.Get(ctx, struct{}{}, func(ctx context.Context) (map[string]session, error) {
		query := url.Values{
			"start": {formatTime(time.Unix(firstData, 0))}, "end": {formatTime(d.now().AddDate(0, 0, 7))},
		}
		days, err := httpclient.Get[[]session](ctx, d.trading, "/v2/calendar", query)
		if err == nil && len(days) == 0 {
			err = malformedReply("its calendar")
		}
		byDate := make(map[string]session, len(days))
		for _, day := range days {
			byDate[day.Date] = day
		}
		return byDate, err
	})
	return func(start int64) bool {
		date, clock, _ := strings.Cut(d.newYork.Format("2006-01-02 15:04", time.Unix(start, 0)), " ")
		return sessions[date].Open <= clock && clock < sessions[date].Close
	}, err
}
