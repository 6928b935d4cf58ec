package alpacatest

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // New York, on any host

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

var newYork, _ = time.LoadLocation("America/New_York")

type assetRow struct {
	ID           string `json:"id"`
	Class        string `json:"class"`
	Exchange     string `json:"exchange"`
	Symbol       string `json:"symbol"`
	Name         string `json:"name"`
	Status       string `json:"status"`
	Tradable     bool   `json:"tradable"`
	Marginable   bool   `json:"marginable"`
	Shortable    bool   `json:"shortable"`
	EasyToBorrow bool   `json:"easy_to_borrow"`
	Fractionable bool   `json:"fractionable"`
	MinOrderSize string `json:"min_order_size,omitempty"`
	Increment    string `json:"min_trade_increment,omitempty"`
	Tick         string `json:"price_increment,omitempty"`
}

func (f *Fake) symbols(class string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.Assets)), func(symbol string) bool {
		return f.Assets[symbol].Class != class
	})
}

func (f *Fake) assetRows(class string) []assetRow {
	rows := []assetRow{}
	for _, symbol := range f.symbols(class) {
		row := assetRow{
			ID: assetID, Class: class, Exchange: "NASDAQ", Symbol: symbol, Name: symbol + " Inc.", Status: "active",
			Tradable: true, Shortable: class == equity,
		}
		if class == crypto {
			row.Exchange, row.MinOrderSize, row.Increment, row.Tick = "CRYPTO", "0.0001", "0.000000001", "0.01"
		}
		rows = append(rows, row)
	}
	return rows
}

func (f *Fake) listAssets(r *http.Request) any {
	return f.assetRows(cmp.Or(r.URL.Query().Get("asset_class"), equity))
}

func (f *Fake) getAsset(r *http.Request) any {
	for _, row := range append(f.assetRows(equity), f.assetRows(crypto)...) {
		if wanted := r.PathValue("symbol"); row.Symbol == wanted || strings.ReplaceAll(row.Symbol, "/", "") == wanted {
			return row
		}
	}
	return missing("asset")
}

type contractRow struct {
	ID           string `json:"id"`
	Symbol       string `json:"symbol"`
	Name         string `json:"name"`
	Status       string `json:"status"`
	Tradable     bool   `json:"tradable"`
	Expiration   string `json:"expiration_date"`
	Underlying   string `json:"underlying_symbol"`
	UnderlyingID string `json:"underlying_asset_id"`
	Type         string `json:"type"`
	Style        string `json:"style"`
	Strike       number `json:"strike_price"`
	Multiplier   number `json:"multiplier"`
	Size         number `json:"size"`
	OpenInterest string `json:"open_interest"`
}

func (f *Fake) contract(symbol string) contractRow {
	tail, multiplier := symbol[len(symbol)-15:], number{f.Assets[symbol].Multiplier}
	return contractRow{
		assetID, symbol, "AAPL option", "active", true, "20" + tail[:2] + "-" + tail[2:4] + "-" + tail[4:6], "AAPL",
		assetID,
		map[byte]string{'C': "call", 'P': "put"}[tail[6]], "american",
		number{decimal.RequireFromString(tail[7:]).Shift(-3)}, multiplier, multiplier, "237",
	}
}

func (f *Fake) getContract(r *http.Request) any {
	if symbol := r.PathValue("symbol"); slices.Contains(f.symbols(option), symbol) {
		return f.contract(symbol)
	}
	return missing("contract")
}

// paginate gives one page, whose token is an offset.
func paginate[Row any](f *Fake, r *http.Request, rows []Row, defaultLimit int) (page []Row, next *string) {
	from, limit := whole(r, "page_token", 0), whole(r, "limit", defaultLimit)
	to := min(from+min(limit, cmp.Or(f.PageSize, limit)), len(rows))
	if to < len(rows) {
		next = new(strconv.Itoa(to))
	}
	return append([]Row{}, rows[from:to]...), next
}

func (f *Fake) listContracts(r *http.Request) any {
	weekend := f.Now().AddDate(0, 0, int(time.Saturday-f.Now().Weekday()))
	var rows []contractRow
	for _, symbol := range f.symbols(option) {
		row := f.contract(symbol)
		if row.Underlying == r.URL.Query().Get("underlying_symbols") &&
			row.Expiration <= formatTime(r, "expiration_date_lte", weekend).Format(time.DateOnly) {
			rows = append(rows, row)
		}
	}
	page, next := paginate(f, r, rows, 100)
	return struct {
		Contracts []contractRow `json:"option_contracts"`
		Next      *string       `json:"next_page_token"`
	}{page, next}
}

func (f *Fake) clock(*http.Request) any {
	return struct {
		Open      bool      `json:"is_open"`
		Time      time.Time `json:"timestamp"`
		NextOpen  time.Time `json:"next_open"`
		NextClose time.Time `json:"next_close"`
	}{!f.Closed, f.Now(), f.Now().AddDate(0, 0, 1), f.Now().Add(time.Hour)}
}

func isWeekend(at time.Time) bool {
	return at.Weekday() == time.Saturday || at.Weekday() == time.Sunday
}

