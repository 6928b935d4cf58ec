package ledger

import (
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/managed"
	"github.com/tickside/tickside/internal/trading/risk"
)

// State is what the desk remembers of an account. Its JSON is a stored format.
type State struct {
	Driver  string  `json:"driver"`
	Binding Binding `json:"binding,omitzero"`
	// PricedFrom is, by the symbol of a paper position or order, the bar folder and feeds of a process that priced it.
	PricedFrom map[string][]string `json:"pricedFrom,omitempty"`
	// Watched is set while there is anything for the owner to poll.
	Watched bool   `json:"watched,omitempty"`
	Halt    string `json:"halt,omitempty"` // the reason
	// Restored is set by the store when it opens a backup or another copy, until the desk has acted on that.
	Restored bool `json:"restored,omitempty"`
	// BrokerDown is set if the last read of the account failed.
	BrokerDown bool `json:"brokerDown,omitempty"`
	// LaterHalts are the reasons of the first few halts that came while the first was in force.
	LaterHalts []string `json:"laterHalts,omitempty"`
	// Breaches are the loss limits that were reached, by rule, and when each one's period ends.
	Breaches map[string]time.Time `json:"breaches,omitempty"`
	// LossPeriods, OpenProfits and RealisedTotal measure losses, unless the broker does.
	LossPeriods   risk.LossPeriods      `json:"lossPeriods,omitzero"`
	OpenProfits   map[string]OpenProfit `json:"openProfits,omitempty"`
	RealisedTotal api.Decimal           `json:"realisedTotal,omitzero"`
	// Realised is profit less commission by UTC date, summed from the broker's fills.
	Realised   map[string]api.Decimal `json:"realised,omitempty"`
	LastLossAt time.Time              `json:"lastLossAt,omitzero"`
	FillCursor string                 `json:"fillCursor,omitempty"`
	// NetRealised is the profit less costs of the fills and charges so far. Only changes in it have a meaning.
	NetRealised api.Decimal `json:"netRealised,omitzero"`
	// EquityMark is nil until the equity history has begun.
	EquityMark *EquityMark `json:"equityMark,omitempty"`
	// Entries counts those of the last minute, by Unix second.
	Entries map[int64]int `json:"entries,omitempty"`
	// UnpricedSince is when a price for an exit that the gateway holds began to fail.
	UnpricedSince time.Time `json:"unpricedSince,omitzero"`
	// UnpricedSymbols are, in capitals, those whose held exits got no price in the last poll.
	UnpricedSymbols []string `json:"unpricedSymbols,omitempty"`
	// Positions are those that fills have not yet closed, by id.
	Positions map[string]*TrackedPosition `json:"positions,omitempty"`
	// Brackets are the exits that positions must have, by position.
	Brackets map[string]Bracket `json:"guards,omitempty"`
	// Symbols are those that are held or watched at a real broker, in capitals.
	Symbols map[string]*SymbolHistory `json:"symbols,omitempty"`
	// Warnings are those about cover that stood when the broker was last read.
	Warnings []string `json:"warnings,omitempty"`
}

// Bracket is a position's stop and target, as last asked for.
type Bracket struct {
	Side   api.Direction `json:"side"`
	Stop   *api.Decimal  `json:"stop,omitempty"`
	Target *api.Decimal  `json:"target,omitempty"`
	// PendingAtBroker is set until the broker shows levels that the desk has to place.
	PendingAtBroker bool `json:"owed,omitempty"`
	// SetAt is when the levels were set; Moved, that modify_position set them.
	SetAt time.Time `json:"setAt,omitzero"`
	Moved bool      `json:"moved,omitempty"`
	// PlaceAfter and CloseAfter space out attempts to place the levels, and to act on them.
	PlaceAfter time.Time `json:"placeAfter,omitzero"`
	CloseAfter time.Time `json:"closeAfter,omitzero"`
	// Trailed is set while the broker has an earlier stop, and lacks only a move by a trail or to break-even.
	Trailed bool `json:"trailed,omitempty"`
	// Rescaled is set after a split, while the levels that the broker shows may still be in the old shares.
	Rescaled bool `json:"rescaled,omitempty"`
	// Suspended is set while a corporate action of unknown ratio may have made the levels wrong.
	Suspended bool `json:"suspended,omitempty"`
}

// Basis is a position's size and average price.
type Basis struct {
	Quantity     api.Decimal `json:"quantity"`
	AveragePrice api.Decimal `json:"averagePrice"`
}

