package journal

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
)

// words spells the words of those ranks of frequency.
func words(from, to int) string {
	var text strings.Builder
	for rank := from; rank < to; rank++ {
		fmt.Fprintf(&text, "w%d ", rank)
	}
	return text.String()
}

// Each reflection has "the" and 40 words drawn from 5,000 by Zipf's law. Half are on one symbol.
func BenchmarkRecall(b *testing.B) {
	n, random := open(b), rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.01, 2, 4999)
	draw := func(count int) (text string) {
		for range count {
			text += fmt.Sprintf("w%d ", zipf.Uint64())
		}
		return text
	}
	n.fill(100_000, func(i int) api.Reflection {
		return api.Reflection{Symbol: fmt.Sprint("S", i%2*random.IntN(200)), Situation: draw(15), Lesson: "the " + draw(25)}
	})
	halfWay := api.MomentAt(newYear.Add(50_000 * time.Minute))
	for _, c := range []struct {
		name    string
		request api.RecallRequest
	}{
		{"rare words", api.RecallRequest{Situation: words(4000, 4003)}},
		{"a word in all", api.RecallRequest{Situation: "the"}},
		{"the commonest words", api.RecallRequest{Situation: "the " + words(0, 10)}},
		{"common words", api.RecallRequest{Situation: words(20, 30)}},
		{"20 middling words", api.RecallRequest{Situation: words(150, 170)}},
		{"a sentence", api.RecallRequest{Situation: "the " + draw(20)}},
		{"10 KB", api.RecallRequest{Situation: words(0, 1800)}},
		{"common words, common symbol, asOf", api.RecallRequest{Situation: words(20, 30), Symbol: "S0", AsOf: halfWay}},
		{"a sentence, rare symbol", api.RecallRequest{Situation: "the " + draw(20), Symbol: "S7"}},
		{"10 KB, rare symbol", api.RecallRequest{Situation: words(0, 1800), Symbol: "S7"}},
		{"10 KB, early asOf", api.RecallRequest{Situation: words(0, 1800), AsOf: api.MomentAt(newYear.Add(10 * time.Minute))}},
	} {
		b.Run(c.name, func(b *testing.B) {
			before := cpuTime(b)
			for b.Loop() {
				if found, err := n.Recall(b.Context(), &c.request); err != nil || len(found.Memories) != defaultMemories {
					b.Fatal(found, err)
				}
			}
			each := (cpuTime(b) - before) / time.Duration(b.N)
			if b.ReportMetric(each.Seconds()*1000, "cpu-ms/op"); each > 20*time.Millisecond {
				b.Errorf("a recall took %v", each)
			}
		})
	}
}

// cpuTime is what the process has used, which other work on the machine hardly changes.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
