package feed

import "context"

// Batch lists the symbols that one call is about to quote. A feed that allows few requests may fetch them together.
type Batch struct{ Symbols []string }

type batchKey struct{}

// WithBatch announces a batch to the feeds.
func WithBatch(ctx context.Context, symbols []string) context.Context {
	return context.WithValue(ctx, batchKey{}, &Batch{symbols})
}

// BatchOf returns the batch that ctx announces, or nil.
func BatchOf(ctx context.Context) *Batch {
	batch, _ := ctx.Value(batchKey{}).(*Batch)
	return batch
}
