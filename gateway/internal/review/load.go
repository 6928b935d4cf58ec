package review

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/store"
)

// Decoding the ledger is most of a review's cost. So the trades that can no longer change are cached in batches,
// with a checkpoint from which the book goes on. The ledger is the only record: the cache is rebuilt when in doubt.

const (
	// cacheVersion must rise with any change to the cached types, or to how records become trades.
	cacheVersion = 1
	// pageSize is how many records are read at a time. Each full page becomes a batch.
	pageSize = 1000
	// keepUpEvery is how often a lasting gateway extends the cache.
	keepUpEvery = time.Minute
)

// history is all of an account's trades.
type history struct {
	// closed are in no order; open are oldest first.
	closed  []*trade
	open    []*position
	charges []charge
}

func decodeGob(data []byte, into any) error {
	return gob.NewDecoder(bytes.NewReader(data)).Decode(into)
}

func encodeGob(value any) []byte {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
		panic(err) // the cached types hold only numbers, strings, slices and maps
	}
	return encoded.Bytes()
}

// load returns an account's history, and extends the cache.
func (r *Reviewer) load(account string) (*history, error) {
	b, batches, err := r.catchUp(account, true)
	if err != nil {
		return nil, err
	}
	h := &history{closed: slices.Collect(maps.Values(b.LastClosed))}
	slices.SortFunc(h.closed, byExit) // so that sums are added up in the same order each time
	for _, one := range append(batches, b.finished) {
		for i := range one.Trades {
			h.closed = append(h.closed, &one.Trades[i])
		}
		h.charges = append(h.charges, one.Charges...)
	}
	for _, symbol := range slices.Sorted(maps.Keys(b.Open)) {
		h.open = append(h.open, b.Open[symbol]...)
	}
	slices.SortStableFunc(h.open, func(a, b *position) int { return int(a.Trade.Seq - b.Trade.Seq) })
	return h, nil
}

// catchUp brings the book to the end of the ledger. The batches are all the earlier trades if withBatches is set.
func (r *Reviewer) catchUp(account string, withBatches bool) (b *book, batches []batch, err error) {
	defer recoverAs(&err)
	opening, err := ledger.ReadOpening(r.Store, account)
	if err != nil {
		return nil, nil, err
	}
	b, batches = r.readCache(account, opening.Seq, withBatches)
	if b == nil {
		b, err = r.begin(account, opening)
	}
	if err != nil {
		return nil, nil, err
	}
	savedTo, saving := b.LastSeq, true
	err = r.eachPage(account, b.LastSeq, func(page []store.Row[ledger.Record]) bool {
		for i := range page {
			b.apply(page[i].Seq, &page[i].Body)
		}
		if len(page) == pageSize && saving {
			saving = r.writeCache(account, b, savedTo) // a review works without it, as on a full disk
			savedTo, batches, b.finished = b.LastSeq, append(batches, b.finished), batch{}
		}
		return true
	})
	return b, batches, err
}

// eachPage reads the records after a place in the ledger, for as long as use returns true.
func (r *Reviewer) eachPage(account string, after int64, use func([]store.Row[ledger.Record]) bool) error {
	for {
		page, err := ledger.ReadRecords(r.Store, account, after, pageSize)
		if err != nil || !use(page) || len(page) < pageSize {
			return err
		}
		after = page[len(page)-1].Seq
	}
}

// basis is what a cache was built on. One with another basis is not used.
func (b *book) basis() string { return fmt.Sprint(cacheVersion, " ", b.OpeningSeq) }

// readCache returns nil if there is no cache that can be used.
func (r *Reviewer) readCache(account string, openingSeq int64, withBatches bool) (*book, []batch) {
	b := newBook(openingSeq)
	var checkpoints []store.Row[book]
	var batches []store.Row[batch]
	err := r.Store.Read(func(tx *store.Tx) (err error) {
		checkpoints, err = store.SelectEncoded[book](tx, decodeGob,
			`SELECT last_seq, body FROM review_checkpoints WHERE account = ? AND basis = ?`, account, b.basis())
		if len(checkpoints) > 0 && withBatches {
			batches, err = store.SelectEncoded[batch](tx, decodeGob,
				`SELECT last_seq, body FROM review_batches WHERE account = ? ORDER BY last_seq`, account)
		}
		return err
	})
	if err != nil || len(checkpoints) == 0 {
		return nil, nil
	}
	saved := &checkpoints[0].Body
	b.LastSeq = saved.LastSeq
	maps.Copy(b.Open, saved.Open)
	maps.Copy(b.LastClosed, saved.LastClosed)
	return b, store.Bodies(batches)
}

// writeCache adds the book's finished trades to a cache that ends at savedTo. For 0 it starts the cache again.
// It reports false if it failed, or if another review has extended the cache meanwhile.
func (r *Reviewer) writeCache(account string, b *book, savedTo int64) (saved bool) {
	checkpoint, finished := encodeGob(b), encodeGob(b.finished)
	err := r.Store.Write(func(tx *store.Tx) error {
		if savedTo == 0 {
			if err := tx.Exec(`DELETE FROM review_batches WHERE account = ?`, account); err != nil {
				return err
			}
		}
		changed, err := tx.Changes(`INSERT INTO review_checkpoints SELECT ?1, ?2, ?3, ?4 WHERE ?5 = 0 OR
				EXISTS (SELECT 1 FROM review_checkpoints WHERE account = ?1 AND basis = ?2 AND last_seq = ?5)
			ON CONFLICT DO UPDATE SET basis = ?2, last_seq = ?3, body = ?4`,
			account, b.basis(), b.LastSeq, checkpoint, savedTo)
		saved = changed > 0
		if !saved {
			return err
		}
		return tx.Exec(`INSERT INTO review_batches VALUES (?, ?, ?)`, account, b.LastSeq, finished)
	})
	return saved && err == nil
}

// KeepUp extends every account's cache until ctx ends, so that no review has a long ledger to decode.
func (r *Reviewer) KeepUp(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(keepUpEvery):
		}
		if !r.Store.Exists() {
			continue
		}
		accounts, err := store.Query[string](r.Store, `SELECT 0, json_quote(account) FROM accounts`)
		for _, account := range accounts {
			_, _, failure := r.catchUp(account.Body, false)
			err = errors.Join(err, failure)
		}
		if err != nil {
			slog.Warn("the trades for reviews cannot be brought up to date", "error", err.Error())
		}
	}
}
