package paper

import (
	"context"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/risk"
)

const (
	// sameEra is how far, in seconds, a file's last bar may be from the clock for its new bars to move it.
	sameEra = 45 * api.Day
	// mostLag is how far a file may be behind the clock, in seconds, for an order in it to leave the clock
	// alone. Files of one replay are appended to in turn, and their day must not begin twice.
	mostLag = api.Week
	// mostClockSymbols bounds the files that are read only for their time.
	mostClockSymbols = 8
)

// clock is the account's time, which the loss limits and the cooldown follow. It is the wall's while anything is
// open on a live feed, and otherwise that of the prices last traded. On bar files, time passes only as new bars
// arrive. Every other change of the clock is a jump, which takes no time and so ends no period.
type clock struct {
	// Bars is the time on bar files, in Unix seconds, if OnBars is set.
	OnBars bool  `json:",omitempty"`
	Bars   int64 `json:",omitempty"`
	// Symbols are the bar files last traded, newest first. They move the clock while nothing is open in them, too.
	Symbols []string `json:",omitempty"`
	// IdleSince is, for each loss period, the wall time since which it has had no new bar.
	IdleSince [len(risk.LossRules)]time.Time `json:",omitzero"`
	// LastLossAt is when a fill last realised a loss, on this clock.
	// LossIdleSince is the wall time since which there has been neither such a fill nor a new bar.
	LastLossAt, LossIdleSince time.Time `json:",omitzero"`
}

func (s *accountTx) clockTime() time.Time {
	if s.Clock.OnBars {
		return time.Unix(s.Clock.Bars, 0).UTC()
	}
	return s.now
}

// jumpClock sets the clock to the wall's, or to a time on bar files.
func (s *accountTx) jumpClock(onBars bool, to int64) {
	before, lastLoss := s.clockTime(), s.lastLossAt()
	if onBars && !s.Clock.OnBars {
		s.restartIdleTime()
	}
	s.Clock.OnBars, s.Clock.Bars, s.mustSave = onBars, to, true
	s.Losses.Reanchor(s.clockTime())
	if !lastLoss.IsZero() {
		s.Clock.LastLossAt = s.clockTime().Add(lastLoss.Sub(before))
	}
}

func (s *accountTx) restartIdleTime() {
	for i := range s.Clock.IdleSince {
		s.Clock.IdleSince[i] = s.now
	}
	s.Clock.LossIdleSince = s.now
}

// hasOpen reports whether there is a position or an order in a symbol whose mark matches.
func (s *accountTx) hasOpen(matches func(*mark) bool) bool {
	for symbol, m := range s.Marks {
		if matches(m) && s.isOpen(symbol) {
			return true
		}
	}
	return false
}

func isLive(m *mark) bool { return !m.OnFile }

// startClock comes before a catch-up.
func (s *accountTx) startClock() {
	if !s.Clock.OnBars && len(s.Marks) > 0 && !s.hasOpen(isLive) {
		s.endPeriods(s.now)
		var latest int64
		for symbol, m := range s.Marks {
			if m.Seen.Time >= latest {
				latest, s.Clock.Symbols = m.Seen.Time, []string{symbol}
			}
		}
		s.jumpClock(true, latest)
	}
	// A file that never grows again must not lock the account for ever.
	for i := range s.Losses {
		period := &s.Losses[i]
		if s.Clock.OnBars && s.now.Sub(s.Clock.IdleSince[i]) >= period.End.Sub(period.Start) {
			period.StartProfit, period.Reached = s.lossState().Profit, false
			s.Clock.IdleSince[i], s.mustSave = s.now, true
		}
	}
}

// followOrder sets the clock by the prices that an order has been accepted at.
func (s *accountTx) followOrder(t *ticker) {
	if !t.BarClock {
		if s.Clock.OnBars {
			s.jumpClock(false, 0)
			s.Clock.Symbols = nil // they are not read meanwhile, so their bars would later seem new
		}
		return
	}
	if s.hasOpen(isLive) {
		return
	}
	symbol := key(t.Instrument.Symbol)
	others := slices.DeleteFunc(s.Clock.Symbols, func(other string) bool { return other == symbol })
	s.Clock.Symbols = slices.Insert(others[:min(len(others), mostClockSymbols-1)], 0, symbol)
	at := t.Seen.Time
	if !s.Clock.OnBars || at > s.Clock.Bars || at < s.Clock.Bars-mostLag {
		s.jumpClock(true, at)
	}
}

func (s *accountTx) inClockRange(at int64) bool {
	return max(at-s.Clock.Bars, s.Clock.Bars-at) <= sameEra
}

// passTime comes before the bar that starts at to is matched. The symbol's bar before it started at from.
func (s *accountTx) passTime(t *ticker, from, to int64) {
	if !t.BarClock {
		s.endPeriods(time.Unix(min(to, s.now.Unix()), 0))
		return
	}
	// A file from another period takes over the clock once nothing is open in the clock's own period.
	if s.Clock.OnBars && !s.inClockRange(from) && s.isOpen(key(t.Instrument.Symbol)) &&
		!s.hasOpen(func(m *mark) bool { return s.inClockRange(m.Seen.Time) }) {
		s.jumpClock(true, from)
	}
	s.passBarTime(from, to)
}

func (s *accountTx) passBarTime(from, to int64) {
	if !s.Clock.OnBars || to <= s.Clock.Bars || !s.inClockRange(from) {
		return
	}
	if from > s.Clock.Bars {
		s.jumpClock(true, from)
	}
	s.Clock.Bars, s.mustSave = to, true
	s.restartIdleTime()
	s.endPeriods(s.clockTime())
}

// correctClock follows a bar whose date has been corrected to an earlier one.
func (s *accountTx) correctClock(from, to int64) {
	if s.Clock.OnBars && s.Clock.Bars == from && to < from {
		s.jumpClock(true, to)
	}
}

// finishClock comes after the bars of a catch-up, and brings the clock up to the present.
func (s *accountTx) finishClock(ctx context.Context) {
	if !s.Clock.OnBars {
		s.endPeriods(s.now)
		return
	}
	for _, symbol := range s.Clock.Symbols {
		known := s.Histories[symbol]
		if known == nil || s.Marks[symbol] != nil {
			continue
		}
		// With nothing open in it, a file that is not believed only fails to move the clock.
		priceHistory, err := s.rates.checkedPriceHistory(ctx, symbol, feed.Latest, known)
		if err != nil || len(priceHistory.Files) == 0 {
			continue
		}
		s.rates.read[symbol] = &priceHistory
		s.correctClock(known.Seen.Time, priceHistory.Quote.Timestamp.Unix())
		s.passBarTime(known.Seen.Time, max(known.Seen.Time, priceHistory.Quote.Timestamp.Unix()))
	}
}

func (s *accountTx) noteLoss() { s.Clock.LastLossAt, s.Clock.LossIdleSince = s.clockTime(), s.now }

// lastLossAt counts the wall time without a new bar, if that is longer than the time on bars since the loss.
func (s *accountTx) lastLossAt() time.Time {
	byWall := s.clockTime().Add(s.Clock.LossIdleSince.Sub(s.now))
	if s.Clock.OnBars && byWall.Before(s.Clock.LastLossAt) {
		return byWall
	}
	return s.Clock.LastLossAt
}
