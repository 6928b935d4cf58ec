// Package alpacatest is a stateful fake of Alpaca's trading and market data
// APIs. It follows Alpaca's documents and, where they are silent, the strictest
// behaviour that users have reported. It shares no code with the driver.
package alpacatest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// The key pair that the fake accepts.
const (
	KeyID     = "PKFAKEKEYID"
	SecretKey = "fake-secret-key"
)

// Alpaca's asset classes.
const (
	equity = "us_equity"
	option = "us_option"
	crypto = "crypto"
)

const assetID = "b0b6dd9d-8b9b-48a9-ba46-b9d54906e415"

// Fake is one account, and its market. Read and change it through the server's Do.
type Fake struct {
	Now           func() time.Time
	AccountNumber string
	Cash          api.Decimal
	// Closed queues orders in stocks and options, and changes to them, until Open.
	Closed bool
	// Depth, if above 0, is the most that an order fills at each move of the price.
	Depth api.Decimal
	// SlowCancels leaves a cancelled order pending for this many requests.
	SlowCancels int
	// RejectNext makes the next order a 200 with the status rejected.
	RejectNext bool
	// Delayed is the free plan, whose stock bars run 15 minutes behind.
	Delayed bool
	// PageSize, if above 0, cuts pages of bars, snapshots and contracts short.
	PageSize int
	// HalfDays are dates on which the market closes at 13:00.
	HalfDays []string
	// Restrictions are what the account may not do.
	Restrictions Restrictions
	// OptionsLevel is 0 to 3.
	OptionsLevel int

	Faults
	Variants
	Streams Streams

	Assets    map[string]*Asset
	Positions map[string]*Position
	Orders    []*Order
	fills     []fill
	postings  []posting
	actions   []split
	requests  map[rateWindow]int
	ids       int
	routes    *http.ServeMux
}

// Restrictions are flags of the account.
type Restrictions struct {
	AccountBlocked  bool `json:"account_blocked"`
	TradingBlocked  bool `json:"trading_blocked"`
	SuspendedByUser bool `json:"trade_suspended_by_user"`
}

// Asset is a stock, a pair or an option. Its ask is a cent above its bid.
type Asset struct {
	Class      string
	Bid        api.Decimal
	Multiplier api.Decimal
	// NoQuote leaves only a last trade, at Bid. A market order is then refused; a limit order may still fill.
	NoQuote bool
	// Unpriced lists its position with no price, value or profit.
	Unpriced bool
	// A stock had a Split, of new shares for each old one, at SplitAt, and paid a dividend of a fraction Yield of
	// its price at DividendAt. Its split-adjusted bars are level all the same.
	SplitAt, DividendAt time.Time
	Split, Yield        float64
}

// factor is what a bar's split-adjusted prices are multiplied by under an adjustment. The default is raw.
func (a *Asset) factor(at time.Time, adjustment string) float64 {
	factor := 1.0
	if at.Before(a.SplitAt) && adjustment != "split" && adjustment != "all" {
		factor = a.Split
	}
	if at.Before(a.DividendAt) && (adjustment == "dividend" || adjustment == "all") {
		factor *= 1 - a.Yield
	}
	return factor
}

func (a *Asset) ask() api.Decimal { return a.Bid.Add(decimal.New(1, -2)) }

// Position has a negative quantity if it is short.
type Position struct{ Quantity, Price api.Decimal }

// number is an amount of the trading API: a JSON string, and never a JSON number.
type number struct{ api.Decimal }

func (n number) MarshalJSON() ([]byte, error) { return []byte(strconv.Quote(n.String())), nil }

func (n *number) UnmarshalJSON(text []byte) error {
	if text[0] != '"' {
		return fmt.Errorf("%s is not a string", text)
	}
	return n.Decimal.UnmarshalJSON(text)
}

// refusal is Alpaca's error body.
type refusal struct {
	Code    int    `json:"code,omitempty"`
	Message string `json:"message"`
	Reason  string `json:"reject_reason,omitempty"`
	status  int
}

func forbidden(message string) *refusal { return &refusal{40310000, message, "", http.StatusForbidden} }
func missing(what string) *refusal {
	return &refusal{40410000, what + " not found", "", http.StatusNotFound}
}
func invalid(message string) *refusal {
	return &refusal{42210000, message, "", http.StatusUnprocessableEntity}
}