func (f *Fake) calendar(r *http.Request) any {
	type row struct {
		Date         string `json:"date"`
		Open         string `json:"open"`
		Close        string `json:"close"`
		SessionOpen  string `json:"session_open"`
		SessionClose string `json:"session_close"`
		Settlement   string `json:"settlement_date"`
	}
	rows := []row{}
	for day := formatTime(r, "start", f.Now()); !day.After(formatTime(r, "end", f.Now())); day = day.AddDate(0, 0, 1) {
		date, closes := day.Format(time.DateOnly), "16:00"
		if slices.Contains(f.HalfDays, date) {
			closes = "13:00"
		}
		if !isWeekend(day) {
			rows = append(rows, row{date, "09:30", closes, "0400", "2000", date})
		}
	}
	return rows
}

// tick has the fields of a quote and of a trade, in every class. C is a list for stocks, and text for options.
type tick struct {
	Time       time.Time   `json:"t"`
	Bid        api.Decimal `json:"bp"`
	Ask        api.Decimal `json:"ap"`
	Price      api.Decimal `json:"p"`
	BidSize    int         `json:"bs"`
	AskSize    int         `json:"as"`
	Size       int         `json:"s"`
	ID         int         `json:"i"`
	BidVenue   string      `json:"bx"`
	AskVenue   string      `json:"ax"`
	Venue      string      `json:"x"`
	Tape       string      `json:"z"`
	Taker      string      `json:"tks"`
	Conditions any         `json:"c"`
}

type snapshot struct {
	Quote *tick `json:"latestQuote,omitempty"`
	Trade tick  `json:"latestTrade"`
}

func (f *Fake) snapshots(class string) func(*http.Request) any {
	return func(r *http.Request) any {
		symbols, found := strings.Split(r.URL.Query().Get("symbols"), ","), map[string]snapshot{}
		var next *string
		if feed := r.URL.Query().Get("feed"); f.Delayed && (feed == "sip" || feed == "opra") {
			return &refusal{
				Message: "subscription does not permit querying recent SIP data", status: http.StatusForbidden,
			}
		}
		if class == option {
			if len(symbols) > 100 {
				return &refusal{Message: "symbol limit is 100", status: http.StatusBadRequest}
			}
			symbols, next = paginate(f, r, symbols, 100)
		}
		for _, symbol := range symbols {
			if a := f.Assets[symbol]; a != nil && a.Class == class {
				t := tick{f.Now().UTC(), a.Bid, a.ask(), a.Bid, 1, 1, 1, 1, "Q", "Q", "Q", "C", "B", []string{"R"}}
				if class == option {
					t.Conditions = "A"
				}
				found[symbol] = snapshot{&t, t}
				if a.NoQuote {
					found[symbol] = snapshot{nil, t}
				}
			}
		}
		if class == equity {
			return found
		}
		return struct {
			Snapshots map[string]snapshot `json:"snapshots"`
			Next      *string             `json:"next_page_token"`
		}{found, next}
	}
}

type bar struct {
	Time    time.Time `json:"t"`
	Open    float64   `json:"o"`
	High    float64   `json:"h"`
	Low     float64   `json:"l"`
	Close   float64   `json:"c"`
	Volume  int       `json:"v"`
	Trades  int       `json:"n"`
	Average float64   `json:"vw"`
}

var lengths = map[string]time.Duration{
	"1Min": time.Minute, "5Min": 5 * time.Minute, "15Min": 15 * time.Minute, "30Min": 30 * time.Minute,
	"1Hour": time.Hour, "1Day": 24 * time.Hour,
}

// bars go back 3,000 lengths from now. Stocks trade from 04:00 to 20:00 in New York, whose midnight starts their day.
// Each bar opens at the bid and closes a dollar above, with a volume of 100.
func (f *Fake) bars(class string) func(*http.Request) any {
	return func(r *http.Request) any {
		query, latest := r.URL.Query(), f.Now()
		if f.Delayed && class != crypto {
			latest = latest.Add(-15 * time.Minute)
		}
		symbol, length := query.Get("symbols"), lengths[query.Get("timeframe")]
		start, end := formatTime(r, "start", latest.Truncate(24*time.Hour)), formatTime(r, "end", latest)
		switch {
		case length == 0 || whole(r, "limit", 1000) > 10_000 || f.Assets[symbol] == nil ||
			f.Assets[symbol].Class != class || end.Before(start):
			return &refusal{Message: "invalid symbol, timeframe, limit or range", status: http.StatusBadRequest}
		case end.After(latest) && f.Delayed && class != crypto:
			return &refusal{
				Message: "subscription does not permit querying recent SIP data", status: http.StatusForbidden,
			}
		}
		var rows []bar
		price := f.Assets[symbol].Bid.InexactFloat64()
		for back := range 3000 {
			at := latest.Truncate(length).Add(-time.Duration(back) * length).In(newYork)
			open := at.Hour() >= 4 && at.Hour() < 20
			if year, month, day := at.UTC().Date(); length == 24*time.Hour && class != crypto {
				at, open = time.Date(year, month, day, 0, 0, 0, 0, newYork), true
			}
			if !at.Before(start) && !at.After(end) && (class == crypto || open && !isWeekend(at)) {
				k := f.Assets[symbol].factor(at, query.Get("adjustment"))
				rows = append(rows,
					bar{at.UTC(), k * price, k * (price + 2), k * (price - 1), k * (price + 1), 100, 1, k * price})
			}
		}
		if query.Get("sort") != "desc" {
			slices.Reverse(rows)
		}
		page, next := paginate(f, r, rows, 1000)
		reply := struct {
			Bars map[string][]bar `json:"bars"`
			Next *string          `json:"next_page_token"`
		}{map[string][]bar{}, next}
		if len(page) > 0 {
			reply.Bars[symbol] = page
		}
		return reply
	}
}
