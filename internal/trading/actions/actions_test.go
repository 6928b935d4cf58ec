package actions_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/actions"
	"github.com/tickside/tickside/internal/trading/barfile"
)

type column = []float64

// flat is a file of daily bars with no range and a volume of 100, starting on day 0.
func flat(closes ...float64) barfile.File {
	file := barfile.File{Decimals: 2}
	for day, price := range closes {
		file.Bars.Append(indicators.Bar{
			Time: int64(day) * api.Day, Open: price, High: price, Low: price, Close: price, Volume: 100,
		})
	}
	return file
}

func describe(list actions.List) string {
	var told []string
	for _, a := range list {
		text := fmt.Sprint("day ", a.Time/api.Day)
		if a.Split != 0 {
			newShares, oldShares := actions.Fraction(a.Split)
			text += fmt.Sprintf(" %g:%g", newShares, oldShares)
		}
		if a.Dividend != 0 {
			text += fmt.Sprintf(" pays %g", a.Dividend)
		}
		if a.SplitInPrices || a.DividendInPrices {
			text += " in prices"
		}
		told = append(told, text)
	}
	return strings.Join(told, ", ")
}

func TestFind(t *testing.T) {
	for name, c := range map[string]struct {
		closes, adjusted, splits, dividends column
		want, warning                       string
	}{
		"raw, with a split column": {closes: column{80, 82, 41}, splits: column{1, 1, 2}, want: "day 2 2:1"},
		"already adjusted":         {closes: column{40, 41, 42}, splits: column{0, 0, 2}, want: "day 2 2:1 in prices"},
		"a rounded reverse split":  {closes: column{10, 10, 31}, splits: column{1, 1, 0.3333}, want: "day 2 1:3"},
		"two downloads joined": {
			closes: column{40, 41, 42, 28}, splits: column{1, 2, 1, 1.5}, want: "day 1 2:1 in prices, day 3 3:2",
		},
		"a stock dividend on a bad day": {
			closes: column{50, 50, 48}, adjusted: column{50, 50, 48}, splits: column{1, 1, 1.05},
			want: "day 2 21:20 in prices",
		},
		"a stock dividend on a good day": {
			closes: column{105, 105, 104}, adjusted: column{100, 100, 104}, splits: column{1, 1, 1.05},
			want: "day 2 21:20",
		},
		"an adjusted close and a 3-for-2": {
			closes: column{91, 92, 61}, adjusted: column{60.67, 61.33, 61}, want: "day 2 3:2",
		},
		"an adjusted close and a reverse split": {
			closes: column{1.21, 1.2, 12.3}, adjusted: column{12.1, 12, 12.3}, want: "day 2 1:10",
		},
		"an adjusted close and a dividend": {
			closes: column{60, 60, 57}, adjusted: column{57, 57, 57}, want: "day 2 pays 3",
		},
		"an adjusted close and a special dividend": {
			closes: column{100, 100, 70}, adjusted: column{70, 70, 70}, want: "day 2 pays 30",
		},
		"an adjusted close and both at once": {
			closes: column{200, 200, 99}, adjusted: column{99, 99, 99}, want: "day 2 2:1 pays 1",
		},
		"one wrong adjusted close": {closes: column{50, 50, 50, 50}, adjusted: column{49, 49, 50, 49}},
		"an adjusted close that wanders": {
			closes: column{50, 50, 50, 50, 50, 50, 50}, adjusted: column{49, 48, 47, 49, 46, 48, 45},
			warning: "no dividends were taken",
		},
		"prices that fall by the dividend": {
			closes: column{60, 60, 59}, dividends: column{0, 0, 1}, want: "day 2 pays 1",
		},
		"prices that do not": {
			closes: column{59, 59, 59}, dividends: column{0, 0, 1}, splits: column{1, 1, 1},
			want: "day 2 pays 1 in prices",
		},
		"prices that may": {
			closes: column{60, 62, 60, 62, 62}, dividends: column{0, 0, 0, 0, 0.1}, want: "day 4 pays 0.1",
			warning: "not clear",
		},
		"a dividend in pence": {closes: column{3, 3, 3}, dividends: column{0, 0, 12}, warning: "left out"},
	} {
		file := flat(c.closes...)
		file.AdjustedClose, file.Splits, file.Dividends = c.adjusted, c.splits, c.dividends
		found := actions.Find(&file)
		warnings := strings.Join(found.Warnings, " ")
		if got := describe(found.List); got != c.want || !strings.Contains(warnings, c.warning) ||
			c.warning == "" && warnings != "" {
			t.Errorf("%s: got %q and %q, want %q and %q", name, got, warnings, c.want, c.warning)
		}
	}
}