// New returns a paper account with 100,000 dollars. AAPL and SPY are at 200 and 500, BTC/USD at 60,000,
// and AAPL has options at 5 with the strikes 180 to 220, which expire on 2030-01-18 and 2030-02-15.
func New(now func() time.Time) *Fake {
	f := &Fake{
		Now: now, AccountNumber: "PA3FAKE00001", Cash: decimal.New(1, 5), Assets: map[string]*Asset{},
		Positions: map[string]*Position{}, routes: http.NewServeMux(), requests: map[rateWindow]int{}, OptionsLevel: 3,
	}
	for symbol, price := range map[string]int64{"AAPL": 200, "SPY": 500} {
		f.Assets[symbol] = &Asset{
			Class: equity, Bid: decimal.New(price, 0), Multiplier: decimal.New(1, 0),
		}
	}
	for symbol, price := range map[string]int64{"BTC/USD": 60_000, "BTC/USDT": 60_000} {
		f.Assets[symbol] = &Asset{
			Class: crypto, Bid: decimal.New(price, 0), Multiplier: decimal.New(1, 0),
		}
	}
	for _, series := range []string{"300118C", "300118P", "300215C", "300215P"} {
		for strike := 180; strike <= 220; strike += 10 {
			f.AddOption(fmt.Sprintf("AAPL%s%05d000", series, strike), 100)
		}
	}
	for pattern, handle := range map[string]func(*http.Request) any{
		"GET /v2/account": f.account, "GET /v2/positions": f.positions, "GET /v2/account/activities/FILL": f.listFills,
		"GET /v2/account/activities": f.listPostings,
		"GET /v2/orders":             f.listOrders, "GET /v2/orders/{id}": f.getOrder,
		"GET /v2/orders:by_client_order_id": f.getOrder,
		"POST /v2/orders":                   f.postOrder, "PATCH /v2/orders/{id}": f.patchOrder,
		"DELETE /v2/orders/{id}": f.deleteOrder,
		"GET /v2/assets":         f.listAssets, "GET /v2/assets/{symbol}": f.getAsset, "GET /v2/clock": f.clock,
		"GET /v2/calendar":          f.calendar,
		"GET /v2/options/contracts": f.listContracts, "GET /v2/options/contracts/{symbol}": f.getContract,
		"GET /v2/stocks/snapshots": f.snapshots(equity), "GET /v1beta3/crypto/us/snapshots": f.snapshots(crypto),
		"GET /v1beta1/options/snapshots": f.snapshots(option),
		"GET /v2/stocks/bars":            f.bars(equity), "GET /v1beta3/crypto/us/bars": f.bars(crypto),
		"GET /v1beta1/options/bars": f.bars(option), "GET /v1/corporate-actions": f.listActions,
	} {
		f.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			switch reply := handle(r).(type) {
			case nil:
				w.WriteHeader(http.StatusNoContent)
			case *refusal:
				upstreamtest.JSON(w, reply.status, reply)
			default:
				upstreamtest.JSON(w, http.StatusOK, reply)
			}
		})
	}
	return f
}

// AddOption lists a contract on AAPL, at 5.
func (f *Fake) AddOption(symbol string, multiplier int64) {
	f.Assets[symbol] = &Asset{
		Class: option, Bid: decimal.New(5, 0), Multiplier: decimal.New(multiplier, 0),
	}
}

func (f *Fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for _, o := range f.Orders {
		if o.Status == "pending_cancel" && (!f.Closed || !f.CancelsWaitForOpen) {
			o.cancelsIn--
			if o.cancelsIn < 0 {
				f.end(o, cancelled)
			}
		} else if o.Status == cancelled && o.releasesIn > 0 {
			o.releasesIn--
		}
	}
	switch {
	case f.Outage:
		upstreamtest.JSON(w, http.StatusServiceUnavailable, refusal{Message: "service temporary unavailable"})
	case f.overLimit(w, r):
		upstreamtest.JSON(w, http.StatusTooManyRequests, refusal{Message: "too many requests."})
	case r.Header.Get("APCA-API-KEY-ID") != KeyID || r.Header.Get("APCA-API-SECRET-KEY") != SecretKey:
		upstreamtest.JSON(w, http.StatusForbidden, refusal{Message: "forbidden."})
	case r.ContentLength != 0 && r.Header.Get("Content-Type") != "application/json":
		upstreamtest.JSON(w, http.StatusBadRequest, refusal{Code: 40010000, Message: "request body format is invalid"})
	default:
		f.routes.ServeHTTP(w, r)
	}
}

