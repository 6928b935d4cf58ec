package desk

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/broker"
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
		if s.unread == nil && s.lossUnknown() == "" { // a loss that cannot be seen is not known to have passed
			s.state.Breaches = nil
		}
		if s.unread != nil { // with no equity to measure it by, any loss would seem total
			return nil
		}
		return s.enforceLosses()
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

// lossPeriod is one of the loss limits, over its current UTC day, week or month.
type lossPeriod struct {
	rule       string
	limit      api.Decimal
	start, end time.Time
}

func (s *session) lossPeriods() []lossPeriod {
	limits, now := s.Policy.Limits, s.now().Unix()
	period := func(rule string, limit api.Decimal, length api.Timeframe) lossPeriod {
		start := length.Start(now)
		return lossPeriod{rule, limit, time.Unix(start, 0).UTC(), time.Unix(length.Add(start, 1), 0).UTC()}
	}
	return []lossPeriod{
		period("maxDailyLossPct", limits.MaxDailyLossPct, api.Timeframe{Seconds: api.Day}),
		period("maxWeeklyLossPct", limits.MaxWeeklyLossPct, api.Timeframe{Seconds: api.Week}),
		period("maxMonthlyLossPct", limits.MaxMonthlyLossPct, api.Timeframe{Months: 1}),
	}
}

// lossPct is what was realised in the period plus what is open, as a percentage
// of the equity there would be without it. A gain is 0.
func (s *session) lossPct(period lossPeriod) api.Decimal {
	loss, first := s.book.UnrealizedPnl.Neg(), period.start.Format(time.DateOnly)
	for date, realised := range s.state.Realised {
		if date >= first {
			loss = loss.Sub(realised)
		}
	}
	before := s.book.Equity.Add(loss)
	switch {
	case !loss.IsPositive():
		return decimal.Zero
	case !before.IsPositive():
		return decimal.NewFromInt(100)
	}
	return loss.Shift(2).Div(before)
}

// enforceLosses latches each limit that is reached until its period ends, so a bounce does not reopen trading.
func (s *session) enforceLosses() error {
	maps.DeleteFunc(s.state.Breaches, func(_ string, until time.Time) bool { return !s.now().Before(until) })
	for _, period := range s.lossPeriods() {
		if _, latched := s.state.Breaches[period.rule]; latched {
			continue
		}
		if loss := s.lossPct(period); loss.IsPositive() && !loss.LessThan(period.limit) {
			if s.state.Breaches == nil {
				s.state.Breaches = map[string]time.Time{}
			}
			s.state.Breaches[period.rule] = period.end
			s.noteOwn("lossLimit", "", period.rule+" reached, at "+loss.StringFixed(2)+"%")
			slog.Warn("loss limit reached", "account", s.Key, "rule", period.rule)
		}
	}
	return nil
}

func (s *session) addRealised(fill broker.Fill) {
	if fill.RealizedPnl.IsNegative() && fill.Time.After(s.state.LastLossAt) {
		s.state.LastLossAt = fill.Time.UTC()
	}
	if s.state.Realised == nil {
		s.state.Realised = map[string]api.Decimal{}
	}
	date := fill.Time.UTC().Format(time.DateOnly)
	s.state.Realised[date] = s.state.Realised[date].Add(fill.RealizedPnl).Sub(fill.Commission)
	const keptDays = 40 // more than a month, and than a week that began in the last one
	oldest := s.now().AddDate(0, 0, -keptDays).Format(time.DateOnly)
	maps.DeleteFunc(s.state.Realised, func(date string, _ api.Decimal) bool { return date < oldest })
}
