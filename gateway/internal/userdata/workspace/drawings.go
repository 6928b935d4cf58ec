package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

func drawingsOf(tx *store.Tx, symbol string) ([]api.Drawing, error) {
	rows, err := store.Select[api.Drawing](tx, `SELECT seq, body FROM drawings WHERE symbol = ? ORDER BY seq`,
		strings.ToUpper(symbol))
	return store.Bodies(rows), err
}

// prioritisedDrawings returns the given symbols' drawings first, and stops once they overflow a reply.
func prioritisedDrawings(tx *store.Tx, symbols []string) ([]api.Drawing, error) {
	const leastBytes = 50 // of a drawing
	for i := range symbols {
		symbols[i] = strings.ToUpper(symbols[i])
	}
	rows, err := store.Select[api.Drawing](tx,
		`SELECT seq, body FROM drawings ORDER BY symbol IN (SELECT value FROM json_each(?)) DESC, seq LIMIT ?`,
		store.Document(symbols), api.ModelReplyBytes/leastBytes)
	return store.Bodies(rows), err
}

// cut keeps the drawings that fit a reply to a model, and says so if that is not all.
func cut(drawings []api.Drawing, envelopeBytes int) (kept []api.Drawing, truncated string) {
	const notice = "drawings was cut; get_workspace with symbol gives all of one symbol's"
	if count := jsonbind.CountFitting(drawings, envelopeBytes+len(`,"truncated":""`+notice)); count < len(drawings) {
		return drawings[:count], notice
	}
	return drawings, ""
}

// Draw answers draw_on_chart.
func (svc *Service) Draw(_ context.Context, request *api.DrawingChange) (*api.DrawingResult, error) {
	key := strings.ToUpper(request.Symbol)
	return change(svc, func(tx *store.Tx, s *state) (*api.DrawingResult, error) {
		for _, id := range request.Remove {
			if removed, err := tx.Changes(`DELETE FROM drawings WHERE symbol = ? AND id = ?`, key, id); removed == 0 {
				return nil, cmp.Or[error](err, api.Errorf(api.NotFound,
					"%s has no drawing %q; get_workspace with symbol lists them", request.Symbol, id).At("remove"))
			}
		}
		result := &api.DrawingResult{
			Status: statusOK, Revision: s.revision, Added: []string{}, Charts: len(s.shown(request.Symbol)),
		}
		for _, shape := range request.Add {
			shape.ID = cmp.Or(shape.ID, rand.Text()[:8])
			result.Added = append(result.Added, shape.ID)
			if err := tx.Exec(
				`INSERT INTO drawings (symbol, id, body) VALUES (?, ?, ?) ON CONFLICT (symbol, `+
					`id) DO UPDATE SET body = excluded.body`,
				key, shape.ID, store.Document(api.Drawing{Symbol: request.Symbol, Shape: shape})); err != nil {
				return nil, err
			}
		}
		drawings, err := drawingsOf(tx, key)
		result.Drawings, result.Truncated = cut(drawings, len(store.Document(result)))
		return result, cmp.Or(err, checkDrawingLimit(tx, request.Symbol, len(drawings)))
	})
}

func checkDrawingLimit(tx *store.Tx, symbol string, count int) error {
	if count > api.MaxSymbolDrawings {
		return api.Errorf(api.TooLarge, "%s would have %d drawings, above the limit of %d; remove some", symbol, count,
			api.MaxSymbolDrawings).At("add")
	}
	total, err := store.Select[int](tx, `SELECT 0, count(*) FROM drawings`)
	if err == nil && total[0].Body > api.MaxDrawings {
		return api.Errorf(api.TooLarge, "there would be %d drawings in all, above the limit of %d; remove some",
			total[0].Body, api.MaxDrawings).At("add")
	}
	return err
}
