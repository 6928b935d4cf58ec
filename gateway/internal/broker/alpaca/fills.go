package alpaca

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

const (
	activitiesPerPage = 100
	maxActivityPages  = 2000
	// olderPages are read beyond the history that counts, for the purchases behind its sales.
	olderPages = 5
	// overlap is read again each time, as a fill may be listed after a later one.
	overlap = 5 * time.Minute
	// checkEvery spaces out comparisons with Alpaca's positions, and reads of its postings.
	checkEvery = 10 * time.Minute
	// mostReasons bounds the orders looked up in one call to say that a fill was a stop's or a target's.
	mostReasons = 5
)

// cursor is all that Fills remembers. Its JSON is a stored format.
type cursor struct {
	// Seen has the time of each fill after After that has been counted.
	After     time.Time            `json:"after"`
	Seen      map[string]time.Time `json:"seen"`
	Lots      lots                 `json:"lots"`
	CheckedAt time.Time            `json:"checkedAt"`
	// Adjustments are by lotKey. Delivered has the time of each exercise and assignment that has been counted.
	Adjustments map[string]adjustment `json:"adjustments,omitempty"`
	Delivered   map[string]time.Time  `json:"delivered,omitempty"`
}

// Fills works out realised profit at average cost, as Alpaca gives none. Fees and expiries come apart from fills.
func (d *Driver) Fills(ctx context.Context, from string) (fills []broker.Fill, next string, err error) {
	now, c := d.now(), cursor{
		Seen: map[string]time.Time{}, Lots: lots{}, Adjustments: map[string]adjustment{},
		Delivered: map[string]time.Time{},
	}
	if from == "" {
		c.After = now.Add(-broker.FillHistory).UTC().Truncate(24 * time.Hour)
	} else if json.Unmarshal([]byte(from), &c) != nil || c.Seen == nil || c.Lots == nil {
		return nil, "", api.Errorf(api.BadData, "the stored cursor of Alpaca's fills cannot be read")
	}
	var positions []position
	var postings []nonTradeActivity
	var found deliveries
	check := now.Sub(c.CheckedAt) >= checkEvery
	if check {
		positions, err = d.readPositions(ctx)
		if err != nil {
			return nil, "", err
		}
	}
	rows, err := d.readFills(ctx, c.After, from == "")
	if err != nil {
		return nil, "", err
	}
	rows = slices.DeleteFunc(rows, func(a activity) bool { return !c.Seen[a.ID].IsZero() })
	if check {
		postings, err = d.readPostings(ctx, c.postedAfter())
		if err != nil {
			return nil, "", err
		}
		found = d.newDeliveries(&c, postings)
		rows = append(rows, found.early...)
		slices.SortStableFunc(rows, func(a, b activity) int { return a.Time.Compare(b.Time) })
		before := maps.Clone(c.Lots)
		c.Lots.align(positions, rows, c.settledBy(now), d.awaitsExpiry)
		c.noteAdjustments(before, now)
		c.CheckedAt = now.UTC().Truncate(time.Second)
	}
	fills, shares, err := d.bookTrades(ctx, &c, rows)
	if err != nil {
		return nil, "", err
	}
	d.labelExits(ctx, fills)
	delivered, err := d.bookDeliveries(ctx, &c, found, shares, positions)
	if err != nil {
		return nil, "", err
	}
	posted, err := d.bookPostings(ctx, c.Lots, postings, positions)
	if err != nil {
		return nil, "", err
	}
	fills = slices.Concat(fills, delivered, posted)
	slices.SortStableFunc(fills, func(a, b broker.Fill) int { return a.Time.Compare(b.Time) })
	c.advance()
	encoded, err := json.Marshal(c)
	return fills, string(encoded), err
}

