package journal

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/bench"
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
func BenchmarkTableRecall(b *testing.B) {
	const calls = 5
	n, random := open(b), rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.01, 2, 4999)
	draw := func(count int) (text string) {
		for range count {
			text += fmt.Sprintf("w%d ", zipf.Uint64())
		}
		return text
	}
	n.fill(100_000, func(i int) api.Reflection {
		return api.Reflection{
			Symbol: fmt.Sprint("S", i%2*random.IntN(200)), Situation: draw(15), Lesson: "the " + draw(25),
		}
	})
	halfWay := api.MomentAt(newYear.Add(50_000 * time.Minute))
	table := bench.NewTable(b, "recall", "Situation", "Filter", "CPU time")
	for _, c := range []struct {
		situation, filter string
		request           api.RecallRequest
	}{
		{"Three rare words", "", api.RecallRequest{Situation: words(4000, 4003)}},
		{"A word that every reflection has", "", api.RecallRequest{Situation: "the"}},
		{"That and the next ten commonest", "", api.RecallRequest{Situation: "the " + words(0, 10)}},
		{"Ten common words", "", api.RecallRequest{Situation: words(20, 30)}},
		{"Ten common words", "A common `symbol`, and `asOf`",
			api.RecallRequest{Situation: words(20, 30), Symbol: "S0", AsOf: halfWay}},
		{"Twenty middling words", "", api.RecallRequest{Situation: words(150, 170)}},
		{"A sentence of 21 words", "", api.RecallRequest{Situation: "the " + draw(20)}},
		{"A sentence of 21 words", "A rare `symbol`", api.RecallRequest{Situation: "the " + draw(20), Symbol: "S7"}},
		{"1,800 different words", "", api.RecallRequest{Situation: words(0, 1800)}},
		{"1,800 different words", "A rare `symbol`", api.RecallRequest{Situation: words(0, 1800), Symbol: "S7"}},
		{"1,800 different words", "An early `asOf`",
			api.RecallRequest{Situation: words(0, 1800), AsOf: api.MomentAt(newYear.Add(10 * time.Minute))}},
	} {
		before := bench.CPUTime(0)
		for range calls {
			if found, err := n.Recall(b.Context(), &c.request); err != nil || len(found.Memories) != defaultMemories {
				b.Fatal(found, err)
			}
		}
		each := (bench.CPUTime(0) - before) / calls
		table.Row(c.situation, c.filter, bench.Time(each))
		if each > 100*time.Millisecond {
			b.Errorf("%s, %s: a recall took %v", c.situation, c.filter, each)
		}
	}
}
