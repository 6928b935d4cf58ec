package strategy

import (
	"math"

	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/fill"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// Products that are added to something are wrapped in float64(), so that arm64
// cannot fuse the two steps and give another result than amd64.

// Quote is a symbol at the moment of trading.
type Quote struct {
	*Terms
	// Price is the mid price.
	Price float64
	// Rate is the account's currency for one unit of the instrument's.
	Rate float64
	// Shares is what one share of this day has become, if prices and quantities are adjusted for later splits.
	// Otherwise it is 1. Sizes are whole steps of the shares of the day.
	Shares float64
}

// Funds are the account at an open, in its own currency.
type Funds struct {
	// Equity is that after the exits, and before any entry.
	Equity float64
	// Free is the equity that no position or working order ties up.
	Free float64
	// Shared is set if several symbols share the cash. A size is then cut down to what is free, and not refused.
	Shared bool
}

// Order is a sized entry, add or purchase.
type Order struct {
	Quantity float64
	// Price is where it fills, after the spread and any slippage.
	Price float64
	// Resting is set for a limit or a stop order whose price the open has not reached.
	Resting bool
	// HedgeQuantity is for the other half of a pair.
	HedgeQuantity float64
	// Cost is the margin and the commission that it takes out of Funds.Free.
	Cost float64
}

// Skip says why an intent gives no order. It is 0 if it does.
type Skip int

// The reasons, and their count.
const (
	Unaffordable Skip = iota + 1 // the funds cannot pay for it
	TooSmall                     // its size is below the smallest order
	BeyondStop                   // it is sized by risk, and its price is at or beyond its stop
	NotPositive                  // it is sized by value, and its price is 0 or less
	NoLevel                      // its stop, target or order price has no value
	Skips
)

// Order turns an entry or an add into an order at the open. hedge is nil unless the strategy has one.
func (s *Strategy) Order(intent *Intent, at Quote, hedge *Quote, funds Funds) (Order, Skip) {
	if intent.Action == Enter && (s.Stop != nil && !intent.Stop.IsSet() ||
		s.hasTargetDistance() && !intent.Target.IsSet() || intent.Type != "" && !intent.Price.IsSet()) {
		return Order{}, NoLevel
	}
	order := EntryPrice(intent, at)
	price := approx.Scale(order.Price, at.Shares)
	quantity, skip := s.wantedQuantity(intent, at, price, funds)
	if skip != 0 {
		return order, skip
	}
	perUnit, fixed := s.costPerUnit(price, at), s.Costs.CommissionPerOrder
	var hedgeUnits float64 // for each unit
	if hedge != nil {
		hedgePrice := approx.Scale(hedge.MarketPrice(hedge.Price, -exits.SignOf(intent.Long), hedge.Shares),
			hedge.Shares)
		if price <= 0 || hedgePrice <= 0 {
			return order, NotPositive
		}
		hedgeUnits = s.Hedge.Ratio * price * at.Rate / (hedgePrice * hedge.Rate)
		perUnit, fixed = perUnit+float64(hedgeUnits*s.costPerUnit(hedgePrice, *hedge)), 2*fixed
	}
	quantity, skip = affordable(quantity, perUnit, fixed, at.Terms, funds)
	order.Quantity, order.Cost = quantity*at.Shares, float64(quantity*perUnit)+fixed
	if hedge != nil && skip == 0 {
		hedgeQuantity := hedge.wholeSteps(quantity*hedgeUnits, 1)
		if hedgeQuantity == 0 {
			return order, TooSmall
		}
		order.HedgeQuantity = hedgeQuantity * hedge.Shares
	}
	return order, skip
}

// EntryPrice finds where an order fills: at the open if it can, and otherwise at its own price, should that be reached.
func EntryPrice(intent *Intent, at Quote) Order {
	sign, level := exits.SignOf(intent.Long), float64(intent.Price)
	switch quoted := at.Quoted(at.Price, sign, at.Shares); {
	case intent.Type == LimitOrder && sign*(quoted-level) > 0:
		return Order{Price: level, Resting: true}
	case intent.Type == LimitOrder:
		return Order{Price: at.LimitFill(quoted, sign, at.Shares)}
	case intent.Type == StopOrder && sign*(quoted-level) < 0:
		return Order{Price: at.MarketFill(level, sign, at.Shares), Resting: true}
	default:
		return Order{Price: at.MarketFill(quoted, sign, at.Shares)}
	}
}

// wantedQuantity applies the size rule at the fill price, as the desk does at the quote, in the shares of the day.
func (s *Strategy) wantedQuantity(intent *Intent, at Quote, price float64, funds Funds) (float64, Skip) {
	var budget, perUnit float64
	switch size := s.Size; {
	case funds.Equity <= 0:
		return 0, Unaffordable
	case size.Units > 0:
		return size.Units, 0
	case size.RiskPct > 0:
		budget = funds.Equity * size.RiskPct / 100
		perUnit = approx.DenoiseAs(exits.SignOf(intent.Long)*(price-approx.Scale(float64(intent.Stop), at.Shares)),
			price)
		if perUnit <= 0 {
			return 0, BeyondStop
		}
	case price <= 0:
		return 0, NotPositive
	default: // a share of the equity that is left after the commission, so that 100% can be paid for
		budget = (funds.Equity - s.Costs.CommissionPerOrder) * size.PercentEquity / 100
		perUnit = price + fill.CommissionOnValue(&s.Costs, size.PercentEquity/100*price)
	}
	if quantity := at.wholeSteps(budget, perUnit*at.Rate); quantity > 0 {
		return quantity, 0
	}
	return 0, TooSmall
}

// costPerUnit is the margin and the commission of one unit, in the account's currency.
func (s *Strategy) costPerUnit(price float64, at Quote) float64 {
	value := math.Abs(price) * at.Rate
	return value/at.Leverage + fill.CommissionOnValue(&s.Costs, value)
}

// affordable is as much of a quantity as may be traded, at perUnit each and fixed in all.
func affordable(quantity, perUnit, fixed float64, terms *Terms, funds Funds) (float64, Skip) {
	if float64(quantity*perUnit)+fixed <= funds.Free+float64(funds.Equity*approx.Noise) {
		return quantity, 0
	}
	if cut := terms.wholeSteps(approx.DenoiseAs(funds.Free-fixed, funds.Equity), perUnit); funds.Shared && cut > 0 {
		return cut, 0
	}
	return 0, Unaffordable
}

// wholeSteps is the most that a budget pays for, or 0 if that is below the smallest order.
func (t *Terms) wholeSteps(budget, perUnit float64) float64 {
	if quantity := sizing.WholeSteps(budget, perUnit, t.Step); quantity >= t.MinQuantity {
		return quantity
	}
	return 0
}

// HedgeToClose is how much of a hedge goes with a share of its position. At least a step stays while any of that does.
func HedgeToClose(held, share, step float64) float64 {
	if share >= 1 {
		return held
	}
	return min(sizing.WholeSteps(held*share, 1, step), approx.Denoise(held-step))
}
