package kite_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/broker/kite"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func exception(status int, kind, message string) upstreamtest.Fault {
	return upstreamtest.Answer(status, `{"status":"error","error_type":"`+kind+`","message":"`+message+`"}`)
}

func TestAnOrderWhoseReplyIsLostExistsOnce(t *testing.T) {
	for name, fault := range map[string]upstreamtest.Fault{
		"cut off":   upstreamtest.DropReply,
		"web page":  upstreamtest.AfterActing(upstreamtest.HTMLPage(502)),
		"network":   upstreamtest.AfterActing(exception(400, "NetworkException", "No reply from the OMS")),
		"timed out": upstreamtest.AfterActing(exception(400, "OrderException", "Order request timed out")),
		"no id":     upstreamtest.AfterActing(upstreamtest.Answer(200, `{"status":"success","data":{}}`)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newFixture(t)
			r.Once("POST /orders/regular", fault)
			r.Is(api.Filled, r.Place(buyShares).Status)
			r.holds(protectedShares)
			r.Is(1, r.Count("POST /orders/regular"))
		})
	}
}

func TestAnOrderThatIsNotListedIsNotProvedUnplaced(t *testing.T) {
	r := newFixture(t)
	_, err := r.driver.Order(t.Context(), broker.Ref{ClientID: "ABSENT", SentAt: r.Now().Add(-time.Hour)})
	r.Is(true, err != nil && !errors.Is(err, broker.ErrNeverPlaced))
}

func TestRefusalsKeepKitesReason(t *testing.T) {
	for words, fault := range map[string]upstreamtest.Fault{
		"Markets are closed":    exception(400, "InputException", "Markets are closed right now."),
		"Insufficient margin":   exception(200, "MarginException", "Insufficient margin"),
		"not allowed to place":  exception(403, "PermissionException", "This IP is not allowed to place orders"),
		"rate limit is reached": exception(429, "NetworkException", "Too many requests"),
	} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			r := newFixture(t)
			r.Once("POST /orders/regular", fault)
			_, err := brokertest.Try(r, r.Desk.PlaceOrder, buyShares)
			r.Fails(err, api.BrokerRejected, words)
			r.Is(1, r.Count("POST"))
		})
	}
}

func TestAnOrderWithAnIDMayStillBeRejected(t *testing.T) {
	r := newFixture(t, func(r *fixture) {
		r.Policy.Limits.RequireStop, r.Policy.Limits.MaxPositionPct =
			new(false), r.Policy.Limits.MaxPositionPct.Shift(3)
	})
	_, err := brokertest.Try(r, r.Desk.PlaceOrder, `{"symbol":"NSE:INFY","side":"buy","quantity":100000}`)
	r.Fails(err, api.BrokerRejected, "Insufficient funds")
}

func TestACancelledOrderKeepsWhatFilled(t *testing.T) {
	r := newFixture(t)
	id := r.Place(bidShares).OrderID
	r.FillPart(4)
	r.Is(api.PartiallyFilled, r.order(id).Status)
	cancelled := brokertest.Call(r, r.Desk.CancelOrder, `{"orderID":"`+id+`"}`).Orders[0]
	r.Is("[cancelled 4]", []any{cancelled.Status, cancelled.FilledQuantity})
	r.holds("long 4 NSE:INFY stop 1450")
}

