package paper

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
)

const (
	// rememberedCloses is how many bars before the latest are kept, to recognise a series by.
	rememberedCloses = 7
	// revisionTolerance is the fraction by which a provider may revise a past price, as for a dividend.
	// The smallest common stock dividends and splits move prices by 5% or more.
	revisionTolerance = 0.02
)

// history is the latest bar that was read of a symbol, and for a bar file enough to recognise the same series again.
type history struct {
	Seen       indicators.Bar
	SeenLength int64  // in nominal seconds
	SeenOrigin string `json:",omitempty"`
	// Before are the bars just before Seen, oldest first, in the shares of Seen.
	Before []pastClose `json:",omitempty"`
	// Gaps are those seen while something was open that may yet turn out to be splits, oldest first.
	Gaps []gap `json:",omitempty"`
}

type pastClose struct {
	Time  int64   `json:"t"`
	Close float64 `json:"c"`
}

// traded reports whether a market can have made the bar. Exports write zeros for missing prices.
func traded(bar indicators.Bar) bool { return min(bar.Open, bar.High, bar.Low, bar.Close) > 0 }

// firstTraded is the index of the first traded bar that starts at or after from, or -1.
func firstTraded(bars indicators.Bars, from int64) int {
	for i, _ := slices.BinarySearch(bars.Time, from); i < bars.Len(); i++ {
		if traded(bars.At(i)) {
			return i
		}
	}
	return -1
}

// lastTraded is the index of the last traded bar that starts at or before until, or -1.
func lastTraded(bars indicators.Bars, until int64) int {
	after, _ := slices.BinarySearch(bars.Time, until+1)
	for i := after - 1; i >= 0; i-- {
		if traded(bars.At(i)) {
			return i
		}
	}
	return -1
}

func lastBar(file *feed.File) indicators.Bar { return file.Bars.At(file.Bars.Len() - 1) }

// fileNamed returns one of a price history's files, or nil.
func fileNamed(priceHistory *feed.PriceHistory, name string) *feed.File {
	if i := slices.IndexFunc(priceHistory.Files, func(file feed.File) bool { return file.Name == name }); i >= 0 {
		return &priceHistory.Files[i]
	}
	return nil
}

// historyOf describes a file up to one of its bars.
func historyOf(file *feed.File, seen indicators.Bar) history {
	h := history{Seen: seen, SeenLength: file.Timeframe.Nominal(), SeenOrigin: file.Name}
	i := lastTraded(file.Bars, seen.Time-1)
	for i >= 0 && len(h.Before) < rememberedCloses {
		h.Before = append(h.Before, pastClose{file.Bars.Time[i], closeAsOf(file, i, seen.Time)})
		i = lastTraded(file.Bars, file.Bars.Time[i]-1)
	}
	slices.Reverse(h.Before)
	return h
}

// closeAsOf is a file's close in the shares of a later time.
func closeAsOf(file *feed.File, i int, at int64) float64 {
	return file.Bars.Close[i] / file.Actions.Between(file.Bars.Time[i], at).RawSplits()
}

func (h *history) equal(other *history) bool {
	return other != nil && h.Seen == other.Seen && h.SeenOrigin == other.SeenOrigin &&
		slices.Equal(h.Before, other.Before)
}

// ownFile is the price history's file that the history was read from, or nil.
// One that was renamed is known by its timeframe.
func (h *history) ownFile(priceHistory *feed.PriceHistory) *feed.File {
	quoted := fileNamed(priceHistory, priceHistory.Origin)
	if quoted.Timeframe.Nominal() == h.SeenLength {
		return quoted
	}
	// A file of very few bars has no clear timeframe.
	own := fileNamed(priceHistory, h.SeenOrigin)
	if own != nil && (own.Timeframe.Nominal() == h.SeenLength || own.Timeframe.Nominal() == 0 || h.SeenLength == 0) {
		return own
	}
	return nil
}

