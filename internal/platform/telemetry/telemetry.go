// Package telemetry logs and counts the calls that either role serves.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/tickside/tickside/api"
)

// Recorder records one role's calls.
type Recorder struct {
	*Metrics
	role  string
	level slog.Level
}

// Recorder returns a role's recorder, which logs each call at that level.
func (m *Metrics) Recorder(role string, level slog.Level) *Recorder {
	return &Recorder{m, role, level}
}

// Observe runs a call and records it. Any failure, a panic included, comes
// back as an *api.Error. tool must be one of a fixed set of names.
func (r *Recorder) Observe(ctx context.Context, tool string, call func() error) (err error) {
	start := time.Now()
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("panic: %v\n%s", panicked, debug.Stack())
		}
		var failure *api.Error
		if err != nil {
			failure = api.AsError(err)
			err = failure
		}
		r.record(ctx, tool, time.Since(start), failure)
	}()
	return call()
}

// record never logs arguments or messages, which may quote them.
func (r *Recorder) record(ctx context.Context, tool string, elapsed time.Duration, failure *api.Error) {
	caller, level := api.CallerOf(ctx), r.level
	r.calls.WithLabelValues(r.role, tool, string(caller.Surface)).Inc()
	r.duration.WithLabelValues(r.role, tool, string(caller.Surface)).Observe(elapsed.Seconds())
	attributes := append(make([]slog.Attr, 0, 8),
		slog.String("role", r.role), slog.String("requestId", caller.RequestID), slog.String("tool", tool),
		slog.String("surface", string(caller.Surface)), slog.Int64("micros", elapsed.Microseconds()))
	if caller.Key != "" {
		attributes = append(attributes, slog.String("key", caller.Key))
	}
	if failure != nil {
		code := "other"
		if failure.Code.Known() {
			code = string(failure.Code)
		}
		r.errors.WithLabelValues(r.role, tool, string(caller.Surface), code).Inc()
		attributes = append(attributes, slog.String("code", code))
		if cause := errors.Unwrap(failure); failure.Code == api.Internal && cause != nil {
			level, attributes = slog.LevelError, append(attributes, slog.String("cause", cause.Error()))
		}
	}
	slog.LogAttrs(ctx, level, callMessage, attributes...)
}