// TrackedPosition is a position as it was last listed. Its JSON is a stored format.
type TrackedPosition struct {
	Symbol     string         `json:"symbol"`
	Underlying string         `json:"underlying,omitempty"`
	Class      api.AssetClass `json:"class,omitempty"`
	Side       api.Direction  `json:"side"`
	Quantity   api.Decimal    `json:"quantity"`
	// LeftByFills and LeftByOrders are how much the broker's fills, and the reports of our own closes, leave open.
	LeftByFills  api.Decimal `json:"leftByFills"`
	LeftByOrders api.Decimal `json:"leftByOrders"`
	// ChangedAt is when any of those quantities last changed.
	ChangedAt    time.Time `json:"changedAt"`
	MissingSince time.Time `json:"missingSince,omitzero"`
	// Overdue is set once it has been missing for longer than positionLag.
	Overdue bool `json:"overdue,omitempty"`
	// Reopened is how much has been opened the same way while it was missing.
	Reopened api.Decimal `json:"reopened,omitzero"`
	// NeverListed marks an entry's fill whose position the broker has not shown at all.
	NeverListed bool `json:"neverListed,omitempty"`
	// Protected is what the event log last said of its stop. It is nil until the position has had one.
	Protected *bool `json:"protected,omitempty"`
	// HadStop is set once its first stop has been noted.
	HadStop bool `json:"hadStop,omitempty"`
	// RemovedStop is the stop that a caller took off, until there is another.
	RemovedStop *api.Decimal `json:"removedStop,omitempty"`
	// EndedStop is the level of a stop order that the broker ended at EndedStopAt, perhaps ahead of a split.
	EndedStop   *api.Decimal `json:"endedStop,omitempty"`
	EndedStopAt time.Time    `json:"endedStopAt,omitzero"`
	// Basis is what a split is recognised against.
	Basis Basis `json:"basis,omitzero"`
	// StopBeforeJump is the stop that it had when its price jumped as it would in a large split.
	StopBeforeJump *api.Decimal `json:"stopBeforeJump,omitempty"`
	// Managed are the exits that the desk manages for it. PlansTaken are the entries that have handed theirs over.
	Managed    *managed.Exits `json:"managed,omitempty"`
	PlansTaken []string       `json:"plansTaken,omitempty"`
	// StopMovedAt is when the broker was last sent a trailed stop.
	StopMovedAt time.Time `json:"stopMovedAt,omitzero"`
}

// ClosedByFills reports whether fills explain its end.
func (t *TrackedPosition) ClosedByFills() bool {
	return !t.LeftByFills.IsPositive() || !t.LeftByOrders.IsPositive()
}

// MayStillBeOpen reports whether the broker has lately stopped listing it, with no fill to close it.
func (t *TrackedPosition) MayStillBeOpen() bool { return !t.MissingSince.IsZero() && !t.Overdue }

// OpenProfit is a symbol's net position when the broker's positions and fills last agreed. Its JSON is a stored format.
type OpenProfit struct {
	Quantity api.Decimal `json:"quantity"` // negative for a short
	Profit   api.Decimal `json:"profit"`
	// Filled and Realised are the net quantity and the profit of the fills since.
	Filled   api.Decimal `json:"filled,omitzero"`
	Realised api.Decimal `json:"realised,omitzero"`
	// DisagreesSince is when the positions began to differ from what the fills leave.
	DisagreesSince time.Time `json:"disagreesSince,omitzero"`
	// Missing is set while the broker omits the position, and no fill has ended it.
	Missing bool `json:"missing,omitempty"`
	// Unvalued is set for a position that was there at the first poll, until it has a price.
	Unvalued bool `json:"unvalued,omitempty"`
}

// Binding is the broker's account that a ledger belongs to. Its JSON is a stored format.
type Binding struct {
	ID   string   `json:"id,omitempty"`
	Mode api.Mode `json:"mode,omitempty"`
}

// HoldsAgainst reports whether a trade would reduce a position.
func (st State) HoldsAgainst(leg api.Leg) bool {
	for _, held := range st.Positions {
		if SameSymbol(held.Symbol, leg.Symbol) && held.Side != leg.Side.Direction() {
			return true
		}
	}
	return false
}

// SameSymbol ignores letter case.
func SameSymbol(a, b string) bool { return strings.EqualFold(a, b) }
