package desk

import (
	"cmp"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// fillLag is how long a broker's positions and its fills may disagree before the positions are believed.
const fillLag = time.Minute

// openProfitStep is the fraction of equity by which a symbol's open profit moves before it is stored again.
var openProfitStep = decimal.New(1, -4)

// openProfit is a symbol's net position when the broker's positions and fills last agreed. Its JSON is a stored format.
type openProfit struct {
	Quantity api.Decimal `json:"quantity"` // negative for a short
	Profit   api.Decimal `json:"profit"`
	// Filled and Realised are the net quantity and the profit of the fills since.
	Filled   api.Decimal `json:"filled,omitzero"`
	Realised api.Decimal `json:"realised,omitzero"`
	// DisagreesSince is when the positions began to differ from what the fills leave.
	DisagreesSince time.Time `json:"disagreesSince,omitzero"`
	// Missing is set while the broker omits the position, and no fill has ended it.
	Missing bool `json:"missing,omitempty"`
	// Unvalued is set for a position that was there at the first look, until it has a price.
	Unvalued bool `json:"unvalued,omitempty"`
}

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
func (s *session) holdings() map[string]holding {
	all := map[string]holding{}
	for symbol := range s.state.OpenProfits {
		all[symbol] = holding{}
	}
	for _, position := range s.book.Positions {
		h := all[symbolKey(position.Symbol)]
		h.symbol, h.price, h.listed = position.Symbol, position.CurrentPrice, true
		h.quantity = h.quantity.Add(signedQuantity(position.Side, position.Quantity))
		h.profit = h.profit.Add(position.UnrealizedPnl)
		h.unpriced = h.unpriced || position.PriceProblem != ""
		all[symbolKey(position.Symbol)] = h
	}
	for symbol, h := range all {
		last := s.state.OpenProfits[symbol]
		expected := last.Quantity.Add(last.Filled)
		h.agrees = h.quantity.Equal(expected) || !s.state.LossPeriods.Started()
		lagging := h.quantity.Abs().LessThan(expected.Abs()) || !last.Realised.IsZero()
		missing := !h.listed && last.Filled.IsZero()
		h.remembered = h.unpriced || !h.agrees && (missing || lagging && !s.outlastedLag(last))
		if h.remembered {
			h.profit = last.Profit.Sub(last.Realised)
		}
		if h.remembered && !h.agrees {
			h.quantity = expected
		}
		all[symbol] = h
	}
	return all
}

func (s *session) outlastedLag(last openProfit) bool {
	return !last.DisagreesSince.IsZero() && s.now().Sub(last.DisagreesSince) >= fillLag
}

func (s *session) setOpenProfit(symbol string, open openProfit) {
	if s.state.OpenProfits == nil {
		s.state.OpenProfits = map[string]openProfit{}
	}
	s.state.OpenProfits[symbol] = open
}

func (s *session) addToOpenProfit(fill broker.Fill) {
	last := s.state.OpenProfits[symbolKey(fill.Symbol)]
	last.Filled = last.Filled.Add(signedQuantity(fill.Side.Direction(), fill.Quantity))
	last.Realised = last.Realised.Add(fill.RealizedPnl)
	s.setOpenProfit(symbolKey(fill.Symbol), last)
}

// rememberOpenProfit stores what has changed by enough to matter, so that most looks write nothing.
func (s *session) rememberOpenProfit() {
	step := s.book.Equity.Abs().Mul(openProfitStep)
	for symbol, h := range s.holdings() {
		last := s.state.OpenProfits[symbol]
		if h.remembered || !h.agrees && !s.outlastedLag(last) {
			if !h.agrees {
				last.DisagreesSince = cmp.Or(last.DisagreesSince, s.now())
				last.Missing = last.Missing || !h.listed && last.Filled.IsZero()
				s.setOpenProfit(symbol, last)
			}
			continue
		}
		// Neither a position's first price nor its transfer to another account is a gain or a loss.
		if last.Unvalued {
			s.state.LossPeriods.Exclude(h.profit, time.Time{})
		} else if last.Missing && !h.agrees {
			s.state.LossPeriods.Exclude(last.Profit.Neg(), time.Time{})
		}
		settled := last.Filled.IsZero() && last.Realised.IsZero() && last.DisagreesSince.IsZero() && !last.Unvalued
		if !h.listed {
			delete(s.state.OpenProfits, symbol)
		} else if !settled || h.profit.Sub(last.Profit).Abs().GreaterThan(step) {
			s.setOpenProfit(symbol, openProfit{Quantity: h.quantity, Profit: h.profit})
		}
	}
}
