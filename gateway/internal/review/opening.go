package review

import (
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/store"
)

// begin starts a book with the positions that were open before the ledger began: those of the opening note, less
// the fills that came before it.
func (r *Reviewer) begin(account string, opening store.Row[ledger.Record]) (*book, error) {
	b := newBook(opening.Seq)
	if opening.Seq == 0 {
		return b, nil
	}
	var earlier startingPositions
	err := r.eachPage(account, 0, func(page []store.Row[ledger.Record]) bool {
		for i := range page {
			if page[i].Seq >= opening.Seq {
				return false
			}
			earlier.subtractRecord(&page[i].Body)
		}
		return true
	})
	for _, held := range opening.Body.Note.Opening.Positions {
		start := earlier.of(held.Symbol, held.PositionID)
		start.quantity = start.quantity.Add(held.Quantity)
	}
	for i, start := range earlier.all {
		if !start.wasHeld() {
			continue
		}
		side := api.Long
		if start.quantity.IsNegative() {
			side = api.Short
		}
		p := b.open(opening.Seq, start.symbol, start.positionID, side)
		p.Trade.Part = i + 1
		p.addUnknown(start.quantity.Abs().DivRound(start.shares, sharePlaces))
	}
	return b, err
}

// startingPosition works back to a position's size before the ledger's first fill.
type startingPosition struct {
	symbol, positionID string
	// quantity is negative for a short, and is in the newest shares, of which shares make one of the oldest.
	// entered is the sum of the purchases.
	quantity, entered, shares api.Decimal
}

// wasHeld reports whether there is a quantity, other than the little that fees or a split may take from entries.
func (s *startingPosition) wasHeld() bool {
	quantity := s.quantity.InexactFloat64()
	return quantity > 0 || -quantity > largestRemainder*s.entered.InexactFloat64()
}

type startingPositions struct {
	all      []*startingPosition
	bySymbol map[string][]*startingPosition
}

func (s *startingPositions) of(symbol, positionID string) *startingPosition {
	if s.bySymbol == nil {
		s.bySymbol = map[string][]*startingPosition{}
	}
	key := symbolKey(symbol)
	for _, start := range slices.Backward(s.bySymbol[key]) {
		if samePosition(start.positionID, positionID) {
			return start
		}
	}
	start := &startingPosition{symbol: symbol, positionID: positionID, shares: decimal.NewFromInt(1)}
	// One that its fills have brought back to nothing need not be searched again.
	s.bySymbol[key] = append(slices.DeleteFunc(s.bySymbol[key], (*startingPosition).isFlat), start)
	s.all = append(s.all, start)
	return start
}

func (s *startingPosition) isFlat() bool { return s.quantity.IsZero() }

func (s *startingPositions) subtractRecord(record *ledger.Record) {
	if record.Note != nil && record.Note.Split != nil {
		for _, start := range s.bySymbol[symbolKey(record.Symbol)] {
			start.quantity = inNewShares(start.quantity, *record.Note.Split)
			start.shares = inNewShares(start.shares, *record.Note.Split)
		}
	}
	if record.Type != api.FillTransaction {
		return
	}
	start := s.of(record.Symbol, record.PositionID)
	start.quantity = start.quantity.Sub(record.Side.Direction().Gain(decimal.Zero, *record.Quantity))
	if record.Side.Direction() == api.Long {
		start.entered = start.entered.Add(*record.Quantity)
	}
}
