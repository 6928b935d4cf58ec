package upstreamtest

import (
	"slices"
	"time"
)

// RateLimit is a service's limit of Count requests in any span of length Per, by the real clock.
// It is part of a fake's state, so it has no lock.
type RateLimit struct {
	Count int
	Per   time.Duration
	// Refused is how many requests were over the limit.
	Refused int

	allowed []time.Time
}

// Allow counts a request, and reports whether it is within the limit.
func (l *RateLimit) Allow() bool {
	now := time.Now()
	l.allowed = slices.DeleteFunc(l.allowed, func(at time.Time) bool { return now.Sub(at) >= l.Per })
	if len(l.allowed) >= l.Count {
		l.Refused++
		return false
	}
	l.allowed = append(l.allowed, now)
	return true
}
