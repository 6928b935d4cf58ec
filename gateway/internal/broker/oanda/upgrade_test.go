package oanda_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/oandatest"
)

func TestAFormat7NoteFindsALostOrder(t *testing.T) {
	r := parallel(t, mt4)
	// Two orders have the same terms. The first has a note that names it; the reply to the second was lost.
	r.elsewhere(`"type":"MARKET","units":"1000","timeInForce":"FOK"`)
	r.elsewhere(`"type":"MARKET","units":"1000","timeInForce":"FOK"`)
	other := newFixture(t, mt4, func(other *fixture) { other.settings.URL = r.fake.URL })
	fills, _, err := other.broker.Fills(t.Context(), "")
	r.Must(err)
	r.Is(2, len(fills))
	const terms = `"after":"1","type":"MARKET","instrument":"EUR_USD","units":1000`
	r.SeedFormat7(fmt.Sprintf(`INSERT INTO oanda_notes VALUES
		('%[1]s', 'KNOWN00000001', '%[2]s', %[3]d, '{%[4]s,"orderID":"%[2]s"}'),
		('%[1]s', 'LOST000000001', NULL, %[3]d, '{%[4]s}')`, oandatest.Account, fills[0].OrderID, r.Now().Unix(),
		terms))

	ref := broker.Ref{ClientID: "LOST000000001", Symbol: "EUR_USD", SentAt: r.Now()}
	r.Advance(time.Hour)
	order := brokertest.Must(r.broker.Order(t.Context(), ref))(t)
	r.Is(api.Filled, order.Status)
	r.Is(fills[1].OrderID, order.ID)
}
