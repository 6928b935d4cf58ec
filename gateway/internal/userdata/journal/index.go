package journal

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
)

// The index lists each term's reflections in blocks, so that a search reads few rows. Its migration gives the layout.
const (
	postingBytes = 10
	blockBytes   = 90 * postingBytes
)

// posting says that a reflection has a term.
type posting struct {
	id     int64
	times  uint16
	length uint16 // of the reflection, in terms
}

func (p posting) hex() string { return fmt.Sprintf("%012x%04x%04x", p.id, p.times, p.length) }

// postingAt reads the posting that data starts with.
func postingAt(data []byte) posting {
	idAndTimes := binary.BigEndian.Uint64(data)
	return posting{int64(idAndTimes >> 16), uint16(idAndTimes), binary.BigEndian.Uint16(data[8:])}
}

// blocksOf returns a term's postings, by the number of their block.
func blocksOf(tx *store.Tx, term string) ([]store.Row[[]byte], error) {
	keep := func(postings []byte, body any) error {
		*body.(*[]byte) = postings
		return nil
	}
	return store.SelectEncoded[[]byte](tx, keep, `SELECT block, postings FROM reflection_postings WHERE term = ?`, term)
}

// eachPosting visits a term's postings, in no particular order.
func eachPosting(tx *store.Tx, term string, visit func(posting)) error {
	blocks, err := blocksOf(tx, term)
	for _, block := range blocks {
		for data := range slices.Chunk(block.Body, postingBytes) {
			visit(postingAt(data))
		}
	}
	return err
}

func indexedTerms(r *api.Reflection) []string {
	return append(termsOf(strings.Join([]string{r.Symbol, r.Situation, r.Lesson, r.EntryReason, r.ExitReason}, " ")),
		symbolTerm(r.Symbol))
}

func index(tx *store.Tx, id int64, r *api.Reflection) error {
	terms := indexedTerms(r)
	times := map[string]uint16{}
	for _, term := range terms {
		times[term]++
	}
	postings := make(map[string]string, len(times))
	for term, count := range times {
		postings[term] = posting{id, count, uint16(len(terms))}.hex()
	}
	byTerm := store.Document(postings)
	// Each joins its term's last block, or starts the next if that is full.
	err := tx.Exec(`INSERT INTO reflection_postings
		SELECT key, coalesce((SELECT block + (length(postings) >= ?2) FROM reflection_postings
			WHERE term = key ORDER BY block DESC LIMIT 1), 0), unhex(value)
		FROM json_each(?1) WHERE true
		ON CONFLICT DO UPDATE SET postings = unhex(hex(postings) || hex(excluded.postings))`, byTerm, blockBytes)
	if err != nil {
		return err
	}
	err = tx.Exec(`INSERT INTO reflection_terms SELECT key, 1 FROM json_each(?) WHERE true
		ON CONFLICT DO UPDATE SET reflections = reflections + 1`, byTerm)
	if err != nil {
		return err
	}
	return addToTotals(tx, 1, len(terms))
}

// unindex undoes index.
func unindex(tx *store.Tx, id int64, r *api.Reflection) error {
	terms := indexedTerms(r)
	different := distinct(terms)
	for _, term := range different {
		if err := removePosting(tx, term, id); err != nil {
			return err
		}
	}
	const listed = `term IN (SELECT value FROM json_each(?))`
	list := store.Document(different)
	if err := tx.Exec(`DELETE FROM reflection_terms WHERE reflections = 1 AND `+listed, list); err != nil {
		return err
	}
	if err := tx.Exec(`UPDATE reflection_terms SET reflections = reflections - 1 WHERE `+listed, list); err != nil {
		return err
	}
	return addToTotals(tx, -1, -len(terms))
}

func removePosting(tx *store.Tx, term string, id int64) error {
	blocks, err := blocksOf(tx, term)
	for _, block := range blocks {
		for at := 0; at < len(block.Body); at += postingBytes {
			if postingAt(block.Body[at:]).id == id {
				return replaceBlock(tx, term, block.Seq, slices.Delete(block.Body, at, at+postingBytes))
			}
		}
	}
	return err
}

func replaceBlock(tx *store.Tx, term string, block int64, postings []byte) error {
	if len(postings) == 0 {
		return tx.Exec(`DELETE FROM reflection_postings WHERE term = ? AND block = ?`, term, block)
	}
	return tx.Exec(`UPDATE reflection_postings SET postings = ? WHERE term = ? AND block = ?`, postings, term, block)
}

func addToTotals(tx *store.Tx, reflections, terms int) error {
	return tx.Exec(`UPDATE reflection_totals SET reflections = reflections + ?, terms = terms + ?`, reflections, terms)
}
