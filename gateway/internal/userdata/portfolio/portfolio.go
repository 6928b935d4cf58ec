package portfolio

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

// portfolio is one portfolio with all its rows. A watchlist's rows have only a symbol.
type portfolio struct {
	api.Portfolio
	rows []row
}

type row struct {
	// Serial rises along the rows and stays when others are removed, so it serves as a cursor.
	Serial api.Cursor `json:"serial"`
	api.PortfolioItem
}

// newID has 40 random bits, so a stale id is unlikely to match a new row.
func newID() string { return rand.Text()[:8] }

func hasID(id string) func(row) bool {
	return func(r row) bool { return id != "" && strings.EqualFold(r.ItemID, id) }
}

func hasSymbol(symbol string) func(row) bool {
	symbol = strings.TrimSpace(symbol)
	return func(r row) bool { return strings.EqualFold(r.Sym, symbol) }
}

func (f *portfolio) symbols() []string {
	symbols := make([]string, len(f.rows))
	for i, r := range f.rows {
		symbols[i] = r.Sym
	}
	return api.DistinctSymbols(symbols)
}

func (f *portfolio) appendRow(item api.PortfolioItem) {
	added := row{Serial: 1}
	if len(f.rows) > 0 {
		added.Serial += f.rows[len(f.rows)-1].Serial
	}
	if f.Kind == api.SimplePortfolio {
		added.ItemID = cmp.Or(item.ItemID, newID())
	}
	added.update(item)
	f.rows = append(f.rows, added)
}

// update takes the fields that are given. A zero or an empty text clears its field.
func (r *row) update(item api.PortfolioItem) {
	r.Sym = cmp.Or(item.Sym, r.Sym)
	take(&r.Qty, item.Qty, api.Decimal.IsZero)
	take(&r.Paid, item.Paid, api.Decimal.IsZero)
	take(&r.Comm, item.Comm, api.Decimal.IsZero)
	take(&r.Note, item.Note, func(note string) bool { return note == "" })
	take(&r.PurchaseDate, item.PurchaseDate, api.Moment.IsZero)
}

func take[Value any](field **Value, given *Value, clears func(Value) bool) {
	if given == nil {
		return
	}
	*field = given
	if clears(*given) {
		*field = nil
	}
}

func (f *portfolio) add(request *api.PortfolioAddition) error {
	if f.Kind == api.Watchlist && len(request.Items) > 0 {
		return api.Errorf(api.InvalidArgument,
			"%s is a watchlist, which holds only symbols; give symbols in place of items", f.PortID).At("items")
	}
	f.Name = cmp.Or(request.Name, f.Name)
	// Items go first, so that a symbol in both lists gets one row.
	for i, item := range request.Items {
		switch at := slices.IndexFunc(f.rows, hasID(item.ItemID)); {
		case at >= 0:
			f.rows[at].update(item)
		case item.Sym == "":
			return api.Errorf(api.NotFound, "%s has no row %s, and a new row needs sym; nothing was changed", f.PortID,
				item.ItemID).At(fmt.Sprintf("items[%d].itemID", i))
		default:
			f.appendRow(item)
		}
	}
	for _, symbol := range request.Symbols {
		if !slices.ContainsFunc(f.rows, hasSymbol(symbol)) {
			f.appendRow(api.PortfolioItem{Sym: symbol})
		}
	}
	if len(f.rows) > api.MaxPortfolioRows {
		return api.Errorf(api.TooLarge, "%s would have %d rows, above the limit of %d; nothing was changed", f.PortID,
			len(f.rows), api.MaxPortfolioRows)
	}
	return nil
}

func (f *portfolio) remove(request *api.PortfolioRemoval) error {
	if f.Kind == api.Watchlist && len(request.ItemID) > 0 {
		return api.Errorf(api.InvalidArgument, "%s is a watchlist, whose rows have no itemID; give symbols",
			f.PortID).At("itemID")
	}
	kept := slices.Clone(f.rows)
	drop := func(field string, names []string, matching func(string) func(row) bool) error {
		for i, name := range names {
			if !slices.ContainsFunc(f.rows, matching(name)) {
				return api.Errorf(api.NotFound,
					"%s has no row %q, so nothing was removed; get_portfolio_symbols lists them", f.PortID,
					name).At(fmt.Sprintf("%s[%d]", field, i))
			}
			kept = slices.DeleteFunc(kept, matching(name))
		}
		return nil
	}
	if err := cmp.Or(drop("itemID", request.ItemID, hasID), drop("symbols", request.Symbols, hasSymbol)); err != nil {
		return err
	}
	f.rows = kept
	return nil
}