// redated returns the index of the bar that has taken Seen's place at an earlier time, or -1.
// That is what correcting a mistyped date leaves. A file that was cut short has no such bar.
func (h *history) redated(bars indicators.Bars) int {
	if _, present := slices.BinarySearch(bars.Time, h.Seen.Time); present {
		return -1
	}
	if len(h.Before) == 0 {
		return -1
	}
	previous := h.Before[len(h.Before)-1].Time
	_, present := slices.BinarySearch(bars.Time, previous)
	if next := firstTraded(bars, previous+1); present && next >= 0 && bars.Time[next] < h.Seen.Time {
		return next
	}
	return -1
}

// checkLength refuses a price history that ends before Seen.
func (h *history) checkLength(priceHistory *feed.PriceHistory) error {
	file := h.ownFile(priceHistory)
	if file == nil {
		file = fileNamed(priceHistory, priceHistory.Origin)
	}
	if end := lastBar(file).Time; end < h.Seen.Time && h.redated(file.Bars) < 0 {
		return api.Errorf(api.BadData,
			"%s ends at %s, but this account has seen its prices up to %s, so it is cut short "+
				"or being rewritten; restore the later rows. To replay earlier bars, copy them to a file of another "+
				"symbol, "+
				"or use another account key", file.Name, formatTime(end), formatTime(h.Seen.Time))
	}
	return nil
}

// ratios gives, for each remembered bar that the file has too, its price there over the remembered one.
// Seen may have been forming, so only its open counts, and only if there is no other bar to go by.
func (h *history) ratios(file *feed.File) (ratios []float64) {
	for _, past := range h.Before {
		if i := lastTraded(file.Bars, past.Time); i >= 0 && file.Bars.Time[i] == past.Time {
			ratio := closeAsOf(file, i, h.Seen.Time) / past.Close
			if asWritten := file.Bars.Close[i] / past.Close; withinTolerance(asWritten) {
				ratio = asWritten // the file has only now come to say that there was a split
			} else if late := ratio * h.lateSplits(file, past.Time); withinTolerance(late) {
				ratio = late // it has only now been adjusted for one
			}
			ratios = append(ratios, ratio)
		}
	}
	// A download may stamp the bar in progress with its last trade.
	i := firstTraded(file.Bars, h.Seen.Time)
	if len(ratios) == 0 && i >= 0 && sameBar(file.Timeframe, file.Bars.Time[i], h.Seen.Time) {
		ratios = append(ratios, file.Bars.Open[i]/h.Seen.Open)
	}
	return ratios
}

func sameBar(timeframe api.Timeframe, a, b int64) bool {
	return a == b || timeframe.Nominal() > 0 && timeframe.Start(a) == timeframe.Start(b)
}

func withinTolerance(ratio float64) bool { return math.Abs(ratio-1) <= revisionTolerance+1e-9 }

// revision is the largest fraction, of those that are tolerated, by which the file has changed a remembered price.
func (h *history) revision(file *feed.File) (largest float64) {
	for _, ratio := range h.ratios(file) {
		if withinTolerance(ratio) {
			largest = max(largest, math.Abs(ratio-1))
		}
	}
	return largest
}

// rescaledError says that a source has the remembered bars, but with every price multiplied by one factor,
// which a split explains, or dividends if split is 1. The account can carry on once it is scaled too.
type rescaledError struct {
	symbol        string // its key
	factor, split float64
}

func (e rescaledError) Error() string { return fmt.Sprintf("prices were multiplied by %g", e.factor) }

// checkSeries refuses a price history that is not known to continue the history.
func (h *history) checkSeries(priceHistory *feed.PriceHistory) error {
	if !traded(h.Seen) { // format 7 may have stored a row of zeros
		return nil
	}
	quoted, own := fileNamed(priceHistory, priceHistory.Origin), h.ownFile(priceHistory)
	if own == nil {
		return checkOverlap(quoted, h.Seen, h.SeenLength, true)
	}
	ratios := h.ratios(own)
	if len(ratios) == 0 {
		return missingBar(own, h.Seen)
	}
	if differing := slices.DeleteFunc(slices.Clone(ratios), withinTolerance); 2*len(differing) > len(ratios) {
		return h.differs(priceHistory, own, differing)
	}
	if last := lastTraded(own.Bars, lastBar(own).Time); own != quoted {
		return checkOverlap(quoted, own.Bars.At(last), h.SeenLength, false)
	}
	return nil
}

