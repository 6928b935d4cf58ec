package managed

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// defaultGapPct caps a trigger that has no stop to measure from.
const defaultGapPct = 5

// Cap limits how far past its trigger an entry may fill. It holds no price, so it follows changes and splits.
type Cap struct {
	// Percent is of the trigger. If it is nil, the cap is half the distance to the stop, for 1.5 times the risk.
	Percent *api.Decimal `json:"percent,omitempty"`
	// MaxPercent, if set, narrows that default to what the account's limits had room for.
	MaxPercent *api.Decimal `json:"maxPercent,omitempty"`
	Tick       api.Decimal  `json:"tick"`
}

// Narrowed returns the cap that lies that many ticks past a trigger.
func (c *Cap) Narrowed(trigger api.Decimal, ticks int) *Cap {
	// Half a tick more keeps the rounding of the percentage from losing a tick.
	gap := c.Tick.Mul(decimal.NewFromFloat(float64(ticks) + 0.5))
	return &Cap{MaxPercent: new(gap.Shift(2).Div(trigger)), Tick: c.Tick}
}

// Price is the worst price for an order on those terms, or nil if it has no cap.
func (c *Cap) Price(terms api.OrderParams) *api.Decimal {
	if c == nil || terms.Type != api.Stop {
		return nil
	}
	trigger := *terms.StopPrice
	gap := sizing.PercentOf(trigger, decimal.NewFromInt(defaultGapPct))
	if c.Percent != nil {
		gap = sizing.PercentOf(trigger, *c.Percent)
	} else if terms.StopLoss != nil {
		gap = trigger.Sub(*terms.StopLoss).Abs().Div(decimal.NewFromInt(2))
	}
	if c.MaxPercent != nil {
		gap = decimal.Min(gap, sizing.PercentOf(trigger, *c.MaxPercent))
	}
	gap = gap.Div(c.Tick).Floor().Mul(c.Tick)
	if terms.Side.Direction() == api.Long {
		return new(trigger.Add(gap))
	}
	return new(decimal.Max(trigger.Sub(gap), c.Tick))
}
