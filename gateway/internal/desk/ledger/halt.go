package ledger

import (
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
)

// mostLaterHalts bounds the reasons that callers can add to the first. The gateway can add as many again of its own.
const mostLaterHalts = 3

// Halt refuses entries. The first reason stands, so no caller can hide another's.
func (l *Ledger) Halt(reason string) { l.halt(reason, mostLaterHalts) }

// halt reports whether it recorded the reason.
func (l *Ledger) halt(reason string, mostLater int) bool {
	switch {
	case l.State.Halt == "":
		l.State.Halt = reason
	case l.State.Halt == reason || slices.Contains(l.State.LaterHalts, reason) || len(l.State.LaterHalts) >= mostLater:
		return false
	default:
		l.State.LaterHalts = append(l.State.LaterHalts, reason)
	}
	l.Emit(api.Event{Type: api.HaltEvent, Message: "Trading is halted; exits still work.", Reason: reason})
	return true
}

// Resume lifts a halt.
func (l *Ledger) Resume(reason string) {
	if l.State.Halt != "" {
		l.Emit(api.Event{Type: api.ResumeEvent, Message: "The halt was lifted.", Reason: reason})
	}
	l.State.Halt, l.State.LaterHalts, l.State.UnpricedSince = "", nil, time.Time{}
}

// HaltOwn halts entries because protection has failed.
func (l *Ledger) HaltOwn(reason string) {
	if l.halt(reason, 2*mostLaterHalts) {
		l.AuditOwn("halt", "", reason)
		slog.Error("trading halted", "account", l.Key, "reason", reason)
	}
}

// HaltReason says why entries are refused, or "".
func (l *Ledger) HaltReason() string {
	if l.State.Halt != "" || len(l.State.Breaches) == 0 {
		return l.State.Halt
	}
	return "the limit " + slices.Min(slices.Collect(maps.Keys(l.State.Breaches))) + " was reached"
}

// RecentEntries counts those of the last minute.
func (l *Ledger) RecentEntries() (count int) {
	oldest := l.Now().Unix() - api.Minute
	for second, entries := range l.State.Entries {
		if second >= oldest {
			count += entries
		}
	}
	return count
}

// CountEntry notes an entry that has passed the limits.
func (l *Ledger) CountEntry() {
	now := l.Now().Unix()
	if l.State.Entries == nil {
		l.State.Entries = map[int64]int{}
	}
	maps.DeleteFunc(l.State.Entries, func(second int64, _ int) bool { return second < now-api.Minute })
	l.State.Entries[now]++
}
