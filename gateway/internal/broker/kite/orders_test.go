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
			r := newRig(t)
			r.Once("POST /orders", fault)
			is(t, r.place(buyShares).Status, api.Filled)
			r.holds(guardedShares)
			is(t, r.Count("POST /orders"), 1)
		})
	}
}

func TestAnOrderThatIsNotListedIsNotProvedUnplaced(t *testing.T) {
	r := newRig(t)
	_, err := r.driver.Order(t.Context(), broker.Ref{ClientID: "ABSENT", SentAt: r.env.Now().Add(-time.Hour)})
	is(t, err != nil && !errors.Is(err, broker.ErrNeverPlaced), true)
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
			r := newRig(t)
			r.Once("POST /orders", fault)
			_, err := try(r, r.desk.PlaceOrder, buyShares)
			fails(t, err, api.BrokerRejected, words)
			is(t, r.Count("POST"), 1)
		})
	}
}

func TestAnOrderWithAnIDMayStillBeRejected(t *testing.T) {
	r := newRig(t, func(r *rig) {
		r.policy.Limits.RequireStop, r.policy.Limits.MaxPositionPct = new(false), r.policy.Limits.MaxPositionPct.Shift(3)
	})
	_, err := try(r, r.desk.PlaceOrder, `{"symbol":"NSE:INFY","side":"buy","quantity":100000}`)
	fails(t, err, api.BrokerRejected, "Insufficient funds")
}

func TestACancelledOrderKeepsWhatFilled(t *testing.T) {
	r := newRig(t)
	id := r.place(bidShares).OrderID
	r.FillPart(4)
	is(t, r.order(id).Status, api.PartiallyFilled)
	cancelled := call(r, r.desk.CancelOrder, `{"orderID":"`+id+`"}`).Orders[0]
	is(t, []any{cancelled.Status, cancelled.FilledQuantity}, "[cancelled 4]")
	r.holds("long 4 NSE:INFY stop 1450")
}

