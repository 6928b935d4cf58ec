package desk

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
)

// HaltTrading answers halt_trading. It works while a broker is down; its entries are cancelled when it is back.
func (d *Desk) HaltTrading(ctx context.Context, request *api.HaltRequest) (*api.SystemStatus, error) {
	return d.statusAfter(ctx, request.AccountKey, api.HaltTrading.Name, request, func(s *session) error {
		s.halt(request.Reason)
		s.note("", "halted")
		return s.cancelEntriesIfStopped()
	})
}

// ResumeTrading answers resume_trading.
func (d *Desk) ResumeTrading(ctx context.Context, request *api.ResumeRequest) (*api.SystemStatus, error) {
	return d.statusAfter(ctx, request.AccountKey, api.ResumeTrading.Name, request, func(s *session) error {
		s.state.Halt, s.state.LaterHalts, s.state.UnpricedSince = "", nil, time.Time{}
		s.note("", "resumed")
		return s.clearBreaches()
	})
}

// halt refuses entries, and reports whether the reason is new. The first reason stands, so no caller can hide another's.
func (s *session) halt(reason string) bool {
	const mostLaterHalts = 3
	switch {
	case s.state.Halt == "":
		s.state.Halt = reason
	case s.state.Halt == reason || slices.Contains(s.state.LaterHalts, reason) || len(s.state.LaterHalts) == mostLaterHalts:
		return false
	default:
		s.state.LaterHalts = append(s.state.LaterHalts, reason)
	}
	return true
}

// haltOwn halts entries because protection has failed.
func (s *session) haltOwn(reason string) {
	if s.halt(reason) {
		s.noteOwn("halt", "", reason)
		slog.Error("trading halted", "account", s.Key, "reason", reason)
	}
}

// stoppedBy says why entries are refused, or "".
func (s *session) stoppedBy() string {
	if s.state.Halt != "" || len(s.state.Breaches) == 0 {
		return s.state.Halt
	}
	return "the limit " + slices.Min(slices.Collect(maps.Keys(s.state.Breaches))) + " was reached"
}

// cancelEntriesIfStopped cancels all that would add risk. Exits stay, as do orders placed elsewhere.
func (s *session) cancelEntriesIfStopped() error {
	reason := s.stoppedBy()
	if reason == "" {
		return nil
	}
	var failures []error
	for _, r := range slices.Clone(s.records) {
		// An order that the broker has not owned to cannot be cancelled yet.
		reachable := !r.atBroker() || s.unread == nil && r.Status != api.Unknown
		if r.endsOnHalt() && !r.Status.Final() && !r.External && reachable {
			failures = append(failures, s.cancelOwn(r, "trading stopped: "+reason))
		}
	}
	return errors.Join(failures...)
}
