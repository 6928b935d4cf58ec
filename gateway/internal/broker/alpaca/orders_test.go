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
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
	"github.com/tickside/tickside/internal/trading/risk"
)

const buyOne = `"symbol":"AAPL","side":"buy","quantity":1`

func TestALostReplyLeavesOneOrder(t *testing.T) {
	for _, fault := range []upstreamtest.Fault{
		upstreamtest.DropReply, upstreamtest.AfterActing(upstreamtest.HTMLPage(504)),
		upstreamtest.AfterActing(upstreamtest.Answer(200, "{}")),
	} {
		w := newFixture(t)
		w.Once(posts, fault)
		order := w.buy(stopAndTarget)
		w.Is("filled true 1 10", order.Status, *order.Protected, w.Count(posts), w.Positions()[0].Quantity)
	}
}

func TestNotFoundIsProofOnlyMuchLater(t *testing.T) {
	w := inParallel(t)
	ref := broker.Ref{ClientID: "TEST000000001", SentAt: w.Now()}
	never := func() bool {
		_, err := w.driver.Order(t.Context(), ref)
		return errors.Is(err, broker.ErrNeverPlaced)
	}
	w.Advance(time.Minute)
	w.Is("false", never())
	w.Advance(time.Hour)
	w.Once("by_client_order_id", upstreamtest.HTMLPage(404))
	w.Is("false true", never(), never())
}

func TestRefusalsKeepAlpacasReason(t *testing.T) {
	w := inParallel(t)
	w.Do(func() { w.fake.RejectNext = true })
	_, err := w.order(buyOne)
	w.Fails(err, api.BrokerRejected, "then rejected it")

	_, err = w.driver.Place(t.Context(), w.request("AAPL", api.Buy, "9000", ""))
	w.Fails(err, api.BrokerRejected, "403: insufficient buying power")

	w.Once(posts, upstreamtest.Answer(429, `{"message":"too many requests."}`, "X-RateLimit-Reset",
		strconv.FormatInt(w.Now().Unix()+40, 10)))
	_, err = w.order(buyOne)
	w.Fails(err, api.BrokerRejected, "try again in 40s")
	w.Is("3", w.Count(posts))
	w.Do(func() { w.Is("0", len(w.fake.Positions)) })
}

func TestAFailedReadIsNeverAnEmptyList(t *testing.T) {
	w := inParallel(t)
	for _, fault := range []upstreamtest.Fault{
		upstreamtest.HTMLPage(200), upstreamtest.Answer(200, "null"), upstreamtest.Answer(200, `{"message":"oops"}`),
	} {
		for _, path := range []string{"/v2/account", "/v2/orders", "/v2/positions"} {
			w.Once(path, fault)
			_, err := ask(w, w.Desk.GetPositions, "")
			w.Fails(err, api.BrokerUnavailable, "Alpaca")
		}
		w.Always("FILL", fault)
		_, err := w.order(buyOne)
		w.Fails(err, api.RiskRejected, "fills cannot be read")
		w.Mend()
	}
	w.Is("0", w.writes())
}

func TestRefusedKeysSayWhatToRenew(t *testing.T) {
	w := inParallel(t)
	w.driver = w.connect("revoked-secret")
	w.OpenDesk("main", "alpaca", w.driver)
	_, err := w.order(buyOne)
	w.Fails(err, api.BrokerUnavailable, "set keyID and secretKey")
	w.Is("1 false", w.Count(""), strings.Contains(err.Error(), "revoked-secret"))
}

func TestRealMoneyNeedsLive(t *testing.T) {
	w := inParallel(t)
	w.Do(func() { w.fake.AccountNumber = "010203ABCD" })
	_, err := w.order(buyOne + `,"stopLoss":190`)
	w.Fails(err, api.RiskRejected, "live: true")
	w.Is("0", w.writes())

	policy := config.DefaultPolicy()
	policy.Live, policy.Approval = true, &risk.Approval{Never: true}
	w.Policy = policy
	w.OpenDesk("main", "alpaca", w.driver)
	order := w.buy(`"stopLoss":190`)
	w.Is("live filled", order.Mode, order.Status)
}

// These drivers are only made, and so contact nothing.
func TestTheAddressSetsTheMode(t *testing.T) {
	for url, want := range map[string]api.Mode{
		"": api.Practice, "https://paper-api.alpaca.markets/v2": api.Practice, "https://api.alpaca.markets": api.Live,
		"http://127.0.0.1:9/paper-api.alpaca.markets": api.Live, "http://api.alpaca.markets": "", "paper": "",
	} {
		driver, err := alpaca.New(alpaca.Settings{KeyID: "key", SecretKey: "secret", URL: url},
			upstream.Env{Now: time.Now})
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
		`"symbol":"` + call200 + `","side":"buy","lots":1,"type":"limit","limitPrice":4,"tif":"ioc"`,
	} {
		_, err := w.order(members)
		w.Fails(err, api.Unsupported, "")
	}
	spread := w.request("", api.Buy, "100", "1")
	spread.Legs = []api.Leg{
		{Symbol: call200, Side: api.Buy, Quantity: number("100")},
		{Symbol: call210, Side: api.SellShort, Quantity: number("100")},
	}
	_, err := w.driver.Place(t.Context(), spread)
	w.Fails(err, api.Unsupported, "tif: day")
	w.Is("0", w.writes())
}

