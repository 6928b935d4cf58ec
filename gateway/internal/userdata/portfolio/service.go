// Package portfolio keeps the user's portfolios and watchlists. They are lists, and have no tie to any account.
package portfolio

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// Service serves the portfolios in a store.
type Service struct{ Store *store.Store }

// chosen is the portfolio that a portID names. No portfolio has the id CURRENT.
const chosen = ` FROM portfolios WHERE seq = (SELECT seq FROM portfolios WHERE id = ?1 OR upper(?1) = 'CURRENT' ` +
	`ORDER BY touched DESC LIMIT 1)`

func missing(portID string) error {
	if strings.EqualFold(portID, api.CurrentPortfolio) {
		return api.Errorf(api.NotFound,
			"there is no portfolio yet; create one with add_symbols_to_portfolio").At("portID")
	}
	return api.Errorf(api.NotFound,
		"there is no portfolio %q; enum_portfolios lists each one's portID, and add_symbols_to_portfolio with new: "+
			"true creates one", api.Excerpt(portID)).At("portID")
}

// load is one statement, so another process's change is seen whole or not at all.
func load(tx *store.Tx, portID string) (*portfolio, error) {
	type stored struct {
		Summary api.Portfolio `json:"summary"`
		Items   []row         `json:"items"`
	}
	found, err := store.Select[stored](tx, `SELECT seq, '{"summary":' || summary || ',"items":' || items || '}'`+chosen,
		portID)
	if err != nil || len(found) == 0 {
		return nil, cmp.Or(err, missing(portID))
	}
	return &portfolio{found[0].Body.Summary, found[0].Body.Items}, nil
}

// save makes the portfolio CURRENT.
func save(tx *store.Tx, f *portfolio) error {
	f.Rows = len(f.rows)
	return tx.Exec(
		`INSERT INTO portfolios (id, touched, summary, symbols, items)
		VALUES (?, (SELECT coalesce(max(touched), 0) + 1 FROM portfolios), ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET
			touched = excluded.touched, summary = excluded.summary,
			symbols = excluded.symbols, items = excluded.items`,
		f.PortID, store.Document(f.Portfolio), store.Document(f.symbols()), store.Document(f.rows))
}

func create(tx *store.Tx, request *api.PortfolioAddition) (*portfolio, error) {
	id := cmp.Or(request.PortID, newID())
	counts, err := store.Select[int](tx, `SELECT count(*), count(*) FILTER (WHERE id = ?) FROM portfolios`, id)
	switch {
	case err != nil:
		return nil, err
	case counts[0].Body > 0:
		return nil, api.Errorf(api.Conflict, "there is already a portfolio %s; leave out new to add to it",
			id).At("portID")
	case counts[0].Seq >= api.MaxPortfolios:
		return nil, api.Errorf(api.TooLarge,
			"there are already %d portfolios, which is the limit; delete one with remove_symbols_from_portfolio",
			api.MaxPortfolios).At("new")
	}
	f := &portfolio{Portfolio: api.Portfolio{PortID: id, Name: id, Kind: api.SimplePortfolio}}
	if request.Watchlist {
		f.Kind = api.Watchlist
	}
	return f, nil
}

// change edits one portfolio in one transaction, and returns the result.
func (svc *Service) change(
	edit func(*store.Tx) (*portfolio, error), outcome api.PortfolioChange,
) (*api.PortfolioChange, error) {
	var f *portfolio
	err := svc.Store.Write(func(tx *store.Tx) (err error) {
		f, err = edit(tx)
		if err != nil {
			return err
		}
		if outcome.Deleted {
			f.Rows, f.rows = 0, nil
			return tx.Exec(`DELETE FROM portfolios WHERE id = ?`, f.PortID)
		}
		return save(tx, f)
	})
	if err != nil {
		return nil, err
	}
	outcome.Status, outcome.PortfolioRows = "OK", f.page(&api.PortfolioQuery{Detailed: true})
	return &outcome, nil
}

// Add answers add_symbols_to_portfolio.
func (svc *Service) Add(_ context.Context, request *api.PortfolioAddition) (*api.PortfolioChange, error) {
	return svc.change(func(tx *store.Tx) (f *portfolio, err error) {
		if request.New {
			f, err = create(tx, request)
		} else {
			f, err = load(tx, request.PortID)
		}
		if err != nil {
			return nil, err
		}
		return f, f.add(request)
	}, api.PortfolioChange{Created: request.New})
}

