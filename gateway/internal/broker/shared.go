package broker

import "context"

// SharedReads lets the calls of one reconciliation share what a driver has read, where its service has few
// requests to spare. The desk drops it at every write, and never uses it for two calls at once.
type SharedReads struct {
	// Kept is the driver's own.
	Kept any
}

type sharedReadsKey struct{}

// WithSharedReads returns a context in which SharedReadsOf gives reads, which may be nil.
func WithSharedReads(ctx context.Context, reads *SharedReads) context.Context {
	return context.WithValue(ctx, sharedReadsKey{}, reads)
}

// SharedReadsOf is nil if the call must read for itself.
func SharedReadsOf(ctx context.Context) *SharedReads {
	reads, _ := ctx.Value(sharedReadsKey{}).(*SharedReads)
	return reads
}
