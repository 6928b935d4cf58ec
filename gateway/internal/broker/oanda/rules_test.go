package oanda_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
)

// warningsOfBid places a resting purchase through the driver alone.
func (r *fixture) warningsOfBid(units string, stop *api.Decimal) string {
	request := r.MarketOrder("EUR_USD", api.Buy, units)
	request.Type, request.LimitPrice, request.StopLoss = api.Limit, price("1.095"), stop
	var warnings broker.Warnings
	brokertest.Must(r.broker.Place(broker.WithWarnings(r.Context(), &warnings), request))(r)
	return strings.Join(warnings.Sentences(), " ")
}

func TestTheUSRuleOnTradesOfOneSizeIsExplained(t *testing.T) {
	r := parallel(t, func(r *fixture) { r.fake.FIFO = true })
	r.place(api.OrderRequest{StopLoss: price("1.09")})
	_, err := r.try(api.OrderRequest{StopLoss: price("1.09")})
	r.Fails(err, api.BrokerRejected, "FIFO_VIOLATION_SAFEGUARD_VIOLATION", "change the quantity by one unit")
	r.place(api.OrderRequest{Size: api.Size{Quantity: price("600")}, StopLoss: price("1.09")})
	refused := brokertest.Must(r.close("EUR_USD", price("400")))(r)
	r.Is("accepted 0", refused.Status, refused.FilledQuantity) // the gateway keeps trying until the next close
	r.Contains(refused.Reason, "change the quantity by one unit")
	brokertest.Must(r.close("EUR_USD", price("401")))(r)

	r.Contains(r.warningsOfBid("600", price("1.09")), "OANDA will cancel it when its price is reached")
	r.Is("", r.warningsOfBid("700", price("1.09")))
	r.Contains(r.warningsOfBid("700", price("1.09")), "OANDA will cancel it") // the size of the resting order
}

func TestARestingAdditionWithoutAStopSaysSo(t *testing.T) {
	r := parallel(t)
	r.Is("", r.warningsOfBid("300", nil))
	r.place(api.OrderRequest{StopLoss: price("1.09")})
	r.Contains(r.warningsOfBid("500", nil), "will have no stop")
}

func TestAnAccountThatRequiresGuaranteedStopsGetsThem(t *testing.T) {
	r := parallel(t, func(r *fixture) { r.fake.GuaranteedStops = "REQUIRED" })
	order := r.place(api.OrderRequest{Type: api.Limit, LimitPrice: price("1.095"), StopLoss: price("1.08")})
	changed := brokertest.Call(r, r.Desk.ModifyOrder, `{"orderID":"`+order.OrderID+`","stopLoss":1.085}`)
	r.Is("1.085", changed.StopLoss)
	r.fake.Move("EUR_USD", number("1.094"))
	r.Is("EUR_USD 1000 stop 1.08500 guaranteed target none", r.fake.Trades())
	r.Must(r.move(api.Exits{StopLoss: price("1.09")}))
	r.Is("EUR_USD 1000 stop 1.09000 guaranteed target none", r.fake.Trades())
	r.fake.Move("EUR_USD", number("1.089"))
	r.Is(0, len(r.Positions()))
}

func TestAnIOCLimitFillsOnlyWithinItsPrice(t *testing.T) {
	onEveryKind(t, func(r *fixture) {
		for limit, want := range map[string]string{"1.1001": "filled 1000", "1.1": "expired 0"} { // the ask is 1.1001
			request, _ := r.buy()
			request.Type, request.LimitPrice, request.TIF = api.Limit, price(limit), api.IOC
			order := brokertest.Must(r.broker.Place(r.Context(), request))(r)
			r.Is(want+" limit ioc "+limit, order.Status, order.FilledQuantity, order.Type, order.TIF, order.LimitPrice)
		}
	})
}

func TestPreflight(t *testing.T) {
	results := func(r *fixture) (text string) {
		for _, check := range r.broker.Preflight(r.Context()) {
			text += fmt.Sprintf("%s %d: %s\n", check.Name, check.Result, check.Detail)
		}
		return text
	}
	r := parallel(t, func(r *fixture) { r.fake.GuaranteedStops = "REQUIRED" })
	r.Contains(results(r), "guaranteed stops 1", "premium", "first in, first out 1", "client ids 0")
	r = newFixture(t, hedging, mt4)
	r.Contains(results(r), "guaranteed stops 0", "first in, first out 0", "client ids 1", "MetaTrader 4")
	r.fake.Do(func() { r.fake.Hedging = false })
	r.settings.Token = "expired"
	r.restart()
	r.Contains(results(r), "account settings 2", "Manage API Access")
	r.Is(0, r.writes())
}

func TestTheFakesControls(t *testing.T) {
	r := parallel(t)
	r.place(api.OrderRequest{StopLoss: price("1.09")})
	held := func() int { return len(brokertest.Must(r.broker.Account(r.Context()))(r).Positions) }
	r.fake.HidePositionOnce()
	r.Is("0 1", held(), held())

	request := r.MarketOrder("EUR_USD", api.Sell, "1000")
	request.Closes = "EUR_USD"
	r.fake.RefuseCloses(true)
	r.Is(api.Rejected, brokertest.Must(r.broker.Place(r.Context(), request))(r).Status)
	r.fake.Outage()
	_, err := r.broker.Place(r.Context(), request)
	r.Fails(err, api.BrokerUnavailable, "503")
}
