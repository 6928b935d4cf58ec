package mt4

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// Preflight checks what the EA shows of its inputs, and lists the rest for the user.
func (d *Driver) Preflight(ctx context.Context) []broker.Check {
	const name = "Expert Advisor"
	symbol := slices.Min(slices.Collect(maps.Keys(d.settings.Symbols)))
	check, err := inSession(ctx, d, func(t *session) (broker.Check, error) {
		reply, err := t.probe(symbol)
		check := broker.Check{Name: name, Result: broker.CheckFailed}
		switch digits, known := reply.lotDigits(); {
		case reply.ErrorType == "OPEN_ORDER_MAXIMUM_NUMBER":
			check.Detail = "the account already has its MaximumOrders; raise that input"
		case !known:
			check.Result, check.Detail = broker.CheckByHand, "check that its input lotSizeDigits is 2"
		case digits < 2:
			check.Detail = fmt.Sprintf("its input lotSizeDigits is %d, so it rounds sizes; set it to 2", digits)
		default:
			check.Result, check.Detail = broker.CheckPassed, "it responds, can accept another order, and does not "+
				"round sizes"
		}
		return check, err
	})
	if err != nil {
		check = broker.Check{Name: name, Result: broker.CheckFailed, Detail: api.AsError(err).Message}
	}
	checks := []broker.Check{
		check,
		byHand("algo trading", "turn on AutoTrading in the terminal, and allow live trading in the Expert Advisor"),
		byHand("slippage", "raise the Expert Advisor's SlippagePoints from 3 to 20 or more, or a broker with "+
			"instant execution may requote exits"),
		byHand("order limits", "raise the Expert Advisor's MaximumOrders from 1, and MaximumLotSize from 0.01"),
		byHand("account history", "choose All History in the terminal's Account History tab, or losses are missed"),
	}
	if d.settings.Practice {
		checks = append(checks, byHand("demo account", "the config says practice: true, which the terminal cannot "+
			"confirm; for a real account or a funded demo, set practice: false"))
	}
	return checks
}

func byHand(name, detail string) broker.Check {
	return broker.Check{Name: name, Result: broker.CheckByHand, Detail: detail}
}
