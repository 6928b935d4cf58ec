package losses

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
)

// fillLag is how long a broker's positions and its fills may disagree before the positions are believed.
const fillLag = time.Minute

// openProfitStep is the fraction of equity by which a symbol's open profit moves before it is stored again.
var openProfitStep = decimal.New(1, -4)

// holding is a symbol's net position now.
type holding struct {
	symbol                  string // as the broker spells it
	quantity, profit, price api.Decimal
	listed, unpriced        bool
	// agrees is set if the broker's quantity is what the fills leave.
	agrees bool
	// remembered is set if quantity and profit are not the broker's, but the last good ones with the fills since.
	remembered bool
}

func symbolKey(symbol string) string { return strings.ToUpper(symbol) }

func signedQuantity(direction api.Direction, quantity api.Decimal) api.Decimal {
	return direction.Gain(decimal.Zero, quantity)
}

// holdings gives each symbol's open profit, by key. A position that has no price, or that has gone
// before its fill has come or the reverse, keeps its last: otherwise old profit would seem newly lost.
func (m *Meter) holdings() map[string]holding {
	all := map[string]holding{}
	for symbol := range m.State.OpenProfits {
		all[symbol] = holding{}
	}
	for _, position := range m.Snapshot.Positions {
		h := all[symbolKey(position.Symbol)]
		h.symbol, h.price, h.listed = position.Symbol, position.CurrentPrice, true
		h.quantity = h.quantity.Add(signedQuantity(position.Side, position.Quantity))
		h.profit = h.profit.Add(position.UnrealizedPnl)
		h.unpriced = h.unpriced || position.PriceProblem != "" || m.State.History(position.Symbol).Unchecked != ""
		all[symbolKey(position.Symbol)] = h
	}
	for symbol, h := range all {
		last := m.State.OpenProfits[symbol]
		expected := last.Quantity.Add(last.Filled)
		h.agrees = h.quantity.Equal(expected) || !m.State.LossPeriods.Started()
		lagging := h.quantity.Abs().LessThan(expected.Abs()) || !last.Realised.IsZero()
		missing := !h.listed && last.Filled.IsZero()
		h.remembered = h.unpriced || !h.agrees && (missing || lagging && !m.outlastedLag(last))
		if h.remembered {
			h.profit = last.Profit.Sub(last.Realised)
		} else if h.agrees && !last.Quantity.IsZero() {
			h.profit = m.withoutSplit(h, last.Profit.Sub(last.Realised))
		}
		if h.remembered && !h.agrees {
			h.quantity = expected
		}
		all[symbol] = h
	}
	return all
}

func (m *Meter) outlastedLag(last ledger.OpenProfit) bool {
	return !last.DisagreesSince.IsZero() && m.Now().Sub(last.DisagreesSince) >= fillLag
}

func (m *Meter) setOpenProfit(symbol string, open ledger.OpenProfit) {
	if m.State.OpenProfits == nil {
		m.State.OpenProfits = map[string]ledger.OpenProfit{}
	}
	m.State.OpenProfits[symbol] = open
}

func (m *Meter) addToOpenProfit(fill broker.Fill) {
	last := m.State.OpenProfits[symbolKey(fill.Symbol)]
	last.Filled = last.Filled.Add(signedQuantity(fill.Side.Direction(), fill.Quantity))
	last.Realised = last.Realised.Add(fill.RealizedPnl)
	m.setOpenProfit(symbolKey(fill.Symbol), last)
}

// rememberOpenProfit stores what has changed by enough to matter, so that most polls write nothing.
func (m *Meter) rememberOpenProfit() {
	step := m.Snapshot.Equity.Abs().Mul(openProfitStep)
	for symbol, h := range m.holdings() {
		last := m.State.OpenProfits[symbol]
		if h.remembered || !h.agrees && !m.outlastedLag(last) {
			if !h.agrees {
				last.DisagreesSince = cmp.Or(last.DisagreesSince, m.Now())
				last.Missing = last.Missing || !h.listed && last.Filled.IsZero()
				m.setOpenProfit(symbol, last)
			}
			continue
		}
		// Neither a position's first price nor its transfer to another account is a gain or a loss.
		if last.Unvalued {
			m.State.LossPeriods.Exclude(h.profit, time.Time{})
		} else if last.Missing && !h.agrees {
			m.State.LossPeriods.Exclude(last.Profit.Neg(), time.Time{})
		}
		settled := last.Filled.IsZero() && last.Realised.IsZero() && last.DisagreesSince.IsZero() && !last.Unvalued
		if !h.listed {
			delete(m.State.OpenProfits, symbol)
		} else if !settled || h.profit.Sub(last.Profit).Abs().GreaterThan(step) {
			m.setOpenProfit(symbol, ledger.OpenProfit{Quantity: h.quantity, Profit: h.profit})
		}
	}
}

// withoutSplit is a holding's profit, allowing for a price in the new shares while the broker still lists the old
// ones: it is then worth quantity × price × ratio. Whichever profit is nearer to the last one shows if that is so.
func (m *Meter) withoutSplit(h holding, last api.Decimal) api.Decimal {
	ratio := m.unrestatedRatio(h.symbol)
	restated := h.profit.Add(h.quantity.Mul(h.price).Mul(decimal.NewFromFloat(ratio - 1))).Round(2)
	if ratio != 1 && restated.Sub(last).Abs().LessThan(h.profit.Sub(last).Abs()) {
		return restated
	}
	return h.profit
}

// unrestatedRatio is the new shares for one old of an action that a position has yet to show, or 1.
// Where the broker gives no ratio, the jump in the price that came with its report serves.
func (m *Meter) unrestatedRatio(symbol string) float64 {
	history := m.State.History(symbol)
	for _, applied := range history.Splits {
		for id := range m.State.Positions {
			if slices.Contains(applied.Awaited, ledger.SplitInPosition(id)) {
				return applied.Ratio
			}
		}
	}
	if history.Jump > 0 && history.JumpAt.Sub(history.ActionAt).Abs() < 24*time.Hour {
		return history.Jump
	}
	return 1
}
