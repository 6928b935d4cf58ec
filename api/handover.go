package api

import (
	"context"
	"sync/atomic"
)

// Handover lets a gateway in the caller's own process pass it the bars of many symbols without copying them.
// The call still goes through the gateway's handler. The bars stay the gateway's, so they are read-only.
type Handover struct {
	atomic.Pointer[ManyClosedBars]
}

type handoverKey struct{}

// WithHandover offers a Handover to the call that ctx is used for. A context does not cross a network.
func WithHandover(ctx context.Context) (context.Context, *Handover) {
	handover := new(Handover)
	return context.WithValue(ctx, handoverKey{}, handover), handover
}

// HandOver returns what to send as the reply: the bars, or nothing if the caller has taken them directly.
func HandOver(ctx context.Context, bars *ManyClosedBars) *ManyClosedBars {
	handover, ok := ctx.Value(handoverKey{}).(*Handover)
	if !ok {
		return bars
	}
	handover.Store(bars)
	return new(ManyClosedBars)
}
