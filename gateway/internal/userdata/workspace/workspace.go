// Package workspace keeps what the charts show: the layout, link colours, drawings, saved layouts
// and source priorities.
package workspace

import (
	"cmp"
	"context"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/store"
)

const statusOK = "OK"

// Service serves the workspace in a store.
type Service struct {
	Store *store.Store
	// Feeds are those that commands may name.
	Feeds *feed.Chain

	cached cachedPriorities
}

// state is the workspace's row. Each linked pane has its colour's symbol.
type state struct {
	revision   int64
	Layout     api.Layout                    `json:"layout"`
	LayoutName string                        `json:"layoutName,omitempty"`
	Links      map[string]string             `json:"links"`
	Priorities map[string]api.SourcePriority `json:"priorities"`
}

// firstRevision is the default workspace's. It is not 0, so that since 0 always gets a whole reply.
const firstRevision = 1

func load(tx *store.Tx) (*state, error) {
	rows, err := store.Select[state](tx, `SELECT revision, body FROM workspace`)
	if err != nil || len(rows) == 0 {
		return defaultState(), err
	}
	rows[0].Body.revision = rows[0].Seq
	return &rows[0].Body, nil
}

// current reads the state without creating the database.
func (svc *Service) current() (s *state, err error) {
	if !svc.Store.Exists() {
		return defaultState(), nil
	}
	err = svc.Store.Read(func(tx *store.Tx) error {
		s, err = load(tx)
		return err
	})
	return s, err
}

// change runs edit in one transaction, which every other process waits for. The state that edit is
// given already has its new revision. Nothing is stored if edit fails.
func change[Result any](svc *Service, edit func(*store.Tx, *state) (*Result, error)) (result *Result, err error) {
	defer svc.cached.expire()
	err = svc.Store.Write(func(tx *store.Tx) error {
		s, err := load(tx)
		if err != nil {
			return err
		}
		s.revision++
		result, err = edit(tx, s)
		if err != nil {
			return err
		}
		return tx.Exec(`REPLACE INTO workspace VALUES (1, ?, ?)`, s.revision, store.Document(s))
	})
	return result, err
}

// summary is the workspace without what its other tables hold.
func (s *state) summary() api.Workspace {
	return api.Workspace{
		Revision: s.revision, Layout: &s.Layout, LayoutName: s.LayoutName, Links: s.Links,
		SourcePriorities: s.Priorities,
		Drawings:         []api.Drawing{}, SavedLayouts: []string{defaultName},
	}
}

// describe gives one symbol's drawings, or else as many of all as fit beside envelopeBytes.
func (s *state) describe(tx *store.Tx, symbol string, envelopeBytes int) (whole api.Workspace, err error) {
	whole = s.summary()
	whole.SavedLayouts, err = savedNames(tx)
	if err != nil {
		return whole, err
	}
	if symbol != "" {
		whole.Drawings, err = drawingsOf(tx, symbol)
		return whole, err
	}
	drawings, err := prioritisedDrawings(tx, s.shown(api.EverySymbol))
	whole.Drawings, whole.Truncated = cut(drawings, envelopeBytes+len(store.Document(whole)))
	return whole, err
}

// Get answers get_workspace. The revision is read first, so it is never newer than the rest,
// and a caller that polls with it misses no change by another process.
func (svc *Service) Get(_ context.Context, query *api.WorkspaceQuery) (*api.Workspace, error) {
	s, err := svc.current()
	switch {
	case err != nil:
		return nil, err
	case query.Since != nil && *query.Since == s.revision:
		return &api.Workspace{
			Revision: s.revision, Unchanged: true,
			Links: map[string]string{}, Drawings: []api.Drawing{}, SavedLayouts: []string{},
			SourcePriorities: map[string]api.SourcePriority{},
		}, nil
	case s.revision == firstRevision:
		return new(s.summary()), nil
	}
	var whole api.Workspace
	err = svc.Store.Read(func(tx *store.Tx) error {
		whole, err = s.describe(tx, strings.TrimSpace(query.Symbol), 0)
		return err
	})
	return &whole, err
}

// shown lists the symbol of each pane that shows this one, or with * of every pane.
func (s *state) shown(symbol string) (symbols []string) {
	for _, pane := range s.Layout.Panes {
		if symbol == api.EverySymbol || strings.EqualFold(pane.Symbol, symbol) {
			symbols = append(symbols, pane.Symbol)
		}
	}
	return symbols
}

// UpdateCharts answers update_charts.
func (svc *Service) UpdateCharts(_ context.Context, request *api.ChartsUpdate) (*api.UpdatedCharts, error) {
	return change(svc, func(_ *store.Tx, s *state) (*api.UpdatedCharts, error) {
		symbols := s.shown(cmp.Or(strings.TrimSpace(request.Symbol), api.EverySymbol))
		return &api.UpdatedCharts{
			Status: statusOK, Charts: len(symbols), Symbols: orEmpty(api.DistinctSymbols(symbols)),
			Revision: s.revision,
		}, nil
	})
}

// orEmpty keeps a list from being null in JSON.
func orEmpty(list []string) []string { return append([]string{}, list...) }
