package journal

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
)

// indexByFTS5 builds the index that released databases have.
func indexByFTS5(tx *store.Tx) error {
	err := tx.Exec(`CREATE VIRTUAL TABLE reflection_index USING fts5 (terms, content = '', tokenize = 'ascii')`)
	if err != nil {
		return err
	}
	rows, err := store.Select[api.Reflection](tx, `SELECT id, body FROM reflections`)
	for _, row := range rows {
		terms := strings.Join(indexedTerms(&row.Body), " ")
		if err := tx.Exec(`INSERT INTO reflection_index (rowid, terms) VALUES (?, ?)`, row.Seq, terms); err != nil {
			return err
		}
	}
	return err
}

// SQLite's own search is the reference, both after saves and deletions and after its index is migrated to ours.
func TestRecallRanksAsFTS5Does(t *testing.T) {
	n, random := open(t), rand.New(rand.NewPCG(3, 4))
	zipf := rand.NewZipf(random, 1.1, 2, 60)
	draw := func(most int) (words []string) {
		for range 1 + random.IntN(most) {
			words = append(words, fmt.Sprint("w", zipf.Uint64()))
		}
		return words
	}
	reflection := func(i int) api.Reflection {
		return api.Reflection{Symbol: fmt.Sprint("S", i%3), Lesson: strings.Join(draw(30), " ")}
	}
	n.fill(300, reflection)
	for i, memory := range n.recall(api.RecallRequest{Limit: 100}).Memories {
		if i%4 > 0 {
			_, err := n.Delete(t.Context(), &api.ReflectionRef{ID: memory.ID})
			n.must(err)
		}
	}
	n.fill(100, reflection)
	n.must(n.Store.Write(indexByFTS5))

	wanted := map[api.RecallRequest][]hit{}
	for i := range 40 {
		words, symbol := distinct(draw(6)), []string{"", "S1"}[i%2]
		hits, err := store.Query[float64](n.Store, `SELECT id, -bm25(reflection_index) AS score
			FROM reflection_index JOIN reflections ON id = reflection_index.rowid
			WHERE reflection_index MATCH ?1 AND ?2 IN ('', symbol) ORDER BY round(score, 13) DESC, id DESC LIMIT 20`,
			strings.Join(words, " OR "), symbol)
		n.must(err)
		wanted[api.RecallRequest{Situation: strings.Join(words, " "), Symbol: symbol, Limit: 20}] = hits
	}
	compare := func(when string) {
		for request, want := range wanted {
			got := n.recall(request).Memories
			if len(got) != len(want) {
				t.Fatalf("%s, %+v gave %d, want %d", when, request, len(got), len(want))
			}
			for i, one := range want {
				if got[i].ID != strconv.FormatInt(one.Seq, 10) || math.Abs(got[i].Score-one.Body/want[0].Body) > 1e-4 {
					t.Fatalf("%s, %+v gave %+v at %d, want %v", when, request, got[i], i, one)
				}
			}
		}
	}
	compare("as saved")

	migration, err := os.ReadFile("../../store/migrations/016_journal_postings.sql")
	n.must(err)
	n.must(n.Store.Write(func(tx *store.Tx) error {
		return tx.Exec(`DROP TABLE reflection_postings; DROP TABLE reflection_totals;` + string(migration))
	}))
	compare("as migrated")
}
