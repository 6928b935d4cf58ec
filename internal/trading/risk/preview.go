package risk

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// stake measures a quantity held from an entry price to a stop and a target, either of which may be nil.
func (a *Account) stake(
	o *Order, held api.Direction, entry, quantity api.Decimal, stop, target *api.Decimal,
) api.Stake {
	stake := api.Stake{Value: new(o.valueOf(o.fillTerms(), o.Unfilled()).Round(2))}
	gainAt := func(price api.Decimal) api.Decimal { return held.Gain(entry, price).Mul(quantity).Mul(o.Rate) }
	if target != nil {
		stake.Reward = new(gainAt(*target).Round(2))
	}
	if stop == nil {
		return stake
	}
	loss := decimal.Max(decimal.Zero, gainAt(*stop).Neg())
	stake.Risk = new(loss.Round(2))
	if a.Balances.Equity.IsPositive() {
		stake.RiskPct = new(loss.Mul(decimal.NewFromInt(100)).DivRound(a.Balances.Equity, 2))
	}
	if target != nil && loss.IsPositive() {
		stake.RewardToRisk = new(gainAt(*target).DivRound(loss, 2))
	}
	return stake
}

// OrderTerms describes an order from PlanChange.
func (a *Account) OrderTerms(o *Order) api.ChangeTerms {
	held, entry, stop, target := o.direction(), worstFill(o.fillTerms(), o.Quote), o.StopLoss, o.TakeProfit
	if p := a.closedBy(o.Replaces); p != nil {
		held, entry, stop = p.Side, p.AveragePrice, ProtectiveStop(o.OrderParams)
		if o.Type == api.Limit {
			target = o.LimitPrice
		}
	}
	return api.ChangeTerms{OrderParams: o.OrderParams, Stake: a.stake(o, held, entry, o.Unfilled(), stop, target)}
}

// PositionTerms describes a position with the stop and target of an order from PlanBracket.
func (a *Account) PositionTerms(p *Position, o *Order) api.ChangeTerms {
	stake := a.stake(o, p.Side, p.AveragePrice, p.Quantity, o.StopLoss, o.TakeProfit)
	return api.ChangeTerms{OrderParams: o.OrderParams, Stake: stake}
}
