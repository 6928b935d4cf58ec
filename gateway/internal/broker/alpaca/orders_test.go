package alpaca_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/alpaca"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
	"github.com/tickside/tickside/internal/trading/risk"
)

const buyOne = `"symbol":"AAPL","side":"buy","quantity":1`

func TestALostReplyLeavesOneOrder(t *testing.T) {
	for _, fault := range []upstreamtest.Fault{upstreamtest.DropReply, upstreamtest.AfterActing(upstreamtest.HTMLPage(504)), upstreamtest.AfterActing(upstreamtest.Answer(200, "{}"))} {
		w := newWorld(t)
		w.Once(posts, fault)
		order := w.buy(stopAndTarget)
		w.is("filled true 1 10", order.Status, *order.Protected, w.Count(posts), w.positions()[0].Quantity)
	}
}

func TestNotFoundIsProofOnlyMuchLater(t *testing.T) {
	w := inParallel(t)
	ref := broker.Ref{ClientID: "TEST000000001", SentAt: w.now()}
	never := func() bool {
		_, err := w.driver.Order(t.Context(), ref)
		return errors.Is(err, broker.ErrNeverPlaced)
	}
	w.wait(time.Minute)
	w.is("false", never())
	w.wait(time.Hour)
	w.Once("by_client_order_id", upstreamtest.HTMLPage(404))
	w.is("false true", never(), never())
}

func TestRefusalsKeepAlpacasReason(t *testing.T) {
	w := inParallel(t)
	w.Do(func() { w.fake.RejectNext = true })
	_, err := w.order(buyOne)
	w.fails(err, api.BrokerRejected, "then rejected it")

	_, err = w.driver.Place(t.Context(), w.request("AAPL", api.Buy, "9000", ""))
	w.fails(err, api.BrokerRejected, "403: insufficient buying power")

	w.Once(posts, upstreamtest.Answer(429, `{"message":"too many requests."}`, "X-RateLimit-Reset", strconv.FormatInt(w.now().Unix()+40, 10)))
	_, err = w.order(buyOne)
	w.fails(err, api.BrokerRejected, "try again in 40s")
	w.is("3", w.Count(posts))
	w.Do(func() { w.is("0", len(w.fake.Positions)) })
}

func TestAFailedReadIsNeverAnEmptyList(t *testing.T) {
	w := inParallel(t)
	for _, fault := range []upstreamtest.Fault{upstreamtest.HTMLPage(200), upstreamtest.Answer(200, "null"), upstreamtest.Answer(200, `{"message":"oops"}`)} {
		for _, path := range []string{"/v2/account", "/v2/orders", "/v2/positions"} {
			w.Once(path, fault)
			_, err := ask(w, w.desk.GetPositions, "")
			w.fails(err, api.BrokerUnavailable, "Alpaca")
		}
		w.Always("FILL", fault)
		_, err := w.order(buyOne)
		w.fails(err, api.RiskRejected, "fills cannot be read")
		w.Mend()
	}
	w.is("0", w.writes())
}

func TestRefusedKeysSayWhatToRenew(t *testing.T) {
	w := inParallel(t)
	w.driver = w.connect("revoked-secret")
	w.openDesk(config.DefaultPolicy())
	_, err := w.order(buyOne)
	w.fails(err, api.BrokerUnavailable, "set keyID and secretKey")
	w.is("1 false", w.Count(""), strings.Contains(err.Error(), "revoked-secret"))
}

func TestRealMoneyNeedsLive(t *testing.T) {
	w := inParallel(t)
	w.Do(func() { w.fake.AccountNumber = "010203ABCD" })
	_, err := w.order(buyOne + `,"stopLoss":190`)
	w.fails(err, api.RiskRejected, "live: true")
	w.is("0", w.writes())

	policy := config.DefaultPolicy()
	policy.Live, policy.Approval = true, &risk.Approval{Never: true}
	w.openDesk(policy)
	order := w.buy(`"stopLoss":190`)
	w.is("live filled", order.Mode, order.Status)
}

// These drivers are only made, and so contact nothing.
func TestTheAddressSetsTheMode(t *testing.T) {
	for url, want := range map[string]api.Mode{
		"": api.Practice, "https://paper-api.alpaca.markets/v2": api.Practice, "https://api.alpaca.markets": api.Live,
		"http://127.0.0.1:9/paper-api.alpaca.markets": api.Live, "http://api.alpaca.markets": "", "paper": "",
	} {
		driver, err := alpaca.New(alpaca.Settings{KeyID: "key", SecretKey: "secret", URL: url}, upstream.Env{Now: time.Now})
		if (err != nil) != (want == "") || err == nil && driver.Mode() != want {
			t.Errorf("%q: want the mode %q; the error is %v", url, want, err)
		}
	}
}

func TestWhatAlpacaLacksIsRefusedUnsent(t *testing.T) {
	w := inParallel(t)
	for _, members := range []string{
		`"symbol":"BTC/USD","side":"buy","quantity":0.1,"type":"stop","stopPrice":61000`,
		`"symbol":"BTC/USD","side":"buy","quantity":0.1,"type":"limit","limitPrice":59000,"tif":"day"`,
		`"symbol":"BTC/USD","side":"sellShort","quantity":0.1`,
		`"symbol":"BTC/USDT","side":"buy","quantity":0.1`,
		`"symbol":"` + call200 + `","side":"buy","lots":1,"type":"limit","limitPrice":4`,
	} {
		_, err := w.order(members)
		w.fails(err, api.Unsupported, "")
	}
	_, err := w.driver.Place(t.Context(), w.request(call200, api.Buy, "100", "4"))
	w.fails(err, api.Unsupported, "no gtc orders")
	w.is("0", w.writes())
}

