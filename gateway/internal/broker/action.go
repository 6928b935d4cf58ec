package broker

import (
	"context"
	"time"
)

// ActionReporter is a broker that can tell whether a corporate action has changed the price of a symbol.
// The desk asks before it acts on a stop that the broker has removed, a large move, or a session's first price.
type ActionReporter interface {
	// CorporateActions returns those of the position's symbol that took effect after since, oldest first.
	CorporateActions(ctx context.Context, position Position, since time.Time) ([]CorporateAction, error)
}

// CorporateAction is a split, a bonus issue or the like.
type CorporateAction struct {
	// ID is the same each time that the action is reported.
	ID string
	// Time is when it took effect.
	Time time.Time
	// Split is nil if the action is not a split, or the broker does not give its ratio.
	Split *Split
	// Description says what the broker reported, in words that are fit to show.
	Description string
}