// Remove answers remove_symbols_from_portfolio.
func (svc *Service) Remove(_ context.Context, request *api.PortfolioRemoval) (*api.PortfolioChange, error) {
	return svc.change(func(tx *store.Tx) (*portfolio, error) {
		f, err := load(tx, request.PortID)
		if err != nil {
			return nil, err
		}
		return f, f.remove(request)
	}, api.PortfolioChange{Deleted: request.DeletePortfolio})
}

// List answers enum_portfolios.
func (svc *Service) List(_ context.Context, request *api.PortfoliosRequest) (*api.Portfolios, error) {
	result := &api.Portfolios{}
	err := svc.Store.Read(func(tx *store.Tx) error {
		rows, err := store.Select[api.Portfolio](tx, `SELECT seq, summary FROM portfolios WHERE seq > ? ORDER BY seq`,
			int64(request.Cursor))
		if err != nil {
			return err
		}
		result.Portfolios = store.Bodies(rows)
		if count := jsonbind.CountFitting(result.Portfolios, envelopeBytes); count < len(rows) {
			result.Portfolios, result.NextCursor = result.Portfolios[:count], api.Cursor(rows[count-1].Seq)
		}
		current, err := store.Select[api.Portfolio](tx, `SELECT seq, summary`+chosen, api.CurrentPortfolio)
		if len(current) > 0 {
			result.Current = current[0].Body.PortID
		}
		return err
	})
	return result, err
}

// Get answers get_portfolio_symbols.
func (svc *Service) Get(_ context.Context, query *api.PortfolioQuery) (*api.PortfolioRows, error) {
	var f *portfolio
	var err error
	if strings.EqualFold(query.PortID, api.EveryPortfolio) {
		f, err = svc.union()
	} else {
		err = svc.Store.Read(func(tx *store.Tx) error {
			f, err = load(tx, query.PortID)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return new(f.page(query)), nil
}

// Rows returns all the rows of a portID or of CURRENT.
func (svc *Service) Rows(portID string) (summary api.Portfolio, items []api.PortfolioItem, err error) {
	err = svc.Store.Read(func(tx *store.Tx) error {
		f, err := load(tx, portID)
		if err != nil {
			return err
		}
		summary = f.Portfolio
		for _, r := range f.rows {
			items = append(items, r.PortfolioItem)
		}
		return nil
	})
	return summary, items, err
}

// union is ACTIVE, as a list of symbols.
func (svc *Service) union() (*portfolio, error) {
	symbols, err := svc.Symbols(api.EveryPortfolio)
	f := &portfolio{Portfolio: api.Portfolio{PortID: api.EveryPortfolio, Rows: len(symbols)}}
	for _, symbol := range symbols {
		f.appendRow(api.PortfolioItem{Sym: symbol})
	}
	return f, err
}

// Revision changes whenever any portfolio does.
func (svc *Service) Revision() (string, error) {
	rows, err := store.Query[string](svc.Store,
		`SELECT 0, json_quote(printf('%d %d %d', count(*), total(seq), total(touched))) FROM portfolios`)
	if err != nil {
		return "", err
	}
	return rows[0].Body, nil
}

// Symbols returns the distinct symbols of a portID, of CURRENT or of ACTIVE. It leaves out cash, which has no prices.
func (svc *Service) Symbols(portID string) ([]string, error) {
	var lists []store.Row[[]string]
	var err error
	if strings.EqualFold(portID, api.EveryPortfolio) {
		lists, err = store.Query[[]string](svc.Store, `SELECT seq, symbols FROM portfolios ORDER BY seq`)
	} else {
		lists, err = store.Query[[]string](svc.Store, `SELECT seq, symbols`+chosen, portID)
		if len(lists) == 0 {
			err = cmp.Or(err, missing(portID))
		}
	}
	return slices.DeleteFunc(api.DistinctSymbols(slices.Concat(store.Bodies(lists)...)), func(symbol string) bool {
		_, isCash := api.CashCurrency(symbol)
		return isCash
	}), err
}
