package desk

import (
	"context"
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// Inspection is an account at one moment, for the length of one call. It holds no lock, and can send nothing.
type Inspection struct {
	session *session
	quotes  map[string]broker.InstrumentQuote
}

// Inspect reads an account.
func (d *Desk) Inspect(ctx context.Context, account api.AccountRef) (*Inspection, error) {
	return read(ctx, d, api.AccountQuery{AccountRef: account}, func(s *session) (*Inspection, error) {
		return &Inspection{s, map[string]broker.InstrumentQuote{}}, s.AccountErr
	})
}

// Header names the account.
func (v *Inspection) Header() api.AccountHeader { return v.session.Header() }

// State is the balances and positions. It is shared, so it is read-only.
func (v *Inspection) State() broker.Account { return v.session.Snapshot }

// Quote asks the broker for a symbol's terms and price, once.
func (v *Inspection) Quote(symbol string) (broker.InstrumentQuote, error) {
	if market, ok := v.quotes[symbol]; ok {
		return market, nil
	}
	market, err := v.session.Quote(symbol)
	if err == nil {
		v.quotes[symbol] = market
	}
	return market, err
}

// PreviewInTurn checks each order against the account that those before it would leave, and notes the verdict on it.
func (v *Inspection) PreviewInTurn(orders []api.PlannedOrder) (warnings []string) {
	account, entries := v.session.riskAccount(), 0
	if len(account.Orders) > 0 {
		warnings = append(warnings, "The account has working orders, which these quantities do not allow for.")
	}
	if account.Hedging && len(account.Positions) > 0 {
		warnings = append(warnings, "At this broker an opposite order opens a second position, "+
			"so use close_position for an order that reduces one.")
		account.Hedging = false // which is how a close is judged
	}
	for i := range orders {
		planned := &orders[i]
		order, err := v.plan(account, planned.Leg)
		if err != nil {
			planned.Refused = api.AsError(err).Message
			continue
		}
		verdict := account.Preview(order)
		if !verdict.Passed {
			planned.Refused = joinViolations(verdict.Violations)
			continue
		}
		planned.NeedsApproval, account = verdict.NeedsApproval, account.AfterFill(order)
		if !verdict.Exit {
			entries++
		}
	}
	if limit := account.Limits.MaxOrdersPerMinute; entries+v.session.RecentEntries() > limit {
		warnings = append(warnings,
			fmt.Sprintf("maxOrdersPerMinute allows %d entries a minute, so space them out.", limit))
	}
	return warnings
}

func (v *Inspection) plan(account *risk.Account, leg api.Leg) (*risk.Order, error) {
	market, err := v.Quote(leg.Symbol)
	if err != nil {
		return nil, err
	}
	order, err := account.Plan(risk.Market(market), risk.LegRequest(leg))
	if err != nil {
		return nil, err
	}
	return order, v.session.checkFeatures(&plan{Order: order})
}
