package desk

import (
	"testing"
	"time"

	"github.com/tickside/tickside/internal/bench"
)

// BenchmarkTableReview gives CPU time. Each review has a new Reviewer, so nothing is kept in memory between them.
func BenchmarkTableReview(b *testing.B) {
	const fills, target = 100_000, 300 * time.Millisecond
	w := onPaper(b)
	withRoundTrips(w, fills/2)
	table := bench.NewTable(b, "review", "`get_performance` on 100,000 fills", "CPU time")
	measure := func(name, arguments string, runs int) time.Duration {
		before := bench.CPUTime(0)
		for range runs {
			w.same("50000", w.review(arguments).Summary.Trades)
		}
		took := (bench.CPUTime(0) - before) / time.Duration(runs)
		table.Row(name, bench.Time(took))
		return took
	}
	measure("Once, to build the cache from nothing", "", 1)
	for _, c := range [][2]string{
		{"No arguments", ""}, {"One tag since a date", "tag=breakout start=2026-01-01"},
		{"By symbol", "groupBy=symbol"}, {"By month", "groupBy=month"},
	} {
		if took := measure(c[0], c[1], 5); took > target {
			b.Errorf("%s takes %v, above the target of %v", c[0], took, target)
		}
	}
	measure("Every tax lot", "lots", 1)
}