func TestEveryPageOfOrdersIsRead(t *testing.T) {
	w := inParallel(t)
	for _, total := range []int{500, 501} {
		w.Do(func() {
			for len(w.fake.Orders) < total {
				w.fake.Add("SPY", "buy", number("1"), number("1"))
			}
		})
		w.is(strconv.Itoa(total), len(must(w.driver.Account(t.Context()))(w).Working))
	}
}

func TestAnOrderIsFollowedThroughAChangeWhoseReplyWasLost(t *testing.T) {
	w := inParallel(t)
	request := w.request("AAPL", api.Buy, "2", "195")
	ref := broker.Ref{ID: must(w.driver.Place(t.Context(), request))(w).ID, ClientID: request.ClientID}
	w.Once("PATCH", upstreamtest.DropReply)
	request.LimitPrice = new(number("196"))
	_, err := w.driver.Modify(t.Context(), ref, request)
	w.fails(err, api.OutcomeUnknown, "")
	found := must(w.driver.Order(t.Context(), ref))(w)
	w.is("196 true", found.LimitPrice, found.ClientID == request.ClientID)
	must(0, w.driver.Cancel(t.Context(), ref))(w)
	w.resting()

	_, err = w.driver.Place(t.Context(), request) // an id stays taken, so this is no proof that nothing exists
	w.fails(err, api.OutcomeUnknown, "must be unique")
}

func TestAnOrderThatFillsBeforeItsReplacementStands(t *testing.T) {
	w := inParallel(t)
	request := w.request("AAPL", api.Buy, "2", "195")
	ref := broker.Ref{ID: must(w.driver.Place(t.Context(), request))(w).ID}
	request.LimitPrice = new(number("194"))
	ref.ID = must(w.driver.Modify(t.Context(), ref, request))(w).ID
	w.Do(func() { w.fake.Orders[0].Status = "pending_replace" })
	w.is("1", len(must(w.driver.Account(t.Context()))(w).Working))
	w.Do(func() { w.fake.Orders[1].Status = "rejected" })
	w.move("AAPL", "194.9")
	order := must(w.driver.Order(t.Context(), ref))(w)
	w.is("filled 2", order.Status, order.FilledQuantity)
}

func TestChangesToAWaitingBracket(t *testing.T) {
	w := inParallel(t)
	id := fmt.Sprintf(`"orderID":%q,`, w.buy(`"type":"limit","limitPrice":195,`+stopAndTarget).OrderID)
	must(ask(w, w.desk.ModifyOrder, id+`"limitPrice":196,"stopLoss":192`))(w)
	for _, change := range []string{`"quantity":5`, `"removeStop":true`, `"type":"market"`, `"tif":"day"`} {
		_, err := ask(w, w.desk.ModifyOrder, id+change)
		w.fails(err, api.Unsupported, "cancel the order and place another")
	}
	w.move("AAPL", "195.5")
	w.is("192", w.positions()[0].StopLoss)
	w.resting(target, "sell 10 stop 192 gtc")
}

func TestAPartlyFilledOrderIsNotReplaced(t *testing.T) {
	w := inParallel(t)
	w.Do(func() { w.fake.Depth = number("4") })
	id := fmt.Sprintf(`"orderID":%q`, w.buy(`"type":"limit","limitPrice":201`).OrderID)
	_, err := ask(w, w.desk.ModifyOrder, id+`,"limitPrice":200`)
	w.fails(err, api.Unsupported, "filled in part")
	cancelled := must(ask(w, w.desk.CancelOrder, id))(w).Orders[0]
	w.is("cancelled 4", cancelled.Status, cancelled.FilledQuantity)
}

func TestCryptoKeepsItsSlashAndTheGatewayHoldsItsStop(t *testing.T) {
	w := inParallel(t)
	must(w.order(`"symbol":"btcusd","side":"buy","quantity":0.123456789,"stopLoss":59000`))(w)
	w.lastPost(`{"symbol":"BTC/USD","side":"buy","type":"market","qty":"0.123456789","time_in_force":"gtc"}`)
	w.Do(func() { w.fake.Positions["BTC/USD"].Quantity = number("0.123148147") }) // the fee is paid in coins
	held := w.positions()[0]
	w.is("BTC/USD 59000 gateway", held.Symbol, held.StopLoss, held.StopHeldBy)
	w.move("BTC/USD", "58900")
	w.is("0", len(w.positions()))
	w.lastPost(`{"symbol":"BTC/USD","side":"sell","type":"market","qty":"0.123148147","time_in_force":"gtc"}`)
}

func TestARouteThatIsNotFoundProvesNothing(t *testing.T) {
	w := inParallel(t)
	w.Once("by_client_order_id", upstreamtest.Answer(404, `{"message":"Not Found"}`))
	_, err := w.driver.Order(t.Context(), broker.Ref{ClientID: "TEST000000001", SentAt: w.now().Add(-time.Hour)})
	w.fails(err, api.NotFound, "Not Found")
}
