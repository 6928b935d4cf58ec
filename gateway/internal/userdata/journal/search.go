package journal

import (
	"cmp"
	"math"
	"slices"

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
	terms, err := s.termsToScore(situation)
	if err != nil || len(terms) == 0 {
		return nil, err
	}
	scores, err := s.score(terms)
	if err != nil {
		return nil, err
	}
	betterFirst := func(a, b hit) int { return cmp.Or(cmp.Compare(b.Body, a.Body), cmp.Compare(b.Seq, a.Seq)) }
	var hits []hit
	for id, score := range scores {
		one := hit{Seq: id, Body: score}
		if score > 0 && (len(hits) < s.limit || betterFirst(one, hits[s.limit-1]) < 0) {
			place, _ := slices.BinarySearchFunc(hits, one, betterFirst)
			hits = slices.Insert(hits[:min(len(hits), s.limit-1)], place, one)
		}
	}
	return hits, nil
}

// countedTerm is how many reflections have a term, and the term.
type countedTerm = store.Row[string]

// termsToScore lists the rarest first.
func (s search) termsToScore(situation string) ([]countedTerm, error) {
	wanted := distinct(termsOf(situation[:min(len(situation), maxQueryBytes)]))
	terms, err := store.Select[string](s.tx, `SELECT reflections, json_quote(term)
		FROM json_each(?) JOIN reflection_terms ON term = value ORDER BY reflections, term`, store.Document(wanted))
	if len(terms) > maxRareTerms+maxCommonTerms {
		terms = slices.Delete(terms, maxRareTerms, len(terms)-maxCommonTerms)
	}
	return terms, err
}

// score gives the BM25 of the reflections that pass the filters, by id. One with none of the terms has 0, or no entry.
func (s search) score(terms []countedTerm) (map[int64]float64, error) {
	// The formula and constants are those of SQLite's FTS5. A term that most reflections have gets leastWeight.
	const k1, b, leastWeight = 1.2, 0.75, 1e-6
	totals, err := store.Select[float64](s.tx, `SELECT reflections, terms FROM reflection_totals`)
	if err != nil {
		return nil, err
	}
	count := float64(totals[0].Seq)
	meanLength := totals[0].Body / count
	scores := map[int64]float64{}
	if s.symbol != "" {
		if err := eachPosting(s.tx, symbolTerm(s.symbol), func(p posting) { scores[p.id] = 0 }); err != nil {
			return nil, err
		}
	}
	passes := func(id int64) bool {
		if s.symbol == "" {
			return id <= s.lastID
		}
		_, onSymbol := scores[id]
		return onSymbol && id <= s.lastID
	}
	for _, term := range terms {
		having := float64(term.Seq)
		weight := max(math.Log((count-having+0.5)/(having+0.5)), leastWeight)
		err := eachPosting(s.tx, term.Body, func(p posting) {
			if passes(p.id) {
				times := float64(p.times)
				scores[p.id] += weight * times * (k1 + 1) / (times + k1*(1-b+b*float64(p.length)/meanLength))
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return scores, nil
}