// Yahoo's help has this example: after a 2-for-1 split, and then a dividend of 0.08 on 24.96, 46.99 becomes 23.42.
func TestAdjust(t *testing.T) {
	raw := flat(46.99, 24.96, 24.88)
	raw.Splits, raw.Dividends = column{1, 2, 1}, column{0, 0, 0.08}
	adjusted := flat(23.495, 24.96, 24.88)
	adjusted.Splits, adjusted.Dividends, adjusted.Bars.Volume[0] = raw.Splits, raw.Dividends, 200
	for _, file := range []*barfile.File{&raw, &adjusted} {
		for adjust, want := range map[api.Adjust]string{
			api.AdjustNone: "46.990 24.960 100", "": "23.495 24.960 200", api.AdjustAll: "23.420 24.880 200",
		} {
			bars := actions.Find(file).Adjust(file.Bars, adjust, math.MaxInt64)
			if got := fmt.Sprintf("%.3f %.3f %g", bars.Close[0], bars.Low[1], bars.Volume[0]); got != want {
				t.Errorf("%q of %v: got %s, want %s", adjust, file.Bars.Close, got, want)
			}
		}
	}
	if before := actions.Find(&raw).Adjust(raw.Bars, api.AdjustAll, api.Day-1); before.Close[0] != 46.99 {
		t.Errorf("before the split was known, the first close was %g", before.Close[0])
	}
}

func TestOnlyAnUnexplainedGapIsReported(t *testing.T) {
	file := flat(90, 60, 60, 45, 0, 45, 450, 225)
	file.Splits = column{1, 1, 1, 1, 1, 1, 1, 2}
	want := []actions.Gap{{Time: api.Day, Ratio: 60.0 / 90}, {Time: 6 * api.Day, Ratio: 10}}
	if got := actions.Find(&file).Gaps(file.Bars); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRoundedAdjustedClosesGiveEachDividendAndNoOthers(t *testing.T) {
	for seed := range uint64(50) {
		random, closes := rand.New(rand.NewPCG(seed, 2)), column{80}
		for range 999 {
			closes = append(closes, math.Round(closes[len(closes)-1]*(100+random.NormFloat64()/2))/100)
		}
		file, scale := flat(closes...), math.Pow10(2+2*random.IntN(3))
		file.AdjustedClose = make(column, len(closes))
		factor := 1.0
		for day := len(closes) - 1; day >= 0; day-- {
			file.AdjustedClose[day] = math.Round(closes[day]*factor*scale) / scale
			if day%63 == 30 {
				factor *= 1 - 0.45/closes[day-1]
			}
		}
		found := actions.Find(&file)
		wrong := func(a actions.Action) bool {
			return a.Time/api.Day%63 != 30 || a.Split != 0 || math.Abs(a.Dividend-0.45) > 0.011
		}
		if len(found.List) != 16 || slices.ContainsFunc(found.List, wrong) {
			t.Fatalf("seed %d: %s", seed, describe(found.List))
		}
	}
}

func TestAFinderFollowsAFileThatGrowsOrIsReplaced(t *testing.T) {
	whole := flat(80, 80, 40, 40, 39, 39)
	whole.AdjustedClose = column{39, 39, 39, 39, 39, 39}
	var finder actions.Finder
	for rows, want := range []string{"", "", "day 2 2:1", "day 2 2:1", "day 2 2:1, day 4 pays 1"} {
		part := whole
		part.Bars, part.AdjustedClose = whole.Bars.Slice(0, rows+1), whole.AdjustedClose[:rows+1]
		if got := describe(finder.Find(&part).List); got != want {
			t.Errorf("%d rows: got %q, want %q", rows+1, got, want)
		}
	}
	other := flat(39, 39, 39, 39, 39, 39)
	other.AdjustedClose = whole.AdjustedClose
	if got := finder.Find(&other).List; got != nil {
		t.Errorf("another version still has %s", describe(got))
	}
}

// BenchmarkFind compares reading a million rows with reading one that was appended to them.
func BenchmarkFind(b *testing.B) {
	const rows, spare = 1_000_000, 1000
	whole := flat(slices.Repeat(column{80}, rows+spare)...)
	whole.AdjustedClose = whole.Bars.Close
	b.Run("whole", func(b *testing.B) {
		for b.Loop() {
			actions.Find(&whole)
		}
	})
	b.Run("appended", func(b *testing.B) {
		var finder actions.Finder
		for i := 0; b.Loop(); i = (i + 1) % spare {
			if i == 0 {
				b.StopTimer()
			}
			part := whole
			part.Bars = whole.Bars.Slice(0, rows+i)
			finder.Find(&part)
			b.StartTimer()
		}
	})
}
