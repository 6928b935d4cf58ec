//go:build reference

package oanda_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// recorded reads a reply that a user recorded on a practice account.
func (r *fixture) recorded(file string) []byte {
	return brokertest.Must(os.ReadFile("../../../../../shared/findings/recorded/oanda/" + file))(r)
}

func (r *fixture) replay(pattern string, status int, file string) {
	r.fake.Once(pattern, upstreamtest.Answer(status, string(r.recorded(file))))
}

func TestRecordedAccount(t *testing.T) {
	r := parallel(t)
	r.replay("GET", http.StatusOK, "2016_account.json")
	account := brokertest.Must(r.broker.Account(r.Context()))(r)
	r.Is("EUR 48695.658 49377.658", account.Currency, account.Cash, account.Equity)
	held, working := account.Positions[0], account.Working[0]
	r.Is("DE30_EUR short 20 9984.7 682", held.Symbol, held.Side, held.Quantity, held.AveragePrice, held.UnrealizedPnl)
	r.Is("204 sell 50000 0.87 0.88", working.ID, working.Side, working.Quantity, working.LimitPrice, working.StopLoss)

	r.settings.Account = "101-004-1435156-001"
	r.restart()
	r.replay("GET", http.StatusOK, "2016_account.json")
	r.replay("GET", http.StatusOK, "2016_accounts.json")
	checks := r.broker.Preflight(r.Context())
	r.Is("client ids 0", checks[2].Name, checks[2].Result)
}

func TestRecordedOrderThatIsNotFoundIsReadFromTransactions(t *testing.T) {
	r := parallel(t)
	var history struct{ Transactions []json.RawMessage }
	r.Must(json.Unmarshal(r.recorded("2016_transactions_sinceid.json"), &history))
	made, later := history.Transactions[0], brokertest.Must(json.Marshal(history.Transactions[1:]))(r)
	r.replay("GET /orders/2307", http.StatusNotFound, "2023_order_by_id_404.json")
	r.fake.Once("/transactions/2307", upstreamtest.Answer(http.StatusOK, fmt.Sprintf(`{"transaction":%s}`, made)))
	r.fake.Once("/sinceid",
		upstreamtest.Answer(http.StatusOK, fmt.Sprintf(`{"transactions":%s,"lastTransactionID":"2311"}`, later)))
	order := brokertest.Must(r.broker.Order(r.Context(), broker.Ref{ID: "2307"}))(r)
	r.Is("cancelled sell limit 500000 1.25", order.Status, order.Side, order.Type, order.Quantity, order.LimitPrice)
}

func TestRecordedWrites(t *testing.T) {
	closeWith := func(r *fixture, file string) broker.Order {
		request := r.MarketOrder("EUR_USD", api.Sell, "100")
		request.Closes = r.place(api.OrderRequest{}).PositionID
		r.replay("PUT /close", http.StatusOK, file)
		return brokertest.Must(r.broker.Place(r.Context(), request))(r)
	}
	r := parallel(t, hedging)
	order := closeWith(r, "2016_trade_close.json")
	r.Is("2316 filled 100 1.09289 2313", order.ID, order.Status, order.FilledQuantity, order.AveragePrice,
		order.PositionID)
	r = newFixture(t)
	order = closeWith(r, "2016_position_close.json")
	r.Is("6390 filled 251 1.13018", order.ID, order.Status, order.FilledQuantity, order.AveragePrice)

	held := brokertest.Must(r.broker.Account(r.Context()))(r).Positions[0]
	r.replay("PUT /trades", http.StatusOK, "2016_trade_orders.json")
	r.Must(r.broker.Protect(r.Context(), held, price("1.09"), price("1.12")))

	request, _ := r.buy()
	request.Type, request.LimitPrice = api.Limit, price("1.09")
	resting := brokertest.Must(r.broker.Place(r.Context(), request))(r)
	r.replay("PUT /orders", http.StatusCreated, "2016_order_replace.json")
	order = brokertest.Must(r.broker.Modify(r.Context(), broker.Ref{ID: resting.ID}, request))(r)
	r.Is("2307 accepted 1.25", order.ID, order.Status, order.LimitPrice)
}
