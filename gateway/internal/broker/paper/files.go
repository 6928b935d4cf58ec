package paper

import (
	"context"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
)

const (
	// A last row is taken for a mistyped date if it follows the row before by more than
	// suspectGap seconds, and by more than suspectGapRatio times the gap before that.
	suspectGap      = 180 * api.Day
	suspectGapRatio = 4
	// stableFor is how long a file that the account does not know must be left alone before it is believed.
	stableFor = time.Second
)

// checkedPriceHistory reads a price history, and refuses one from a bar file that shows an artefact and not a market.
// If series is not nil, money depends on those prices, and the file must continue them.
func (r *rates) checkedPriceHistory(
	ctx context.Context, symbol string, from int64, series *history,
) (feed.PriceHistory, error) {
	priceHistory, err := r.priceHistory(ctx, symbol, from)
	if err != nil || len(priceHistory.Files) == 0 {
		return priceHistory, err
	}
	known := series
	if known == nil {
		known = r.accountState.latestHistory(&priceHistory)
	}
	if known != nil {
		if err := known.checkLength(&priceHistory); err != nil {
			return priceHistory, err
		}
	}
	if series != nil {
		if err := series.checkSeries(&priceHistory); err != nil {
			return priceHistory, err
		}
	}
	if err := checkEnding(&priceHistory, known); err != nil {
		return priceHistory, err
	}
	if series == nil && (known == nil || known.checkSeries(&priceHistory) != nil) {
		return priceHistory, r.awaitStableFile(ctx, &priceHistory)
	}
	return priceHistory, nil
}

// latestHistory is the furthest that the account has read a price history's file, under any of its names, or nil.
func (b *accountState) latestHistory(priceHistory *feed.PriceHistory) *history {
	latest := b.Histories[key(priceHistory.Instrument.Symbol)]
	for _, alias := range priceHistory.Aliases {
		other := b.Histories[key(alias)]
		if other != nil && other.SeenOrigin == priceHistory.Origin &&
			(latest == nil || other.Seen.Time > latest.Seen.Time) {
			latest = other
		}
	}
	return latest
}

// checkEnding refuses a price history whose last row cannot be taken for the present price. known may be nil.
func checkEnding(priceHistory *feed.PriceHistory, known *history) error {
	file := fileNamed(priceHistory, priceHistory.Origin)
	last, times := lastBar(file), file.Bars.Time
	seenBefore := known != nil && known.Seen.Time == last.Time
	if i := slices.IndexFunc(priceHistory.Files, func(file feed.File) bool { return file.CutShort }); i >= 0 &&
		!seenBefore {
		return api.Errorf(api.BadData, "%s has just lost its newest rows, so it may be being rewritten; "+
			"try again when they are back, or after %s if it is meant to end there", priceHistory.Files[i].Name,
			feed.CutShortFor)
	}
	if !traded(last) {
		return api.Errorf(api.BadData, "the last row of %s, at %s, has a price of 0 or less; "+
			"correct or remove it, or add a later row", file.Name, formatTime(last.Time))
	}
	if len(times) < 3 {
		return nil
	}
	previous, longest := times[len(times)-2], int64(suspectGap)
	if seenBefore {
		if len(known.Before) == 0 || previous <= known.Before[len(known.Before)-1].Time {
			return nil
		}
		longest = api.Week // new rows are arriving before it, and would never be matched
	}
	if last.Time-previous > max(longest, suspectGapRatio*(previous-times[len(times)-3])) {
		return api.Errorf(api.BadData, "the last row of %s is dated %s, long after the one before, %s; "+
			"correct its date, or add a later row if it is right", file.Name, formatTime(last.Time),
			formatTime(previous))
	}
	return nil
}

// awaitStableFile refuses a price history whose file is still being written. One that is up to date
// has no later rows to come, so a program may append to it as often as it likes.
func (r *rates) awaitStableFile(ctx context.Context, priceHistory *feed.PriceHistory) error {
	file := fileNamed(priceHistory, priceHistory.Origin)
	age := time.Since(file.Modified).Abs()
	if age >= stableFor || r.now.Unix()-lastBar(file).Time <= file.Timeframe.Nominal()+api.Minute {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(stableFor - age):
	}
	again, err := r.priceHistory(ctx, priceHistory.Instrument.Symbol, feed.Latest)
	if err != nil {
		return err
	}
	if now := fileNamed(&again, file.Name); now == nil || !now.Modified.Equal(file.Modified) {
		return api.Errorf(api.BadData, "%s is still being written; try again once it has been unchanged for %s",
			file.Name, stableFor)
	}
	return nil
}