func (h *history) differs(priceHistory *feed.PriceHistory, file *feed.File, ratios []float64) error {
	if !withinTolerance(slices.Max(ratios) / slices.Min(ratios)) {
		return api.Errorf(api.BadData, "%s has different past prices from those this account has seen, so it is a "+
			"different series; use the --data folder that has the earlier file", file.Name)
	}
	factor := ratios[len(ratios)-1]
	refusal := api.Errorf(api.BadData, "the past prices in %s are %.4g times those that this account has seen, so it "+
		"was rescaled by an unusual split ratio, or is a different series; add its split column, or use the earlier "+
		"file or --data folder until the symbol's position and orders are closed", file.Name, factor)
	// The position is in the shares of the last bar seen, so that must have been rescaled too.
	i := firstTraded(file.Bars, h.Seen.Time)
	if i < 0 || !sameBar(file.Timeframe, file.Bars.Time[i], h.Seen.Time) ||
		!withinTolerance(file.Bars.Open[i]/h.Seen.Open/factor) {
		return refusal
	}
	distinctive := slices.ContainsFunc(h.Before, func(past pastClose) bool { return past.Close != h.Before[0].Close })
	split, ok := explainRescaling(factor, file.Actions.After(h.Seen.Time), distinctive)
	if !ok || priceHistory.Instrument.AssetClass != api.Stock {
		return refusal
	}
	return refusal.Because(rescaledError{key(priceHistory.Instrument.Symbol), factor, split})
}

func missingBar(file *feed.File, bar indicators.Bar) error {
	return api.Errorf(api.BadData, "%s lacks the bar of %s, the last that this account has seen, so it may be another "+
		"series or have missed bars; add the rows from then on, or check --data", file.Name, formatTime(bar.Time))
}

// checkOverlap holds a file against a bar of another timeframe, which lasts for length seconds:
// where they cover the same time, their ranges must meet.
func checkOverlap(file *feed.File, bar indicators.Bar, length int64, required bool) error {
	low, high := math.Inf(1), math.Inf(-1)
	i := firstTraded(file.Bars, bar.Time-max(file.Timeframe.Nominal(), 1)+1)
	for i >= 0 && file.Bars.Time[i] < bar.Time+max(length, 1) {
		low, high = min(low, file.Bars.Low[i]), max(high, file.Bars.High[i])
		i = firstTraded(file.Bars, file.Bars.Time[i]+1)
	}
	switch {
	case low > high && required:
		return missingBar(file, bar)
	case low <= high && (low > bar.High*(1+revisionTolerance) || high < bar.Low*(1-revisionTolerance)):
		return api.Errorf(api.BadData,
			"%s has prices of %g to %g at %s, where the symbol's earlier file has %g to %g, "+
				"so it is rescaled or another series; remove it, or check --data",
			file.Name, low, high, formatTime(bar.Time), bar.Low, bar.High)
	}
	return nil
}

// recoveryAdvice tells a user who no longer has the file how to get a price again.
func (h *history) recoveryAdvice() string {
	bar, price := h.Seen, decimal.NewFromFloat
	return fmt.Sprintf("If the file is lost, write the two lines \"time,open,high,low,close\" and \"%s,%v,%v,%v,%v\" "+
		"to %s, so that the position can be closed at its last price",
		formatTime(bar.Time), price(bar.Open), price(bar.High), price(bar.Low), price(bar.Close), h.SeenOrigin)
}

func formatTime(unix int64) string { return time.Unix(unix, 0).UTC().Format(time.RFC3339) }
