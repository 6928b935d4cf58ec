package desk

import (
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/risk"
)

// state is what the desk remembers of an account. Its JSON is a stored format.
type state struct {
	Driver  string  `json:"driver"`
	Binding binding `json:"binding,omitzero"`
	// PricedFrom is, by paper position, the bar folder and feeds of the process that first priced it.
	PricedFrom map[string][]string `json:"pricedFrom,omitempty"`
	// Watched is set while there is anything for the watcher to look at.
	Watched bool   `json:"watched,omitempty"`
	Halt    string `json:"halt,omitempty"` // the reason
	// LaterHalts are the reasons of the first few halts that came while the first was in force.
	LaterHalts []string `json:"laterHalts,omitempty"`
	// Breaches are the loss limits that were reached, by rule, and when each one's period ends.
	Breaches map[string]time.Time `json:"breaches,omitempty"`
	// LossPeriods, OpenProfits and RealisedTotal measure losses, unless the broker does.
	LossPeriods   risk.LossPeriods      `json:"lossPeriods,omitzero"`
	OpenProfits   map[string]openProfit `json:"openProfits,omitempty"`
	RealisedTotal api.Decimal           `json:"realisedTotal,omitzero"`
	// Realised is profit less commission by UTC date, summed from the broker's fills.
	Realised   map[string]api.Decimal `json:"realised,omitempty"`
	LastLossAt time.Time              `json:"lastLossAt,omitzero"`
	FillCursor string                 `json:"fillCursor,omitempty"`
	// Entries counts those of the last minute, by Unix second.
	Entries map[int64]int `json:"entries,omitempty"`
	// UnpricedSince is when a price for an exit that the gateway holds began to fail.
	UnpricedSince time.Time `json:"unpricedSince,omitzero"`
	// UnpricedSymbols are, in capitals, those whose held exits got no price in the last poll.
	UnpricedSymbols []string `json:"unpricedSymbols,omitempty"`
	// Positions are those that fills have not yet closed, by id.
	Positions map[string]*trackedPosition `json:"positions,omitempty"`
	// Guards are the exits that positions must have, by position.
	Guards map[string]guard `json:"guards,omitempty"`
	// Warnings are those about cover that stood when the broker was last read.
	Warnings []string `json:"warnings,omitempty"`
}

// guard is a position's stop and target, as last asked for.
type guard struct {
	Side   api.Direction `json:"side"`
	Stop   *api.Decimal  `json:"stop,omitempty"`
	Target *api.Decimal  `json:"target,omitempty"`
	// Owed is set until the broker shows levels that the desk has to place.
	Owed bool `json:"owed,omitempty"`
	// SetAt is when the levels were set; Moved, that modify_position set them.
	SetAt time.Time `json:"setAt,omitzero"`
	Moved bool      `json:"moved,omitempty"`
	// PlaceAfter and CloseAfter space out attempts to place the levels, and to act on them.
	PlaceAfter time.Time `json:"placeAfter,omitzero"`
	CloseAfter time.Time `json:"closeAfter,omitzero"`
	// CloseFailed is set while the price is beyond a level and the last attempt to close there has failed.
	CloseFailed bool `json:"closeFailed,omitempty"`
}