func (f *Fake) newID() string {
	f.ids++
	return fmt.Sprintf("00000000-0000-4000-8000-%012d", f.ids)
}

func (f *Fake) marketValue(symbol string) api.Decimal {
	return f.held(symbol).Mul(f.Assets[symbol].Bid).Mul(f.Assets[symbol].Multiplier)
}

func (f *Fake) held(symbol string) api.Decimal {
	if p := f.Positions[symbol]; p != nil {
		return p.Quantity
	}
	return decimal.Zero
}

func (f *Fake) account(*http.Request) any {
	total := f.Cash
	for symbol := range f.Positions {
		total = total.Add(f.marketValue(symbol))
	}
	return struct {
		ID           string `json:"id"`
		Number       string `json:"account_number"`
		Status       string `json:"status"`
		Currency     string `json:"currency"`
		Cash         number `json:"cash"`
		Equity       number `json:"equity"`
		BuyingPower  number `json:"buying_power"`
		Shorting     bool   `json:"shorting_enabled"`
		OptionsLevel int    `json:"options_trading_level"`
		Restrictions
	}{
		assetID, f.AccountNumber, "ACTIVE", "USD", number{f.Cash}, number{total}, number{f.Cash}, true,
		f.OptionsLevel, f.Restrictions,
	}
}

func (f *Fake) positions(*http.Request) any {
	type row struct {
		AssetID     string  `json:"asset_id"`
		Symbol      string  `json:"symbol"`
		Exchange    string  `json:"exchange"`
		Class       string  `json:"asset_class"`
		Side        string  `json:"side"`
		Quantity    number  `json:"qty"`
		Available   number  `json:"qty_available"`
		Price       number  `json:"avg_entry_price"`
		Current     *number `json:"current_price"`
		Value       *number `json:"market_value"`
		Cost        number  `json:"cost_basis"`
		Profit      *number `json:"unrealized_pl"`
		ProfitPct   number  `json:"unrealized_plpc"`
		Intraday    number  `json:"unrealized_intraday_pl"`
		IntradayPct number  `json:"unrealized_intraday_plpc"`
		Yesterday   number  `json:"lastday_price"`
		Change      number  `json:"change_today"`
		Marginable  bool    `json:"asset_marginable"`
	}
	rows := []row{}
	f.continueFills()
	if f.OmitPositions > 0 {
		f.OmitPositions--
		return rows
	}
	for _, symbol := range slices.Sorted(maps.Keys(f.Positions)) {
		p, a, side, free := f.Positions[symbol], f.Assets[symbol], "long", f.available(symbol, nil)
		if p.Quantity.IsNegative() {
			side, free = "short", free.Neg()
		}
		cost := p.Quantity.Mul(p.Price).Mul(a.Multiplier)
		rows = append(rows, row{
			AssetID: assetID, Symbol: strings.ReplaceAll(symbol, "/", ""), Exchange: "NASDAQ", Class: a.Class,
			Side: side, Quantity: number{p.Quantity}, Available: number{free},
			Price: number{p.Price}, Current: &number{a.Bid}, Value: &number{f.marketValue(symbol)}, Cost: number{cost},
			Profit: &number{f.marketValue(symbol).Sub(cost)},
		})
		if last := &rows[len(rows)-1]; a.Unpriced {
			last.Current, last.Value, last.Profit = nil, nil, nil
		}
	}
	return rows
}

func whole(r *http.Request, name string, fallback int) int {
	if value, err := strconv.Atoi(r.URL.Query().Get(name)); err == nil {
		return value
	}
	return fallback
}

func formatTime(r *http.Request, name string, fallback time.Time) time.Time {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if value, err := time.Parse(layout, r.URL.Query().Get(name)); err == nil {
			return value
		}
	}
	return fallback
}
