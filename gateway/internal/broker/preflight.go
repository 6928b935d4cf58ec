package broker

import "context"

// Preflighter is a broker that needs something of the user before the first order.
type Preflighter interface {
	// Preflight checks those needs for tickside doctor. It changes nothing.
	Preflight(ctx context.Context) []Check
}

// Check is the outcome of checking one need.
type Check struct {
	// Name is a few words, such as "sale authorisation".
	Name   string
	Result CheckResult
	// Detail says what was found, and what the user must do about it.
	Detail string
}

// CheckResult is how a Check came out.
type CheckResult int

// The results of a check.
const (
	CheckPassed CheckResult = iota
	// CheckByHand marks a need that the broker's API does not show, so that the user must confirm it.
	CheckByHand
	CheckFailed
)
