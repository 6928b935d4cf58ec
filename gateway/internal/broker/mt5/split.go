package mt5

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// CorporateActions finds the splits of a position. The server books one as two deals, which close
// the position and reopen it with the new volume and price.
func (b *Broker) CorporateActions(
	ctx context.Context, held broker.Position, since time.Time,
) (actions []broker.CorporateAction, err error) {
	state, err := b.terminal(ctx)
	if err != nil {
		return nil, err
	}
	deals, err := history[deal](ctx, b, "deals", since.Unix())
	if err != nil {
		return nil, err
	}
	deals = slices.DeleteFunc(deals, func(d deal) bool {
		return serverReasons[d.Reason] != broker.SplitReason || d.Position.String() != held.PositionID
	})
	slices.SortFunc(deals, compareDeals)
	for i, reopened := range deals {
		at := b.clock(state).recent(reopened.Millis, b.now())
		if reopened.Type.side().Direction() != held.Side || !at.After(since) {
			continue
		}
		action := broker.CorporateAction{
			ID: reopened.Ticket.String(), Time: at,
			Description: fmt.Sprintf("the trade server split the position into %s lots at %s", reopened.Volume,
				reopened.Price),
		}
		if s, err := b.heldSpec(ctx, reopened.Symbol); err == nil && i > 0 {
			action.Split = splitOf(&deals[i-1], &reopened, &s)
		}
		actions = append(actions, action)
	}
	return actions, nil
}

// splitOf takes the ratio from the volumes. It returns nil if the prices disagree, as the server rounds volumes.
func splitOf(closed, reopened *deal, s *spec) *broker.Split {
	before, after := closed.Volume.Mul(closed.Price.Decimal), reopened.Volume.Mul(reopened.Price.Decimal)
	rounding := decimal.Max(closed.Volume.Decimal, reopened.Volume.Decimal).Mul(s.tick())
	if closed.Type == reopened.Type || !before.IsPositive() || after.Sub(before).Abs().GreaterThan(rounding) {
		return nil
	}
	split := &broker.Split{New: one, Old: one, Tick: s.tick(), Step: s.contract().Units(s.VolumeStep.Decimal)}
	if reopened.Volume.GreaterThan(closed.Volume.Decimal) {
		split.New = reopened.Volume.Div(closed.Volume.Decimal)
	} else if reopened.Volume.IsPositive() {
		split.Old = closed.Volume.Div(reopened.Volume.Decimal)
	}
	return split
}
