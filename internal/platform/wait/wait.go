// Package wait sleeps for as long as a context allows.
package wait

import (
	"context"
	"time"
)

// For sleeps, and reports whether the context outlasted the whole length.
func For(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
