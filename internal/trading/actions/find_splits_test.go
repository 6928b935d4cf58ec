package actions_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/actions"
)

func TestWhereASplitShows(t *testing.T) {
	const moved = "so it was applied there"
	for name, c := range map[string]struct {
		opens, closes, adjusted, splits, dividends column
		weekly                                     bool
		want, warning                              string
	}{
		"a rally after the open": {
			opens: column{100, 100, 80}, closes: column{100, 100, 92}, splits: column{1, 1, 1.25}, want: "day 2 5:4",
		},
		"a rally before the open": {
			closes: column{100, 100, 74}, adjusted: column{50, 50, 74}, splits: column{1, 1, 2}, want: "day 2 2:1",
		},
		"a rally, with only an adjusted close": {
			opens: column{100, 100, 50}, closes: column{100, 100, 74}, adjusted: column{50, 50, 74}, want: "day 2 2:1",
		},
		"a fall in adjusted prices": {
			opens: column{80, 80, 80}, closes: column{80, 80, 66}, splits: column{1, 1, 1.25},
			want: "day 2 5:4 in prices",
		},
		"an adjusted close that was adjusted twice": {
			closes: column{40, 40, 40}, adjusted: column{10, 10, 40}, splits: column{1, 1, 4},
			want: "day 2 4:1 in prices",
		},
		"an open that repeats the close before": {
			opens: column{80, 80, 80}, closes: column{80, 80, 21}, splits: column{1, 1, 4}, want: "day 2 4:1",
		},
		"in the middle of a week": {
			opens: column{90, 90, 90}, closes: column{90, 90, 62}, splits: column{1, 1, 1.5}, weekly: true,
			want: "day 2 3:2",
		},
		"a download appended across it": {
			closes: column{80, 80, 20, 20, 20}, adjusted: column{80, 80, 20, 20, 20}, splits: column{1, 1, 1, 1, 4},
			want: "day 2 4:1", warning: moved,
		},
		"stated a day early": {
			closes: column{3, 3, 3, 31}, splits: column{1, 1, 0.1, 1}, want: "day 3 1:10", warning: moved,
		},
		"stated a day after the step": {
			closes: column{80, 80, 40, 40}, adjusted: column{40, 40, 40, 40}, splits: column{1, 1, 1, 2},
			want: "day 2 2:1", warning: moved,
		},
		"moved without its dividend": {
			closes: column{80, 80, 40, 39}, splits: column{1, 1, 1, 2}, dividends: column{0, 0, 0, 1},
			want: "day 2 2:1, day 3 pays 1", warning: moved,
		},
		"a gap that is another split's": {
			closes: column{80, 80, 40, 40}, splits: column{1, 1, 2, 2}, want: "day 2 2:1, day 3 2:1 in prices",
		},
		"a gap that is a dividend's": {
			closes: column{100, 100, 80, 80}, splits: column{1, 1, 1, 1.25}, dividends: column{0, 0, 20, 0},
			want: "day 2 pays 20, day 3 5:4 in prices",
		},
		"a gap of another size": {
			closes: column{80, 80, 50, 50}, splits: column{1, 1, 1, 2}, want: "day 3 2:1 in prices",
		},
		"a gap that is soon undone": {
			closes: column{80, 80, 80, 80, 40, 80, 80}, splits: column{1, 1, 1, 1, 1, 1, 2},
			want: "day 6 2:1 in prices",
		},
		"a small split appended on its day": {
			closes: column{110, 110, 100.2}, adjusted: column{110, 110, 100.2}, splits: column{1, 1, 1.1},
			want: "day 2 11:10",
		},
		"an adjusted small split before an appended one": {
			closes: column{80, 80, 80, 40}, adjusted: column{80, 80, 80, 40}, splits: column{1, 1.05, 1, 2},
			want: "day 1 21:20 in prices, day 3 2:1",
		},
		"a step of exactly 5 for 4": {
			closes: column{100, 100, 80}, adjusted: column{80, 80, 80}, want: "day 2 5:4",
			warning: "read as a split of 5 for 4; a split column or a dividend column",
		},
		"a step near 5 for 4": {
			closes: column{100, 100, 79}, adjusted: column{79, 79, 79}, want: "day 2 pays 21",
			warning: "read as a dividend of 21 a share",
		},
		"a step that a split column does not have": {
			closes: column{100, 100, 80}, adjusted: column{80, 80, 80}, splits: column{1, 1, 1}, want: "day 2 pays 20",
		},
		"a step that a dividend column has": {
			closes: column{100, 100, 80}, adjusted: column{80, 80, 80}, dividends: column{0, 0, 20},
			want: "day 2 pays 20",
		},
		"a step that a dividend column has part of": {
			closes: column{100, 100, 79}, adjusted: column{79, 79, 79}, dividends: column{0, 0, 1},
			want: "day 2 5:4 pays 1",
		},
	} {
		file := flat(c.closes...)
		copy(file.Bars.Open, c.opens)
		file.AdjustedClose, file.Splits, file.Dividends = c.adjusted, c.splits, c.dividends
		if c.weekly {
			file.Timeframe = api.Timeframe{Seconds: api.Week}
		}
		found := actions.Find(&file)
		warnings := strings.Join(found.Warnings, " ")
		if got := describe(found.List); got != c.want || !strings.Contains(warnings, c.warning) ||
			c.warning == "" && warnings != "" {
			t.Errorf("%s: got %q and %q, want %q and %q", name, got, warnings, c.want, c.warning)
		}
	}
}

func TestAMisplacedSplitIsAppliedOnceAsAFileGrows(t *testing.T) {
	const rows, stated = 50, 35
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 3))
		split := []float64{1.1, 1.25, 1.5, 2, 4, 0.1}[random.IntN(6)]
		gap := stated - 10 + random.IntN(14)
		closes, price := make(column, rows), 100.0
		for day := range closes {
			price *= 1 + (random.Float64()-0.5)/100
			closes[day] = price
			if day < gap {
				closes[day] *= split
			}
		}
		whole := flat(closes...)
		whole.AdjustedClose, whole.Splits = closes, slices.Repeat(column{1}, rows)
		whole.Splits[stated] = split
		newShares, oldShares := actions.Fraction(split)
		var finder actions.Finder
		for last := range rows {
			part := whole
			part.Bars = whole.Bars.Slice(0, last+1)
			found, want := finder.Find(&part), ""
			if last >= max(stated, gap) {
				want = fmt.Sprintf("day %d %g:%g", gap, newShares, oldShares)
				first := found.Adjust(part.Bars, "", math.MaxInt64).Close[0]
				if math.Abs(first-100) > 0.5 {
					t.Fatalf("seed %d, day %d: the first close is %g, want about 100", seed, last, first)
				}
			} else if last >= stated {
				want = fmt.Sprintf("day %d %g:%g in prices", stated, newShares, oldShares)
			}
			if got := describe(found.List); got != want {
				t.Fatalf("seed %d, day %d: got %q, want %q", seed, last, got, want)
			}
		}
	}
}
