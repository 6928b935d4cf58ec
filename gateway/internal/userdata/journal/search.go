package journal

import (
	"slices"
	"strings"

	"github.com/tickside/tickside/gateway/internal/store"
)

// Scoring costs more with each term, so a long situation is cut. Its rarest terms weigh the most.
// Its commonest stay too, as the filters may leave no reflection with a rare one.
const (
	maxQueryBytes  = 10_000
	maxRareTerms   = 40
	maxCommonTerms = 20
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
	const order = ` ORDER BY id DESC LIMIT ?`
	if s.symbol == "" {
		return store.Select[float64](s.tx, `SELECT id, 0 FROM reflections WHERE id <= ?`+order, s.lastID, s.limit)
	}
	return store.Select[float64](s.tx, `SELECT id, 0 FROM reflections WHERE symbol = ? AND id <= ?`+order,
		s.symbol, s.lastID, s.limit)
}

// best ranks the reflections that have any of the situation's terms by BM25.
func (s search) best(situation string) ([]hit, error) {
	wanted := distinct(termsOf(situation[:min(len(situation), maxQueryBytes)]))
	terms, err := store.Select[string](s.tx, `SELECT 0, json_quote(term)
		FROM json_each(?) JOIN reflection_terms ON term = value ORDER BY reflections, term`, store.Document(wanted))
	if err != nil || len(terms) == 0 {
		return nil, err
	}
	if len(terms) > maxRareTerms+maxCommonTerms {
		terms = slices.Delete(terms, maxRareTerms, len(terms)-maxCommonTerms)
	}
	var phrases []string
	for _, term := range terms {
		phrases = append(phrases, `"`+term.Body+`"`)
	}
	// The + keeps SQLite from running the whole search again for each of the symbol's reflections.
	return store.Select[float64](s.tx, `SELECT rowid, -bm25(reflection_index) AS score FROM reflection_index
		WHERE reflection_index MATCH ?1 AND rowid <= ?2
			AND (?3 = '' OR +rowid IN (SELECT id FROM reflections WHERE symbol = ?3))
		ORDER BY score DESC, rowid DESC LIMIT ?4`, strings.Join(phrases, " OR "), s.lastID, s.symbol, s.limit)
}