func TestAMarketCloseLeftRestingCanBeReplaced(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.place(buyFuture)
	r.Do(func() { r.Frozen = true })
	is(t, call(r, r.desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT"}`).Status, api.Accepted)
	is(t, len(r.Legs()), 1)
	r.Do(func() { r.Frozen = false })
	r.wait(11 * time.Second)
	is(t, call(r, r.desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT"}`).Status, api.Filled)
	r.Move(kitetest.Future, 24000)
	r.holds()
}

func TestWhatIsLackingIsRefusedWithNothingSent(t *testing.T) {
	r := newRig(t)
	for arguments, words := range map[string]string{
		`{"symbol":"NSE:INFY","side":"sellShort","quantity":1,"stopLoss":1550}`:                              "short positions",
		`{"symbol":"NSE:INFY","side":"buy","quantity":1,"type":"limit","limitPrice":1400,"stopLoss":1350}`:   "gtc orders",
		`{"symbol":"NFO:NIFTY40JAN24000CE","side":"buy","lots":1,"type":"stop","stopPrice":210,"tif":"day"}`: "stop orders",
		`{"symbol":"NSE:NIFTY 50","side":"buy","quantity":1}`:                                                "is an index",
		`{"symbol":"MCX:GOLDM40FEBFUT","side":"buy","quantity":1}`:                                           "how many units",
	} {
		_, err := try(r, r.desk.PlaceOrder, arguments)
		fails(t, err, api.Unsupported, words)
	}
	is(t, r.Count("POST"), 0)
}

func TestRealMoneyNeedsLive(t *testing.T) {
	r := newRig(t, func(r *rig) { r.policy.Live = false })
	_, err := try(r, r.desk.PlaceOrder, buyShares)
	fails(t, err, api.RiskRejected, "live: true")
	is(t, r.Count("POST"), 0)
}

func TestProducts(t *testing.T) {
	r := newRig(t)
	r.Trade("SELL", 7, "NSE", "INFY", "MIS")
	r.holds("short 7 NSE:INFY stop <nil>")
	_, err := try(r, r.desk.ModifyPosition, `{"symbol":"NSE:INFY","stopLoss":1550}`)
	fails(t, err, api.Unsupported, "as MIS")
	call(r, r.desk.ClosePosition, `{"symbol":"NSE:INFY"}`)
	says(t, string(r.Requests("POST /orders")[0].Body), "product=MIS", "market_protection=-1")
	r.holds()

	r = newRig(t, intraday)
	r.place(`{"symbol":"NSE:INFY","side":"sellShort","quantity":7,"stopLoss":1550}`)
	is(t, call(r, r.desk.GetPositions, `{}`).Positions[0].StopHeldBy, api.HeldByGateway)
	r.Move(kitetest.Share, 1560)
	r.holds()
	is(t, r.Count("POST /gtt"), 0)
}

func TestProfitIsAgainstTheCostOfAnEarlierDay(t *testing.T) {
	r := newRig(t)
	r.Trade("SELL", 130, "NFO", "NIFTY40JANFUT", "NRML")
	r.nextDay()
	r.Move(kitetest.Future, 23899.95)
	r.Trade("BUY", 195, "NFO", "NIFTY40JANFUT", "NRML")
	r.Move(kitetest.Future, 23880)
	account := must(r.driver.Account(t.Context()))(t)
	is(t, []any{account.Equity, account.MarginUsed}, "[10011700 194025]") // 13000 − 1300 gained; 65 × 23880 ÷ 8
	r.Trade("SELL", 65, "NFO", "NIFTY40JANFUT", "NRML")
	fills, cursor, err := r.driver.Fills(t.Context(), "")
	is(t, []any{fills[0].RealizedPnl, fills[1].RealizedPnl, err}, "[13000 -1300 <nil>]") // 130 × (24000 − 23900); 65 × (23880 − 23900)

	before := r.Count("")
	fills, _, err = r.driver.Fills(t.Context(), cursor)
	is(t, []any{len(fills), err, r.Count("") - before}, "[0 <nil> 1]")
}

func TestAFailedReadIsNeverAnEmptyAccount(t *testing.T) {
	r := newRig(t)
	r.place(buyShares)
	for _, path := range []string{"/orders", "/gtt", "/holdings", "/positions", "/user/margins", "/trades"} {
		for _, fault := range []upstreamtest.Fault{upstreamtest.HTMLPage(200), upstreamtest.Answer(200, `{}`), exception(400, "DataException", "Bad data")} {
			r.Always(path, fault)
			_, unread := r.driver.Account(t.Context())
			_, _, unbooked := r.driver.Fills(t.Context(), "")
			fails(t, errors.Join(unread, unbooked), api.BrokerUnavailable, "Kite")
			r.Mend()
		}
	}
}

func TestTheTokenIsReplacedWithoutARestart(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	r := newRig(t, func(r *rig) { r.settings.DailyToken = upstream.DailyToken{TokenFile: file} })
	with := func(token string) error {
		is(t, os.WriteFile(file, []byte(token), 0o600), nil)
		_, err := r.driver.Account(t.Context())
		return err
	}
	_, err := r.driver.Account(t.Context())
	fails(t, err, api.BrokerUnavailable, "tokenFile cannot be read")
	fails(t, with(`{"access_token": "x"}`), api.BrokerUnavailable, "nothing else")
	err = with("yesterdaystoken\n")
	fails(t, err, api.BrokerUnavailable, "06:00 IST", "write it to the tokenFile")
	is(t, []any{r.Count(""), strings.Contains(err.Error(), "yesterdaystoken")}, "[1 false]")
	is(t, with(kitetest.Token+"\r\n"), nil)
}

func TestBadSettingsAreNamed(t *testing.T) {
	token := upstream.DailyToken{Token: "t"}
	for words, settings := range map[string]kite.Settings{
		"tokenFile or token": {}, "CNC, MIS or MTF": {DailyToken: token, Product: "NRML"}, "NRML or MIS": {DailyToken: token, DerivativeProduct: "CNC"},
	} {
		_, err := kite.New(settings, upstream.Env{})
		is(t, err != nil && strings.Contains(err.Error(), words), true)
	}
}

func TestAnotherUsersTokenIsAConflict(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	is(t, os.WriteFile(file, []byte(kitetest.Token), 0o600), nil)
	r := newRig(t, func(r *rig) { r.settings.DailyToken = upstream.DailyToken{TokenFile: file} })
	call(r, r.desk.GetPositions, `{}`)
	call(r, r.desk.GetPositions, `{}`)
	is(t, r.Count("/user/profile"), 1)
	r.Do(func() { r.Token, r.UserID = "anothertoken", "XY0002" })
	is(t, os.WriteFile(file, []byte("anothertoken"), 0o600), nil)
	_, err := try(r, r.desk.GetPositions, `{}`)
	fails(t, err, api.Conflict, "its own key")
}
