package strategy

import (
	"cmp"
	"math"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/fill"
)

// Terms are those of an instrument that a strategy needs. Step and Pip are 0 if they are not known.
type Terms struct {
	Step, MinQuantity, Leverage, Pip float64
	// Tick is 0 unless prices are to be put on it.
	Tick float64
	// BelowMid and AboveMid are how far the bid and the ask are from a bar's prices.
	BelowMid, AboveMid float64
	SlippagePct        float64
	// Shares, if set, is Quote.Shares at a bar.
	Shares func(bar int) float64
}

// TermsOf gives an instrument's terms, with those that the spec replaces, and the spec's spread and slippage.
func (s *Strategy) TermsOf(instrument *api.Instrument) Terms {
	replaced := s.Instrument
	return Terms{
		Step:        cmp.Or(replaced.Step, instrument.Step.InexactFloat64()),
		MinQuantity: cmp.Or(replaced.MinQuantity, replaced.Step, instrument.MinQuantity.InexactFloat64()),
		Leverage:    max(1, cmp.Or(replaced.Leverage, instrument.Leverage.InexactFloat64())),
		Pip:         cmp.Or(replaced.Pip, instrument.Pip.InexactFloat64()),
		Tick:        replaced.Tick,
		BelowMid:    s.Costs.Spread / 2, AboveMid: s.Costs.Spread / 2, SlippagePct: s.Costs.SlippagePct,
	}
}

// Offset leads from a mid price to the one at which a trade is done: the ask if sign is 1, and the bid if it is -1.
// shares is as in Quote, as a spread is in the shares of its day.
func (t *Terms) Offset(sign, shares float64) float64 {
	if sign > 0 {
		return t.AboveMid / shares
	}
	return -t.BelowMid / shares
}

// Quoted is the ask if sign is 1, and the bid if it is -1.
func (t *Terms) Quoted(mid, sign, shares float64) float64 {
	if offset := t.Offset(sign, shares); offset != 0 {
		return approx.Denoise(mid + offset)
	}
	return mid
}

// LimitFill is what a limit order gets in place of a quoted price: the nearest tick that is no better.
// shares is as in Quote.
func (t *Terms) LimitFill(quoted, sign, shares float64) float64 {
	if t.Tick == 0 {
		return quoted
	}
	return fill.OnTick(quoted, t.Tick/shares, sign)
}

// MarketFill is what a market or a stop order gets in place of a quoted price. It also slips.
func (t *Terms) MarketFill(quoted, sign, shares float64) float64 {
	if t.SlippagePct != 0 {
		quoted = approx.Denoise(quoted + sign*math.Abs(quoted)*t.SlippagePct/100)
	}
	return t.LimitFill(quoted, sign, shares)
}

// MarketPrice is what a market order pays or gets at a mid price.
func (t *Terms) MarketPrice(mid, sign, shares float64) float64 {
	return t.MarketFill(t.Quoted(mid, sign, shares), sign, shares)
}

// levelAt puts a level that is set at a bar on the tick of that day's shares. towards is as for fill.OnTick.
func (t *Terms) levelAt(bar int, level exits.Level, towards float64) exits.Level {
	if t.Tick == 0 {
		return level
	}
	return exits.Level(fill.OnTick(float64(level), t.Tick/t.sharesAt(bar), towards))
}

func (t *Terms) sharesAt(bar int) float64 {
	if t.Shares == nil {
		return 1
	}
	return t.Shares(bar)
}
