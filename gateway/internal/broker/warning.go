package broker

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// Warnings collects what a driver has to say about the calls of one command, for that command's reply.
type Warnings struct {
	mu        sync.Mutex
	sentences []string
}

type warningsKey struct{}

// WithWarnings returns a context in which Warn adds to warnings.
func WithWarnings(ctx context.Context, warnings *Warnings) context.Context {
	return context.WithValue(ctx, warningsKey{}, warnings)
}

// Warn adds a sentence to the reply, such as that the position was briefly without a stop.
// It does nothing if no caller is waiting for a reply.
func Warn(ctx context.Context, format string, args ...any) {
	warnings, ok := ctx.Value(warningsKey{}).(*Warnings)
	if !ok {
		return
	}
	sentence := fmt.Sprintf(format, args...)
	warnings.mu.Lock()
	defer warnings.mu.Unlock()
	if !slices.Contains(warnings.sentences, sentence) {
		warnings.sentences = append(warnings.sentences, sentence)
	}
}

// Sentences returns what has been collected.
func (w *Warnings) Sentences() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.sentences)
}
