package portfolio

import (
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// envelopeBytes is room for all of a reply but its list, with the longest name.
const envelopeBytes = 1000

// page shows the rows after the query's cursor: as many as its limit, or else as fit in a reply to a model.
func (f *portfolio) page(query *api.PortfolioQuery) api.PortfolioRows {
	result, detailed := api.PortfolioRows{Portfolio: f.Portfolio}, query.Detailed && f.Kind == api.SimplePortfolio
	symbols, items, seen := []string{}, []api.PortfolioItem{}, map[string]bool{}
	var serials []api.Cursor
	for _, r := range f.rows {
		key := strings.ToUpper(r.Sym)
		if r.Serial > query.Cursor && (detailed || !seen[key]) {
			symbols, items, serials = append(symbols, r.Sym), append(items, r.PortfolioItem), append(serials, r.Serial)
		}
		seen[key] = true
	}
	count := min(query.Limit, len(serials))
	switch {
	case query.Limit > 0:
	case detailed:
		count = jsonbind.CountFitting(items, envelopeBytes)
	default:
		count = jsonbind.CountFitting(symbols, envelopeBytes)
	}
	if count < len(serials) {
		result.NextCursor = serials[count-1]
	}
	if !detailed {
		result.Symbols = new(symbols[:count])
		return result
	}
	result.Items = new(items[:count])
	if slices.ContainsFunc(*result.Items, func(item api.PortfolioItem) bool { return item.Note != nil }) {
		result.Notice = api.StoredTextNotice
	}
	return result
}
