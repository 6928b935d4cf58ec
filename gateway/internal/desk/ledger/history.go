package ledger

import (
	"strings"
	"time"

	"github.com/tickside/tickside/api"
)

// SymbolHistory is what the desk needs to notice a corporate action in a symbol, and to apply it once.
// Its JSON is a stored format.
type SymbolHistory struct {
	// Since is when the account began to hold or watch the symbol.
	Since time.Time `json:"since"`
	// Price is a recent one, in the shares that the symbol's levels are in. It was seen at PricedAt.
	Price    api.Decimal `json:"price,omitzero"`
	PricedAt time.Time   `json:"pricedAt,omitzero"`
	// OldPrice is the last before a split. Until OldUntil, a price that is nearer to it is still in the old shares.
	OldPrice api.Decimal `json:"oldPrice,omitzero"`
	OldUntil time.Time   `json:"oldUntil,omitzero"`
	// Jump is the last move as large as a split that no known ratio explained: the price before over the price after.
	Jump   float64   `json:"jump,omitempty"`
	JumpAt time.Time `json:"jumpAt,omitzero"`

	// ActionAt is when the broker last reported a corporate action without a ratio.
	ActionAt time.Time `json:"actionAt,omitzero"`

	// Reported are the broker's corporate actions that have been dealt with.
	Reported []string       `json:"reported,omitempty"`
	Splits   []AppliedSplit `json:"splits,omitempty"`
	// Question is why the symbol's suspended levels are suspended.
	Question string `json:"question,omitempty"`
	// Unchecked is why a possible split could not be checked. No level is acted on until it has been.
	Unchecked string `json:"unchecked,omitempty"`
	// AskAfter is when the broker may next be asked about that, or about a small split.
	AskAfter time.Time `json:"askAfter,omitzero"`
}

// AppliedSplit is a split by which a symbol's levels have been scaled.
type AppliedSplit struct {
	// Ratio is new shares for one old share.
	Ratio float64   `json:"ratio"`
	At    time.Time `json:"at"`
	// Awaited are the sources that have yet to show it.
	Awaited []SplitSource `json:"awaited,omitempty"`
}

// SplitSource is a way of learning of a split. One split may come through each of them, in any order.
type SplitSource string

// The sources, apart from positions.
const (
	SplitInFills  SplitSource = "fills"
	SplitInReport SplitSource = "report"
)

// SplitInPosition is a position's own quantity and average price.
func SplitInPosition(positionID string) SplitSource { return SplitSource("position " + positionID) }

// History returns a copy of what is known of a symbol.
func (st State) History(symbol string) SymbolHistory {
	if history := st.Symbols[strings.ToUpper(symbol)]; history != nil {
		return *history
	}
	return SymbolHistory{}
}

// EditHistory returns what is known of a symbol, to be changed.
func (l *Ledger) EditHistory(symbol string) *SymbolHistory {
	key := strings.ToUpper(symbol)
	if l.State.Symbols == nil {
		l.State.Symbols = map[string]*SymbolHistory{}
	}
	if l.State.Symbols[key] == nil {
		l.State.Symbols[key] = &SymbolHistory{Since: l.Now()}
	}
	return l.State.Symbols[key]
}