// resumeFile sets a ticker on bar files to go on from its mark. The file that the mark was read from comes
// first, for as long as it has bars that the file which gives the quote lacks, or has only in a coarser form.
func (s *accountTx) resumeFile(t *ticker) error {
	if len(t.Files) == 0 {
		return nil
	}
	quoted, own := fileNamed(&t.PriceHistory, t.Origin), t.ownFile(&t.PriceHistory)
	if own != nil {
		t.revision = max(t.revision, t.history.revision(own))
		s.followRedating(t, own)
	}
	if p := s.position(t.Instrument.Symbol); s.rewound(t) { // format 7 let a mark go back with its file
		return api.Errorf(api.BadData, "%s ends before the position's own time, %s; add the rows up to then",
			quoted.Name, formatTime(p.Watch.Since))
	}
	if own == nil || own == quoted {
		t.read(quoted)
		return nil
	}
	t.read(own)
	t.then = quoted
	if next := firstTraded(quoted.Bars, t.Seen.Time+t.SeenLength); next >= 0 &&
		quoted.Timeframe.Nominal() < t.SeenLength {
		count, _ := slices.BinarySearch(t.Bars.Time, quoted.Bars.Time[next])
		t.Bars = t.Bars.Slice(0, count)
	}
	return nil
}

// read makes a file's bars, from the mark on, the next to be matched.
func (t *ticker) read(file *feed.File) {
	first, _ := slices.BinarySearch(file.Bars.Time, max(t.Seen.Time, t.Resume))
	t.Bars, t.Timeframe, t.Origin, t.next = file.Bars.Slice(first, file.Bars.Len()), file.Timeframe, file.Name, 0
	t.Actions = file.Actions
}

// followRedating moves the mark back if the date of its bar has been corrected,
// and with it all that was set at that date, which would otherwise wait for it.
func (s *accountTx) followRedating(t *ticker, file *feed.File) {
	i := t.redated(file.Bars)
	if i < 0 {
		return
	}
	s.correctClock(t.Seen.Time, file.Bars.Time[i])
	if withinTolerance(file.Bars.Open[i] / t.Seen.Open) {
		t.Seen.Time = file.Bars.Time[i]
	} else if previous := lastTraded(file.Bars, file.Bars.Time[i]-1); previous >= 0 { // another bar, all of it new
		t.Seen = file.Bars.At(previous)
	}
	at := t.Seen.Time
	if p := s.position(t.Instrument.Symbol); p != nil {
		p.Watch.Since, p.OpenedAt = min(p.Watch.Since, at), min(p.OpenedAt, at)
		p.StopMovedAt, p.TargetMovedAt = min(p.StopMovedAt, at), min(p.TargetMovedAt, at)
	}
	if h := s.Holdings[key(t.Instrument.Symbol)]; h != nil {
		h.DividendsAfter, h.LastExDate = min(h.DividendsAfter, at), min(h.LastExDate, at)
		for i := range h.Changes {
			h.Changes[i].Time = min(h.Changes[i].Time, at)
		}
	}
	t.Gaps = slices.DeleteFunc(t.Gaps, func(g gap) bool { return g.Previous.Time >= at })
	for i := range t.Gaps {
		t.Gaps[i].Time = min(t.Gaps[i].Time, at)
	}
	for _, o := range s.Working {
		if o.trades(key(t.Instrument.Symbol)) {
			o.Watch.Since, o.Placed = min(o.Watch.Since, at), min(o.Placed, at)
			o.Expires = min(o.Expires, s.dayOrderEnd(t, at))
		}
	}
	t.Resume = 0
	s.changes++
}

// rememberFiles notes how far each bar file has been read.
func (s *accountTx) rememberFiles() {
	read := map[string]history{}
	for _, t := range s.tickers {
		if file := fileNamed(&t.PriceHistory, t.SeenOrigin); file != nil {
			h := historyOf(file, t.Seen)
			read[key(t.Instrument.Symbol)] = h
			h.Gaps = t.Gaps
			t.history = h
		}
	}
	for symbol, priceHistory := range s.rates.read {
		if file := fileNamed(priceHistory, priceHistory.Origin); file != nil {
			read[symbol] = historyOf(file, lastBar(file))
		}
	}
	for symbol, h := range read {
		if !h.equal(s.Histories[symbol]) {
			s.Histories[symbol], s.mustSave = &h, true
		}
	}
}
