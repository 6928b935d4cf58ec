package httpclient

import (
	"context"

	"github.com/tickside/tickside/api"
)

// Pages gathers the rows of every page. The first cursor is "", and a next of ""
// ends the list. A list of more than maxPages, or a cursor that comes round
// again, is an error: part of a list must not pass for all of it.
func Pages[Row any](
	ctx context.Context, maxPages int,
	page func(ctx context.Context, cursor string) (rows []Row, next string, err error),
) ([]Row, error) {
	var all []Row
	cursor, seen := "", map[string]bool{}
	for range maxPages {
		rows, next, err := page(ctx, cursor)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
		if next == "" {
			return all, nil
		}
		if seen[next] {
			return nil, api.Errorf(api.BrokerUnavailable,
				"the service sent the same page twice, so its list cannot be read in full")
		}
		cursor, seen[next] = next, true
	}
	return nil, api.Errorf(api.BrokerUnavailable, "the service's list runs past %d pages, so it cannot be read in full",
		maxPages)
}
