package journal

import (
	"maps"
	"slices"
	"strings"

	"github.com/tickside/tickside/gateway/internal/store"
)

// FTS5 reads every entry of each term that it ranks by, and scoring a reflection costs
// some forty times as much as reading one. These bound both, whatever the journal's size.
const (
	mostQueryBytes = 10_000
	mostTried      = 60
	mostTerms      = 20
	mostEntries    = 75_000 // summed over the terms
	mostScored     = 1000
)

// hit is a reflection's id and its BM25, which is 0 if it was not ranked.
type hit = store.Row[float64]

// search is one recall's filters.
type search struct {
	tx     *store.Tx
	symbol string // empty for any
	lastID int64
	limit  int
}

func (s search) newest() ([]hit, error) {
	if s.symbol == "" {
		return store.Select[float64](s.tx, `SELECT id, 0 FROM reflections WHERE id <= ? ORDER BY id DESC LIMIT ?`, s.lastID, s.limit)
	}
	return store.Select[float64](s.tx, `SELECT id, 0 FROM reflections WHERE symbol = ? AND id <= ? ORDER BY id DESC LIMIT ?`, s.symbol, s.lastID, s.limit)
}

// best ranks by BM25. Where too many reflections match to score them all, it scores those with
// the rarest terms, which weigh the most, and those with every term.
func (s search) best(situation string) ([]hit, error) {
	asked := distinct(termsOf(situation[:min(len(situation), mostQueryBytes)]))
	known, err := store.Select[string](s.tx, `SELECT reflections, json_quote(term) FROM json_each(?) JOIN reflection_terms ON term = value
		ORDER BY reflections, term`, store.Document(asked))
	if err != nil {
		return nil, err
	}
	if len(known) > mostTried { // the commonest stay, as filters may leave no reflection with a rare one
		known = slices.Delete(known, mostTried-mostTerms, len(known)-mostTerms)
	}
	var terms []string
	var entries int64
	candidates := map[int64]bool{}
	for _, term := range known {
		if len(terms) == mostTerms || len(terms) > 0 && entries+term.Seq > mostEntries {
			break
		}
		// A term that the filters leave no reflection of takes up no room.
		found, err := s.collect(candidates, []string{term.Body}, max(1, mostScored-len(candidates)))
		if err != nil {
			return nil, err
		}
		if found {
			terms, entries = append(terms, term.Body), entries+term.Seq
		}
	}
	if len(terms) == 0 {
		return nil, nil
	}
	if entries > mostScored {
		if _, err := s.collect(candidates, terms, mostScored/2); err != nil {
			return nil, err
		}
	}
	ids := slices.Sorted(maps.Keys(candidates))
	// The + keeps SQLite from running the whole search again for each id.
	return store.Select[float64](s.tx, `SELECT rowid, -bm25(reflection_index) AS score FROM reflection_index
		WHERE reflection_index MATCH ? AND rowid BETWEEN ? AND ? AND +rowid IN (SELECT value FROM json_each(?))
		ORDER BY score DESC, rowid DESC LIMIT ?`, expression(terms, "OR"), ids[0], ids[len(ids)-1], store.Document(ids), s.limit)
}

// collect adds the newest reflections that pass the filters and have all the terms.
func (s search) collect(into map[int64]bool, terms []string, limit int) (found bool, err error) {
	if s.symbol != "" {
		terms = append(slices.Clone(terms), symbolTerm(s.symbol))
	}
	// With a bare LIMIT ?, SQLite would compile the statement again each time.
	rows, err := store.Select[[]int64](s.tx, `SELECT 0, json_group_array(rowid) FROM (
		SELECT rowid FROM reflection_index WHERE reflection_index MATCH ? AND rowid <= ? ORDER BY rowid DESC LIMIT +?)`, expression(terms, "AND"), s.lastID, limit)
	if err != nil {
		return false, err
	}
	for _, id := range rows[0].Body {
		into[id] = true
	}
	return len(rows[0].Body) > 0, nil
}

func expression(terms []string, operator string) string {
	return `"` + strings.Join(terms, `" `+operator+` "`) + `"`
}