// bookTrades applies rows to the lots, and returns the fills that count, and apart from them the delivered shares.
func (d *Driver) bookTrades(ctx context.Context, c *cursor, rows []activity) (fills, shares []broker.Fill, err error) {
	for _, a := range rows {
		if a.delivered {
			shares = append(shares, c.Lots.deliver(a))
			continue
		}
		profit := c.Lots.apply(a)
		if !a.Time.After(c.After) {
			continue
		}
		units, err := d.unitsIn(ctx, a.Symbol)
		if err != nil {
			return nil, nil, err
		}
		c.Seen[a.ID] = a.Time.UTC()
		fills = append(fills, broker.Fill{
			ID: a.ID, OrderID: a.OrderID, Time: a.Time.UTC(), Symbol: a.Symbol, Side: parseSide(a.Side),
			Quantity: a.Quantity.Mul(units), Price: a.Price, RealizedPnl: profit.Mul(units).Round(2),
		})
	}
	return fills, shares, nil
}

// settledBy is the time before which a fill must show in the positions. A first read has nothing else to go by.
func (c *cursor) settledBy(now time.Time) time.Time {
	if c.CheckedAt.IsZero() {
		return now.Add(broker.FillHistory)
	}
	return now.Add(-time.Minute)
}

func (c *cursor) advance() {
	for _, at := range c.Seen {
		if after := at.Add(-overlap).Truncate(time.Second); after.After(c.After) {
			c.After = after
		}
	}
	for id, at := range c.Seen {
		if !at.After(c.After) {
			delete(c.Seen, id)
		}
	}
}

// readFills returns those after a time, oldest first; and for a first read, some pages from before it.
func (d *Driver) readFills(ctx context.Context, after time.Time, first bool) ([]activity, error) {
	older := 0
	query := url.Values{"after": {formatTime(after)}}
	if first {
		query = url.Values{}
	}
	rows, err := readActivities(ctx, d, &d.fillPages, "/v2/account/activities/FILL", query, first,
		func(last activity) string {
			if last.Time.Before(after) {
				older++
				if older > olderPages {
					return ""
				}
			}
			return last.ID
		})
	if slices.ContainsFunc(rows, func(a activity) bool {
		return a.ID == "" || a.Time.IsZero() || !a.Quantity.IsPositive()
	}) {
		return nil, malformedReply("a fill's id, time or quantity")
	}
	slices.SortStableFunc(rows, func(a, b activity) int { return a.Time.Compare(b.Time) })
	return rows, err
}

// readActivities pages back from the newest, and returns the rows oldest first. next gives the token that follows a
// full page, or "" to stop. A long read keeps its older pages, so that one too long for a call's rate limit is done
// over several.
func readActivities[Row any](
	ctx context.Context, d *Driver, kept *cache.Cache[string, []Row], path string, query url.Values, long bool,
	next func(last Row) string,
) ([]Row, error) {
	query.Set("direction", "desc")
	query.Set("page_size", strconv.Itoa(activitiesPerPage))
	rows, err := httpclient.Pages(ctx, maxActivityPages,
		func(ctx context.Context, token string) (page []Row, _ string, err error) {
			query := with(maps.Clone(query), "page_token", token)
			fetch := func(ctx context.Context) ([]Row, error) { return readList[Row](ctx, d, path, query) }
			if token == "" || !long {
				page, err = fetch(ctx)
			} else {
				page, err = kept.Get(ctx, query.Encode(), fetch)
			}
			if err != nil || len(page) < activitiesPerPage {
				return page, "", err
			}
			return page, next(page[len(page)-1]), nil
		})
	slices.Reverse(rows)
	return rows, err
}

// labelExits labels the newest fills. A label is not worth failing for.
func (d *Driver) labelExits(ctx context.Context, fills []broker.Fill) {
	reasons := map[string]string{}
	for i, fill := range slices.Backward(fills) {
		if _, asked := reasons[fill.OrderID]; !asked && len(reasons) < mostReasons && !fill.RealizedPnl.IsZero() &&
			classOf(fill.Symbol) == api.Stock {
			o, err := d.orderByID(ctx, fill.OrderID)
			if err != nil {
				return
			}
			reasons[fill.OrderID] = o.exitReason()
		}
		fills[i].Reason = reasons[fill.OrderID]
	}
}
