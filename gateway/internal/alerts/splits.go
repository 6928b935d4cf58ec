package alerts

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/actions"
)

// splitTolerance allows, as a fraction, for a source that rounds its adjusted prices.
const splitTolerance = 0.01

// scale follows the splits of one series that a rule reads. Its JSON is stored.
type scale struct {
	// Shares is what one share has become since the rule first read the series.
	Shares float64 `json:"shares"`
	// Bar is the start of the newest bar that was read, and Open and Close its prices then.
	// A split shows as a change in both, whether the gateway or the source has adjusted for it.
	Bar   int64   `json:"bar"`
	Open  float64 `json:"open"`
	Close float64 `json:"close"`
}

// scales are by scaleKey. Each series has its own, since they are not all read again at the same moment.
// A state and its stored copy share them, so they are replaced and never changed.
type scales map[string]scale

func scaleKey(symbol string, timeframe api.Timeframe) string {
	return stateKey(symbol) + " " + timeframe.String()
}

func (s *state) allScales() scales {
	if s.Scales == nil {
		return nil
	}
	return *s.Scales
}

// inFirstShares returns bars in the shares that the rule was written for, so that its numbers keep their meaning.
// Scaling the numbers instead would mean telling a price from a length or a percentage.
func (s *state) inFirstShares(symbol string, timeframe api.Timeframe, series *api.SymbolBars) *api.SymbolBars {
	if series.Bars.Len() == 0 {
		return series
	}
	key := scaleKey(symbol, timeframe)
	before := s.allScales()[key]
	now := before.following(series)
	if now != before {
		all := scales{}
		maps.Copy(all, s.allScales())
		all[key], s.Scales = now, &all
	}
	if now.Shares == 1 {
		return series
	}
	undo := actions.List{{Time: api.TimeLimit, Split: 1 / now.Shares}}
	restated := *series
	restated.Bars = undo.Adjust(series.Bars, api.AdjustSplits, api.TimeLimit)
	return &restated
}

// following returns the scale after a newer read of its series.
func (c scale) following(series *api.SymbolBars) scale {
	bars := &series.Bars
	last := bars.At(bars.Len() - 1)
	shares := c.Shares
	switch seen, found := slices.BinarySearch(bars.Time, c.Bar); {
	case shares == 0:
		shares = 1
	case last.Time < c.Bar: // the read is older than the last one
		return c
	case found:
		shares = rounded(shares * c.splitShownBy(bars.Open[seen], bars.Close[seen], series.Actions))
	}
	return scale{shares, last.Time, last.Open, last.Close}
}

// splitShownBy returns the split that has turned the remembered prices into these, or 1 for none or a correction.
func (c scale) splitShownBy(opening, closing float64, reported []api.CorporateAction) float64 {
	ratio := c.Close / closing
	if ratio == 1 || !(math.Abs(c.Open/opening/ratio-1) <= splitTolerance) { // a price of 0 gives NaN
		return 1
	}
	stated := 1.0
	for _, action := range reported {
		if action.Split != 0 && action.Time > c.Bar {
			stated *= action.Split
		}
	}
	usual, isUsual := actions.UsualSplit(ratio, splitTolerance)
	switch {
	case math.Abs(ratio/stated-1) <= splitTolerance:
		return stated
	case isUsual:
		return usual
	case math.Abs(ratio-1) > rescaledBy && c.Open != c.Close: // one corrected trade can move all of a flat bar
		return ratio
	}
	return 1
}

// splitNote gives a sentence for each symbol whose prices the rule does not read as they are quoted.
func (s *state) splitNote() string {
	var sentences []string
	for key, its := range s.allScales() {
		if its.Shares != 1 {
			symbol := key[:strings.LastIndexByte(key, ' ')]
			sentences = append(sentences, fmt.Sprintf(" Since a split, the rule reads the prices of %s times %s.",
				symbol, decimalOf(its.Shares)))
		}
	}
	slices.Sort(sentences)
	return strings.Join(slices.Compact(sentences), "")
}
