package journal

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
)

var newYear = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

type notebook struct {
	testing.TB
	*Journal
	now time.Time
}

func open(t testing.TB) *notebook {
	n := &notebook{TB: t, now: newYear}
	n.Journal = &Journal{Store: store.New(t.TempDir()), Now: func() time.Time { return n.now }}
	t.Cleanup(func() { n.Store.Close() })
	return n
}

func (n *notebook) must(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

func (n *notebook) save(symbol string, lessons ...string) {
	n.Helper()
	for _, lesson := range lessons {
		_, err := n.Save(n.Context(), &api.Reflection{Symbol: symbol, Lesson: lesson})
		n.must(err)
	}
}

// fill saves many reflections, a minute apart, in one transaction.
func (n *notebook) fill(count int, reflection func(i int) api.Reflection) {
	n.must(n.Store.Write(func(tx *store.Tx) error {
		for i := range count {
			n.now = n.now.Add(time.Minute)
			if _, _, err := insert(tx, new(reflection(i)), n.now); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (n *notebook) recall(request api.RecallRequest) *api.Memories {
	n.Helper()
	result, err := n.Recall(n.Context(), &request)
	n.must(err)
	return result
}

func (n *notebook) recalls(request api.RecallRequest, want ...string) {
	n.Helper()
	var got []string
	for _, memory := range n.recall(request).Memories {
		got = append(got, memory.Lesson)
	}
	if !slices.Equal(got, want) {
		n.Errorf("%.200v gave %q, want %q", request, got, want)
	}
}

func (n *notebook) moment(text string) api.Moment {
	moment, err := api.ParseMoment(text)
	n.must(err)
	return moment
}

// The formula is that of SQLite's manual, with k1 = 1.2 and b = 0.75.
func TestScoresAreBM25(t *testing.T) {
	n := open(t)
	n.save("X", "gap gap fade", "gap up held all day", "fade", "one", "two", "three", "four")
	const count, symbolTerms = 7, 2
	meanLength := 13.0/count + symbolTerms
	weight := func(times, words float64) float64 { // both terms are in two reflections, so their IDF cancels
		return times * 2.2 / (times + 1.2*(0.25+0.75*(words+symbolTerms)/meanLength))
	}
	request := api.RecallRequest{Situation: "Gaps that faded"}
	n.recalls(request, "gap gap fade", "fade", "gap up held all day")
	best := weight(2, 3) + weight(1, 3)
	for i, want := range []float64{1, weight(1, 1) / best, weight(1, 5) / best} {
		if got := n.recall(request).Memories[i].Score; math.Abs(got-want) > 1e-4 {
			t.Errorf("score %d is %v, want %v", i, got, want)
		}
	}
}

func TestRecallSeesOnlyWhatWasSavedByThen(t *testing.T) {
	n := open(t)
	n.save("AAPL", "breakout early")
	n.now = time.Date(2026, 1, 1, 23, 59, 59, 999e6, time.UTC)
	n.save("aapl", "breakout late")
	n.now = n.now.Add(time.Millisecond)
	n.save("AAPL.L", "breakout AAPL tomorrow")
	n.now = newYear.Add(-time.Hour) // the clock is set back
	n.save("MSFT", "breakout earliest")
	for _, situation := range []string{"breakout", ""} {
		n.recalls(api.RecallRequest{Situation: situation, AsOf: n.moment("2025-12-31")})
		n.recalls(api.RecallRequest{Situation: situation, AsOf: n.moment("2026-01-01T11:59:59Z")}, "breakout earliest")
		n.recalls(api.RecallRequest{Situation: situation, AsOf: n.moment("2026-01-01")}, "breakout late",
			"breakout early", "breakout earliest")
		n.recalls(api.RecallRequest{Situation: situation, Symbol: "Aapl"}, "breakout late", "breakout early")
		n.recalls(api.RecallRequest{Situation: situation, Symbol: "AAPL", AsOf: n.moment("2026-01-01T12:00:00Z")},
			"breakout early")
		n.recalls(api.RecallRequest{Situation: situation, Symbol: "AAP"})
	}
}

func TestAnyTextIsAQuery(t *testing.T) {
	n := open(t)
	lessons := []string{
		`do NOT chase "gaps"`, "放量突破后不要追高", "🚀 means ⚠️", "Café Zürich", "돌파는 거래량과 함께", "बाज़ार गिरा", "ПРОБОЙ уровня",
	}
	n.save("X", lessons...)
	for query, lesson := range map[string]int{
		`NOT`: 0, `"chasing`: 0, `terms:gap* AND (`: 0, "NEAR(a\x00gap, 2)": 0, `'; DROP TABLE reflections; -- gap`: 0,
		"ＧＡＰ": 0,
		"突破":  1, "今天追高了": 1, "to the moon🚀🚀": 2, "⚠": 2, "zurich": 3, "돌파": 4, "बाज़ार": 5, "пробой": 6,
		"gap " + strings.Repeat("é!", 1<<20): 0,
	} {
		n.recalls(api.RecallRequest{Situation: query}, lessons[lesson])
	}
	for _, query := range []string{`"`, `*`, `?!…`, `-^+{}():`, "\u0301", "OR", "§58", strings.Repeat("x", 1<<20)} {
		n.recalls(api.RecallRequest{Situation: query})
	}
}

func TestAnyTextThatWasSavedIsFoundByItself(t *testing.T) {
	n, random := open(t), rand.New(rand.NewPCG(1, 2))
	texts := make([]string, 300)
	n.fill(len(texts), func(i int) api.Reflection {
		for range 1 + random.IntN(12) {
			texts[i] += string(rune(random.IntN([]int{0x80, 0x800, 0x20000}[random.IntN(3)])))
		}
		return api.Reflection{Symbol: fmt.Sprint("symbol", i), Lesson: texts[i]}
	})
	for i, text := range texts {
		if request := (api.RecallRequest{Situation: text, Symbol: fmt.Sprint("symbol", i)}); len(termsOf(text)) > 0 {
			n.recalls(request, text)
		}
	}
}

func TestTheSameSaveIsKeptOnce(t *testing.T) {
	n := open(t)
	n.save("A", "first", "second") // in one millisecond
	n.now = n.now.Add(time.Hour)
	again, err := n.Save(t.Context(), &api.Reflection{Symbol: "a", Lesson: "first"})
	n.must(err)
	if !again.Duplicate || !again.SavedAt.Equal(newYear) {
		t.Errorf("got %+v", again)
	}
	n.save("B", "first")
	n.recalls(api.RecallRequest{}, "first", "second", "first")
}

func TestAFailedSaveIsAnErrorAndLeavesNothing(t *testing.T) {
	n := open(t)
	n.must(n.Store.Write(func(tx *store.Tx) error { return tx.Exec(`DROP TABLE reflection_terms`) }))
	if saved, err := n.Save(t.Context(), &api.Reflection{Symbol: "A", Lesson: "lost"}); saved != nil ||
		!api.HasCode(err, api.StoreUnavailable) {
		t.Errorf("got %v and %v", saved, err)
	}
	n.recalls(api.RecallRequest{})
	if _, err := n.Recall(t.Context(), &api.RecallRequest{Situation: "lost"}); !api.HasCode(err, api.StoreUnavailable) {
		t.Errorf("a failed read gave %v", err)
	}
}

func TestADefaultReplySuitsAModel(t *testing.T) {
	n := open(t)
	for i := range 6 {
		n.save("A", fmt.Sprint(i, strings.Repeat("漲", 2980)))
	}
	small := n.recall(api.RecallRequest{Situation: "漲"})
	if size := len(store.Document(small)); size >= api.ModelReplyBytes || len(small.Memories) != 1 ||
		!strings.Contains(small.Truncated, "limit") {
		t.Errorf("%d memories in %d bytes, with %q", len(small.Memories), size, small.Truncated)
	}
	if all := n.recall(api.RecallRequest{Situation: "漲", Limit: 6}); len(all.Memories) != 6 || all.Truncated != "" {
		t.Errorf("%d memories, with %q", len(all.Memories), all.Truncated)
	}
	if _, err := n.Save(t.Context(), &api.Reflection{Symbol: "A", Lesson: strings.Repeat("漲", 3000)}); !api.HasCode(err,
		api.TooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestOldLessonsAreFoundAmongThousandsOfMatches(t *testing.T) {
	n := open(t)
	n.save("OLD", "breakout stop volume", "earnings stop")
	n.fill(3300, func(i int) api.Reflection {
		return api.Reflection{Symbol: "A", Lesson: fmt.Sprint([]string{"breakout ", "stop ", "volume "}[i%3], i)}
	})
	n.recalls(api.RecallRequest{Situation: "volume stop breakout", Limit: 1}, "breakout stop volume")
	n.recalls(api.RecallRequest{Situation: "volume stop breakout earnings", Limit: 1}, "earnings stop")
	n.recalls(api.RecallRequest{Situation: "volume 17", Symbol: "OLD"}, "breakout stop volume")
	n.recalls(api.RecallRequest{Situation: "volume 17", AsOf: api.MomentAt(newYear)}, "breakout stop volume")
}

func TestALongSituationStillMatchesUnderAFilter(t *testing.T) {
	n := open(t)
	n.save("OLD", "breakout")
	var situation strings.Builder
	n.fill(100, func(i int) api.Reflection {
		fmt.Fprintf(&situation, "w%d ", i)
		return api.Reflection{Symbol: "A", Lesson: fmt.Sprintf("breakout w%d", i)}
	})
	n.recalls(api.RecallRequest{Situation: situation.String() + "breakout", Symbol: "OLD"}, "breakout")
}
