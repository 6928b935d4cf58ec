// Package journal keeps lessons from trades, and finds those that suit a situation.
package journal

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

const defaultMemories = 5

// Journal serves the reflections in a store.
type Journal struct {
	Store *store.Store
	Now   func() time.Time
	// FindTrade returns the closed trade with an id that get_performance gave.
	FindTrade func(tradeID string) (*api.ReviewedTrade, error)
}

func identity(id int64) (string, time.Time) {
	return strconv.FormatInt(id, 10), time.UnixMilli(id).UTC()
}

// Save answers save_trade_reflection.
func (j *Journal) Save(_ context.Context, reflection *api.Reflection) (*api.SavedReflection, error) {
	if err := j.addFigures(reflection); err != nil {
		return nil, err
	}
	if size := len(store.Document(reflection)); size > api.MaxReflectionBytes {
		return nil, api.Errorf(api.TooLarge,
			"the reflection takes %d bytes as JSON, above the limit of %d; shorten its text", size,
			api.MaxReflectionBytes).At("lesson")
	}
	result := &api.SavedReflection{Saved: true, Symbol: reflection.Symbol, Lesson: reflection.Lesson}
	err := j.Store.Write(func(tx *store.Tx) error {
		id, duplicate, err := insert(tx, reflection, j.Now())
		result.ID, result.SavedAt = identity(id)
		result.Duplicate = duplicate
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func insert(tx *store.Tx, reflection *api.Reflection, now time.Time) (id int64, duplicate bool, err error) {
	keyed := *reflection
	keyed.Symbol = symbolKey(keyed.Symbol)
	fingerprint := sha256.Sum256([]byte(store.Document(keyed)))
	same, err := store.Select[int](tx, `SELECT id, 0 FROM reflections WHERE fingerprint = ?`, fingerprint[:])
	if err != nil {
		return 0, false, err
	}
	if len(same) > 0 {
		return same[0].Seq, true, nil
	}
	// A millisecond that is taken gives way to a later one, so nothing is dated before it was known.
	for id = now.UnixMilli(); ; id++ {
		added, err := tx.Changes(`INSERT INTO reflections VALUES (?, ?, ?, ?) ON CONFLICT (id) DO NOTHING`, id,
			keyed.Symbol, fingerprint[:], store.Document(reflection))
		if err != nil {
			return 0, false, err
		}
		if added > 0 {
			return id, false, index(tx, id, reflection)
		}
	}
}

// addFigures fills in, from the trade that a reflection names, the figures that it leaves out.
func (j *Journal) addFigures(r *api.Reflection) error {
	if r.TradeID == "" {
		return nil
	}
	trade, err := j.FindTrade(r.TradeID)
	if err != nil {
		return err
	}
	if symbolKey(trade.Symbol) != symbolKey(r.Symbol) {
		return api.Errorf(api.InvalidArgument, "trade %s was in %s, not %s", r.TradeID, trade.Symbol,
			api.Excerpt(r.Symbol)).At("tradeID")
	}
	fill := func(field **api.Decimal, value *float64) {
		if *field == nil && value != nil {
			*field = new(decimal.NewFromFloat(*value))
		}
	}
	fill(&r.Quantity, &trade.Quantity)
	fill(&r.EntryPrice, trade.EntryPrice)
	fill(&r.ExitPrice, trade.ExitPrice)
	fill(&r.Pnl, &trade.Pnl)
	r.Side, r.ExitReason = cmp.Or(r.Side, string(trade.Side)), cmp.Or(r.ExitReason, string(trade.ExitReason))
	r.EntryReason = cmp.Or(r.EntryReason, strings.Join(trade.Tags, ", "))
	return nil
}

// Delete answers delete_trade_reflection.
func (j *Journal) Delete(_ context.Context, request *api.ReflectionRef) (*api.DeletedReflection, error) {
	err := j.Store.Write(func(tx *store.Tx) error {
		rows, err := store.Select[api.Reflection](tx, `DELETE FROM reflections WHERE id = ? RETURNING id, body`,
			request.ID)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return api.Errorf(api.NotFound, "the journal has no lesson %q; recall_agent_memories gives the ids",
				request.ID).At("id")
		}
		return unindex(tx, rows[0].Seq, &rows[0].Body)
	})
	if err != nil {
		return nil, err
	}
	return &api.DeletedReflection{Deleted: true, ID: request.ID}, nil
}

// Recall answers recall_agent_memories.
func (j *Journal) Recall(_ context.Context, request *api.RecallRequest) (*api.Memories, error) {
	const envelopeBytes = 300
	most := cmp.Or(request.Limit, defaultMemories)
	var found []api.Memory
	err := j.Store.Read(func(tx *store.Tx) (err error) {
		s := search{tx: tx, symbol: symbolKey(request.Symbol), lastID: request.AsOf.Last()*1000 + 999, limit: most + 1}
		var hits []hit
		if strings.TrimSpace(request.Situation) == "" {
			hits, err = s.newest()
		} else {
			hits, err = s.best(request.Situation)
		}
		if err == nil {
			found, err = memoriesOf(tx, hits)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	result := &api.Memories{Memories: found[:min(most, len(found))]}
	if request.Limit == 0 {
		result.Memories = found[:jsonbind.CountFitting(result.Memories, envelopeBytes)]
	}
	if len(found) > 0 {
		result.Notice = api.StoredTextNotice
	}
	if len(result.Memories) < len(found) {
		result.Truncated = fmt.Sprintf(
			"these are the first %d; for others, give a larger limit (up to 100), a symbol or an earlier end",
			len(result.Memories))
	}
	return result, nil
}

func memoriesOf(tx *store.Tx, hits []hit) ([]api.Memory, error) {
	memories := make([]api.Memory, 0, len(hits))
	for _, one := range hits {
		rows, err := store.Select[api.Reflection](tx, `SELECT id, body FROM reflections WHERE id = ?`, one.Seq)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			memory := api.Memory{Reflection: row.Body}
			memory.ID, memory.SavedAt = identity(row.Seq)
			if one.Body > 0 {
				const steps = 10_000 // of a score; a match never rounds to 0
				memory.Score = max(1, math.Round(one.Body/hits[0].Body*steps)) / steps
			}
			memories = append(memories, memory)
		}
	}
	return memories, nil
}