func TestEveryPageOfOrdersIsRead(t *testing.T) {
	w := inParallel(t)
	for _, total := range []int{500, 501} {
		w.Do(func() {
			for len(w.fake.Orders) < total {
				w.fake.Add("SPY", "buy", number("1"), number("1"))
			}
		})
		w.Is(strconv.Itoa(total), len(brokertest.Must(w.driver.Account(t.Context()))(w).Working))
	}
}

func TestAnOrderIsFollowedThroughAChangeWhoseReplyWasLost(t *testing.T) {
	w := inParallel(t)
	request := w.request("AAPL", api.Buy, "2", "195")
	ref := broker.Ref{ID: brokertest.Must(w.driver.Place(t.Context(), request))(w).ID, ClientID: request.ClientID}
	w.Once("PATCH", upstreamtest.DropReply)
	request.LimitPrice = new(number("196"))
	_, err := w.driver.Modify(t.Context(), ref, request)
	w.Fails(err, api.OutcomeUnknown, "")
	found := brokertest.Must(w.driver.Order(t.Context(), ref))(w)
	w.Is("196 true", found.LimitPrice, found.ClientID == request.ClientID)
	brokertest.Must(0, w.driver.Cancel(t.Context(), ref))(w)
	w.resting()

	_, err = w.driver.Place(t.Context(), request) // an id stays taken, so this is no proof that nothing exists
	w.Fails(err, api.OutcomeUnknown, "must be unique")
}

func TestAnOrderThatFillsBeforeItsReplacementStands(t *testing.T) {
	w := inParallel(t)
	request := w.request("AAPL", api.Buy, "2", "195")
	ref := broker.Ref{ID: brokertest.Must(w.driver.Place(t.Context(), request))(w).ID}
	request.LimitPrice = new(number("194"))
	ref.ID = brokertest.Must(w.driver.Modify(t.Context(), ref, request))(w).ID
	w.Do(func() { w.fake.Orders[0].Status = "pending_replace" })
	w.Is("1", len(brokertest.Must(w.driver.Account(t.Context()))(w).Working))
	w.Do(func() { w.fake.Orders[1].Status = "rejected" })
	w.move("AAPL", "194.9")
	order := brokertest.Must(w.driver.Order(t.Context(), ref))(w)
	w.Is("filled 2", order.Status, order.FilledQuantity)
}

func TestChangesToAWaitingBracket(t *testing.T) {
	w := inParallel(t)
	id := fmt.Sprintf(`"orderID":%q,`, w.buy(`"type":"limit","limitPrice":195,`+stopAndTarget).OrderID)
	brokertest.Must(ask(w, w.Desk.ModifyOrder, id+`"limitPrice":196,"stopLoss":192`))(w)
	for _, change := range []string{`"quantity":5`, `"removeStop":true`, `"type":"market"`, `"tif":"day"`} {
		_, err := ask(w, w.Desk.ModifyOrder, id+change)
		w.Fails(err, api.Unsupported, "cancel the order and place another")
	}
	w.move("AAPL", "195.5")
	w.Is("192", w.Positions()[0].StopLoss)
	w.resting(target, "sell 10 stop 192 gtc")
}

func TestAPartlyFilledOrderIsNotReplaced(t *testing.T) {
	w := inParallel(t)
	w.Do(func() { w.fake.Depth = number("4") })
	id := fmt.Sprintf(`"orderID":%q`, w.buy(`"type":"limit","limitPrice":201`).OrderID)
	_, err := ask(w, w.Desk.ModifyOrder, id+`,"limitPrice":200`)
	w.Fails(err, api.Unsupported, "filled in part")
	cancelled := brokertest.Must(ask(w, w.Desk.CancelOrder, id))(w).Orders[0]
	w.Is("cancelled 4", cancelled.Status, cancelled.FilledQuantity)
}

func TestCryptoKeepsItsSlashAndTheGatewayHoldsItsStop(t *testing.T) {
	w := inParallel(t)
	brokertest.Must(w.order(`"symbol":"btcusd","side":"buy","quantity":0.123456789,"stopLoss":59000`))(w)
	w.lastPost(`{"symbol":"BTC/USD","side":"buy","type":"market","qty":"0.123456789","time_in_force":"gtc"}`)
	w.Do(func() { w.fake.Positions["BTC/USD"].Quantity = number("0.123148147") }) // the fee is paid in coins
	held := w.Positions()[0]
	w.Is("BTC/USD 59000 gateway", held.Symbol, held.StopLoss, held.StopHeldBy)
	w.move("BTC/USD", "58900")
	w.Is("0", len(w.Positions()))
	w.lastPost(`{"symbol":"BTC/USD","side":"sell","type":"market","qty":"0.123148147","time_in_force":"gtc"}`)
}

func TestARouteThatIsNotFoundProvesNothing(t *testing.T) {
	w := inParallel(t)
	w.Once("by_client_order_id", upstreamtest.Answer(404, `{"message":"Not Found"}`))
	_, err := w.driver.Order(t.Context(), broker.Ref{ClientID: "TEST000000001", SentAt: w.Now().Add(-time.Hour)})
	w.Fails(err, api.NotFound, "Not Found")
}
