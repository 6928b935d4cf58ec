// Package drain tells calls that their server has begun to stop. A stopping server lets calls finish, so it does
// not cancel their contexts; a call that is only waiting for something to happen uses this package to end early.
package drain

import "context"

type key struct{}

// With returns a context for the calls of a server that begins to stop when stopping ends.
func With(ctx, stopping context.Context) context.Context {
	return context.WithValue(ctx, key{}, stopping)
}

// Until returns a context that also ends when the call's server begins to stop.
func Until(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stopping, ok := ctx.Value(key{}).(context.Context)
	if !ok {
		return ctx, cancel
	}
	unregister := context.AfterFunc(stopping, cancel)
	return ctx, func() {
		unregister()
		cancel()
	}
}
