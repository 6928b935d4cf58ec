package mt4

import (
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
)

// probeLots is a size that no order can have. The EA's refusal repeats it, rounded to its lotSizeDigits.
// It is asked for as a limit at 0, which could not trade even if the size were let through.
const probeLots = "-1.11"

// lotsOf refuses a size that the EA would round: an entry could grow, and a partial close
// could come to 0 lots, which closes everything.
func (t *session) lotsOf(instrument api.Instrument, units api.Decimal) (api.Decimal, error) {
	lots, err := metatrader.Contract{
		Size: instrument.LotSize, Step: instrument.Step.Div(instrument.LotSize),
	}.Lots(units)
	if err != nil || lots.IsInteger() {
		return lots, err
	}
	digits, known := t.lotDigits(instrument.Symbol)
	switch {
	case t.ctx.Err() != nil:
		return lots, broker.Unavailable(service + " " + late)
	case known && !lots.Round(digits).Equal(lots):
		return lots,
			broker.Rejected("%s would round %s lots to %s, so nothing was sent; set lotSizeDigits to 2 in the "+
				"Expert Advisor's inputs",
				service, lots, lots.Round(digits))
	}
	return lots, nil
}

// lotDigits is asked for each order, as the EA's inputs can change at any time. It is
// not known while the account has MaximumOrders, which the EA checks before the size.
func (t *session) lotDigits(symbol string) (digits int32, known bool) {
	reply, _ := t.probe(symbol)
	return reply.lotDigits()
}

// probe sends an order that the EA always refuses.
func (t *session) probe(symbol string) (message, error) {
	return t.execute(openOrder, symbol, "buylimit", probeLots, 0, 0, 0, 0, "probe", noExpiry)
}

// lotDigits reads the reply to a probe.
func (m message) lotDigits() (digits int32, known bool) {
	if m.ErrorType != "OPEN_ORDER_LOTSIZE_OUT_OF_RANGE" {
		return 0, false
	}
	_, echo, _ := strings.Cut(m.Description, "): ")
	digits, known = map[string]int32{"-1.000000": 0, "-1.100000": 1, "-1.110000": 2}[echo]
	return digits, known
}