func TestAMarketCloseLeftRestingCanBeReplaced(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.Place(buyFuture)
	r.Do(func() { r.Frozen = true })
	r.Is(api.Accepted, brokertest.Call(r, r.Desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT"}`).Status)
	r.Is(1, len(r.Legs()))
	r.Do(func() { r.Frozen = false })
	r.Advance(11 * time.Second)
	r.Is(api.Filled, brokertest.Call(r, r.Desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT"}`).Status)
	r.Move(kitetest.Future, 24000)
	r.holds()
}

func TestWhatIsLackingIsRefusedWithNothingSent(t *testing.T) {
	r := newFixture(t)
	for arguments, words := range map[string]string{
		`{"symbol":"NSE:INFY","side":"sellShort","quantity":1,"stopLoss":1550}`:                              "short positions",
		`{"symbol":"NSE:INFY","side":"buy","quantity":1,"type":"limit","limitPrice":1400,"stopLoss":1350}`:   "gtc orders",
		`{"symbol":"NFO:NIFTY40JAN24000CE","side":"buy","lots":1,"type":"stop","stopPrice":210,"tif":"day"}`: "stop orders",
		`{"symbol":"NSE:NIFTY 50","side":"buy","quantity":1}`:                                                "is an index",
		`{"symbol":"MCX:GOLDM40FEBFUT","side":"buy","quantity":1}`:                                           "how many units",
	} {
		_, err := brokertest.Try(r, r.Desk.PlaceOrder, arguments)
		r.Fails(err, api.Unsupported, words)
	}
	r.Is(0, r.Count("POST"))
}

func TestRealMoneyNeedsLive(t *testing.T) {
	r := newFixture(t, func(r *fixture) { r.Policy.Live = false })
	_, err := brokertest.Try(r, r.Desk.PlaceOrder, buyShares)
	r.Fails(err, api.RiskRejected, "live: true")
	r.Is(0, r.Count("POST"))
}

func TestProducts(t *testing.T) {
	r := newFixture(t)
	r.Trade("SELL", 7, "NSE", "INFY", "MIS")
	r.holds("short 7 NSE:INFY stop <nil>")
	_, err := brokertest.Try(r, r.Desk.ModifyPosition, `{"symbol":"NSE:INFY","stopLoss":1550}`)
	r.Fails(err, api.Unsupported, "as MIS")
	brokertest.Call(r, r.Desk.ClosePosition, `{"symbol":"NSE:INFY"}`)
	r.Contains(string(r.Requests("POST /orders/regular")[0].Body), "product=MIS", "market_protection=-1")
	r.holds()

	r = newFixture(t, intraday)
	r.Place(`{"symbol":"NSE:INFY","side":"sellShort","quantity":7,"stopLoss":1550}`)
	r.Is(api.HeldByGateway, brokertest.Call(r, r.Desk.GetPositions, `{}`).Positions[0].StopHeldBy)
	r.Move(kitetest.Share, 1560)
	r.holds()
	r.Is(0, r.Count("POST /gtt"))
}

func TestProfitIsAgainstTheCostOfAnEarlierDay(t *testing.T) {
	r := newFixture(t)
	r.Trade("SELL", 130, "NFO", "NIFTY40JANFUT", "NRML")
	r.nextDay()
	r.Move(kitetest.Future, 23899.95)
	r.Trade("BUY", 195, "NFO", "NIFTY40JANFUT", "NRML")
	r.Move(kitetest.Future, 23880)
	account := brokertest.Must(r.driver.Account(t.Context()))(t)
	r.Is("[10011700 194025]", []any{account.Equity, account.MarginUsed}) // 13000 − 1300 gained; 65 × 23880 ÷ 8
	r.Trade("SELL", 65, "NFO", "NIFTY40JANFUT", "NRML")
	fills, cursor, err := r.driver.Fills(t.Context(), "")
	// 130 × (24000 − 23900); 65 × (23880 − 23900).
	r.Is("[13000 -1300 <nil>]", []any{fills[0].RealizedPnl, fills[1].RealizedPnl, err})

	before := r.Count("")
	fills, _, err = r.driver.Fills(t.Context(), cursor)
	r.Is("[0 <nil> 1]", []any{len(fills), err, r.Count("") - before})
}

func TestAFailedReadIsNeverAnEmptyAccount(t *testing.T) {
	r := newFixture(t)
	r.Place(buyShares)
	for _, path := range []string{"/orders", "/gtt", "/holdings", "/positions", "/user/margins", "/trades"} {
		for _, fault := range []upstreamtest.Fault{
			upstreamtest.HTMLPage(200), upstreamtest.Answer(200, `{}`), exception(400, "DataException", "Bad data"),
		} {
			r.Always(path, fault)
			_, accountErr := r.driver.Account(t.Context())
			_, _, fillsErr := r.driver.Fills(t.Context(), "")
			r.Fails(errors.Join(accountErr, fillsErr), api.BrokerUnavailable, "Kite")
			r.Mend()
		}
	}
}

func TestTheTokenIsReplacedWithoutARestart(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	r := newFixture(t, func(r *fixture) { r.settings.DailyToken = upstream.DailyToken{TokenFile: file} })
	with := func(token string) error {
		r.Is(nil, os.WriteFile(file, []byte(token), 0o600))
		_, err := r.driver.Account(t.Context())
		return err
	}
	_, err := r.driver.Account(t.Context())
	r.Fails(err, api.BrokerUnavailable, "tokenFile cannot be read")
	r.Fails(with(`{"access_token": "x"}`), api.BrokerUnavailable, "nothing else")
	err = with("yesterdaystoken\n")
	r.Fails(err, api.BrokerUnavailable, "06:00 IST", "write it to the tokenFile")
	r.Is("[1 false]", []any{r.Count(""), strings.Contains(err.Error(), "yesterdaystoken")})
	r.Is(nil, with(kitetest.Token+"\r\n"))
}

func TestBadSettingsAreNamed(t *testing.T) {
	token := upstream.DailyToken{Token: "t"}
	for words, settings := range map[string]kite.Settings{
		"tokenFile or token": {}, "CNC, MIS or MTF": {DailyToken: token, Product: "NRML"},
		"NRML or MIS":  {DailyToken: token, DerivativeProduct: "CNC"},
		"ipv4 or ipv6": {DailyToken: token, AddressFamily: "both"},
	} {
		_, err := kite.New(settings, upstream.Env{})
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an error with %q", err, words)
		}
	}
}

func TestAnotherUsersTokenIsAConflict(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	r := newFixture(t, func(r *fixture) { r.settings.DailyToken = upstream.DailyToken{TokenFile: file} })
	r.Must(os.WriteFile(file, []byte(kitetest.Token), 0o600))
	brokertest.Call(r, r.Desk.GetPositions, `{}`)
	brokertest.Call(r, r.Desk.GetPositions, `{}`)
	r.Is(1, r.Count("/user/profile"))
	r.Do(func() { r.Token, r.UserID = "anothertoken", "XY0002" })
	r.Is(nil, os.WriteFile(file, []byte("anothertoken"), 0o600))
	_, err := brokertest.Try(r, r.Desk.GetPositions, `{}`)
	r.Fails(err, api.Conflict, "its own key")
}

// A GTT places a limit order, which is 2% through its trigger unless the cap is nearer.
func TestATriggersLimitIsWithinItsCap(t *testing.T) {
	r := newFixture(t)
	order := brokertest.Call(r, r.Desk.SetupSwingTrade,
		`{"symbol": "NSE:INFY", "entryPrice": 1520, "stopLoss": 1500, "takeProfit": 1600, "quantity": 5}`)
	r.Is("1530 1530", order.PriceCap, r.Legs()[0].Limit)
	changed := brokertest.Call(r, r.Desk.ModifyOrder, `{"orderID": "`+order.OrderID+`", "stopLoss": 1510}`)
	r.Is("1525 1525", changed.PriceCap, r.Legs()[0].Limit)
	r.Move(kitetest.Share, 1526)
	r.Advance(time.Minute)
	r.holds()
}
