package kite_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func TestAFormat7NoteFindsALostGTT(t *testing.T) {
	r := newFixture(t)
	request := r.MarketOrder(kitetest.Share, api.Buy, "5")
	request.GTT, request.Type, request.LimitPrice = true, api.Limit, brokertest.Price("1400")
	r.Once("POST /gtt", upstreamtest.DropReply)
	_, err := r.driver.Place(t.Context(), request)
	r.Fails(err, api.OutcomeUnknown)

	upgraded := newFixture(t, func(other *fixture) { other.settings.URL = r.URL })
	const body = `{"clientID":"T000000000001","contract":{"exchange":"NSE","tradingsymbol":"INFY","product":"CNC"},
		"sentAt":"2026-03-10T05:30:00Z","held":0,"shape":"{NSE INFY CNC} BUY 5 at 1400 for 1400"}`
	upgraded.SeedFormat7(fmt.Sprintf(`INSERT INTO kite_notes VALUES ('zerodha', '%s', %d, %d, '%s')`,
		request.ClientID, r.Now().UnixNano(), r.Now().Add(400*24*time.Hour).Unix(), body))
	order := brokertest.Must(upgraded.driver.Order(t.Context(), broker.Ref{ClientID: request.ClientID}))(t)
	r.Is("accepted 5 1400 1", order.Status, order.Quantity, order.LimitPrice, r.Count("POST /gtt"))
}
