package alpaca

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

const (
	ordersPerPage = 500
	maxOrderPages = 40
	// searchPages bounds the search for a bracket's stop. One that is not found is reported missing, and so placed
	// anew.
	searchPages = 4
)

// accountState is the account's positions and live orders, in Alpaca's quantities.
type accountState struct {
	positions []position
	// exits are positions' stops and targets; working is every other order.
	working, exits []order
}

// readState reads orders before positions.
func (d *Driver) readState(ctx context.Context) (b accountState, err error) {
	open, err := d.listOrders(ctx, url.Values{"status": {"open"}}, func([]order) bool { return false })
	if err != nil {
		return b, err
	}
	b.add(open)
	b.positions, err = d.readPositions(ctx)
	if err != nil {
		return b, err
	}
	// The stop of a filled bracket is "held", and is listed only under its closed parent. So may a pair's be,
	// once its target has been replaced.
	if symbols := b.mayHideStops(); len(symbols) > 0 {
		pages := 0
		_, err = d.listOrders(ctx, url.Values{"status": {"all"}, "symbols": {strings.Join(symbols, ",")}},
			func(page []order) bool {
				b.add(slices.DeleteFunc(page, func(o order) bool { return o.live() && !o.isExit() }))
				pages++
				return pages == searchPages || len(b.mayHideStops()) == 0
			})
	}
	d.markSplits(ctx, &b)
	return b, err
}

// listOrders goes from the newest back, until the end or until enough says so.
func (d *Driver) listOrders(ctx context.Context, query url.Values, enough func(page []order) bool) ([]order, error) {
	query.Set("nested", "true")
	query.Set("limit", strconv.Itoa(ordersPerPage))
	return httpclient.Pages(ctx, maxOrderPages, func(ctx context.Context, before string) ([]order, string, error) {
		page, err := readList[order](ctx, d, "/v2/orders", with(query, "before_order_id", before))
		rows := len(page)
		for _, o := range page {
			rows += len(o.Legs) // they may count towards the limit
		}
		if err != nil || enough(slices.Clone(page)) || rows < ordersPerPage {
			return page, "", err
		}
		return page, page[len(page)-1].ID, nil
	})
}

// readList does not take null for an empty list.
func readList[Row any](ctx context.Context, d *Driver, path string, query url.Values) ([]Row, error) {
	rows, err := httpclient.Get[[]Row](ctx, d.trading, path, query)
	if err == nil && rows == nil {
		err = malformedReply("a list")
	}
	return rows, err
}

func (d *Driver) readPositions(ctx context.Context) ([]position, error) {
	positions, err := readList[position](ctx, d, "/v2/positions", nil)
	for i, p := range positions {
		if p.Symbol == "" || p.direction() != api.Long && p.direction() != api.Short {
			return nil, malformedReply("a position's symbol or side")
		}
		positions[i].Symbol, positions[i].Quantity, positions[i].Available =
			pairOf(p.Symbol, p.AssetClass), p.Quantity.Abs(), p.Available.Abs()
	}
	return slices.DeleteFunc(positions, func(p position) bool { return p.Quantity.IsZero() }), err
}

// add sorts orders by symbol and role. A bracket's legs become exits only once it has filled.
func (b *accountState) add(orders []order) {
	for _, o := range orders {
		o.Symbol = pairOf(o.Symbol, o.AssetClass)
		list := &b.working
		if o.isExit() {
			list = &b.exits
		}
		// While a change is pending, the old order and the new are both listed.
		twin := func(other order) bool { return other.ID == o.ID || other.ID == o.Replaces || other.Replaces == o.ID }
		if o.live() && !slices.ContainsFunc(*list, twin) {
			*list = append(*list, o)
		}
		if o.Class == ocoClass || o.bracketed() && o.Status == "filled" {
			b.add(o.Legs)
		}
	}
}

// mayHideStops names the stocks in which some reserved shares are not accounted for by the listed orders.
func (b *accountState) mayHideStops() (symbols []string) {
	for _, p := range b.positions {
		s := b.symbolState(p.Symbol)
		explained := s.reserved(nil)
		for _, exit := range s.exits {
			if exit.isStop() || exit.Class != bracketClass && exit.Class != ocoClass {
				explained = explained.Add(exit.remaining())
			}
		}
		if classOf(p.Symbol) == api.Stock && p.Quantity.Sub(p.Available).GreaterThan(explained) {
			symbols = append(symbols, p.Symbol)
		}
	}
	return symbols
}

// symbolState is the position and orders of one symbol. Its position is the zero one if there is none.
type symbolState struct {
	position
	working, exits []order
}

func (b *accountState) symbolState(symbol string) symbolState {
	s := symbolState{position: position{Symbol: symbol}}
	if i := slices.IndexFunc(b.positions, func(p position) bool { return p.Symbol == symbol }); i >= 0 {
		s.position = b.positions[i]
	}
	s.working = slices.DeleteFunc(slices.Clone(b.working), func(o order) bool { return o.Symbol != symbol })
	s.exits = slices.DeleteFunc(slices.Clone(b.exits), func(o order) bool {
		return o.Symbol != symbol || !s.reducedBy(o.direction())
	})
	return s
}

func (d *Driver) readSymbolState(ctx context.Context, symbol string) (symbolState, error) {
	b, err := d.readState(ctx)
	return b.symbolState(symbol), err
}

// awaitSymbolState reads a symbol's state until done returns true, or the wait times out.
func (d *Driver) awaitSymbolState(
	ctx context.Context, symbol string, done func(symbolState) bool,
) (s symbolState, ok bool, err error) {
	longestPause := 8 * d.pacing.pause
	for pause, waited := d.pacing.pause, time.Duration(0); ; pause, waited = min(2*pause, longestPause), waited+pause {
		s, err = d.readSymbolState(ctx, symbol)
		if err != nil {
			return s, false, err
		}
		patience := d.pacing.patience
		if s.filling() {
			patience = d.pacing.fillPatience
		}
		ok = done(s)
		if ok || waited+pause > patience {
			return s, ok, nil
		}
		time.Sleep(pause)
	}
}

// filling reports whether an order has begun to fill at market. On paper the rest can take seconds.
func (s symbolState) filling() bool {
	return slices.ContainsFunc(s.working, func(o order) bool { return o.LimitPrice == nil && o.Filled.IsPositive() })
}

func (p position) held() bool { return p.Quantity.IsPositive() }

func (p position) reducedBy(direction api.Direction) bool {
	return p.held() && p.direction() != direction
}

// reserved is how much of the position is taken by working orders: those that count says, or all.
func (s symbolState) reserved(counts func(order) bool) (total api.Decimal) {
	for _, o := range s.working {
		if s.reducedBy(o.direction()) && (counts == nil || counts(o)) {
			total = total.Add(o.remaining())
		}
	}
	return total
}

// sharesOf is how many shares the stops, or the targets, among exits are for.
func sharesOf(exits []order, stops bool) (total api.Decimal) {
	for _, exit := range exits {
		if exit.isStop() == stops {
			total = total.Add(exit.remaining())
		}
	}
	return total
}

// sharesCovered counts a stop and a target as being for the same shares.
func sharesCovered(exits []order) api.Decimal {
	return decimal.Max(sharesOf(exits, true), sharesOf(exits, false))
}

// uncovered is the whole shares that no exit or working order takes, less some to keep free. It may be negative.
func (s symbolState) uncovered(keepFree api.Decimal) api.Decimal {
	return s.Quantity.Sub(s.reserved(nil)).Sub(keepFree).Floor().Sub(sharesCovered(s.exits))
}

// levels are a position's stop and target. Either may be nil.
type levels struct{ stop, target *api.Decimal }

// furthest gives the level by which all the stops, or all the targets, would have acted, and how much they cover beyond
// today.
func (s symbolState) furthest(stops bool) (level *api.Decimal, lasting api.Decimal) {
	for _, exit := range s.exits {
		// Like a split that Alpaca has announced, an exit for more shares than are held shows that its price is old.
		outdated := exit.beforeSplit || exit.advanced() && exit.Filled.IsZero() && exit.Quantity.GreaterThan(s.Quantity)
		if exit.isStop() != stops || exit.level() == nil || outdated {
			continue
		}
		if level == nil || s.isBeyond(exit.level(), level, stops) {
			level = exit.level()
		}
		if exit.TIF == "gtc" && exit.Status != "pending_cancel" {
			lasting = lasting.Add(exit.remaining())
		}
	}
	return level, lasting
}

// isBeyond reports whether a stop, or a target, would act later at one level than at another.
func (s symbolState) isBeyond(level, other *api.Decimal, stop bool) bool {
	if level == nil || other == nil || level.Equal(*other) {
		return false
	}
	return s.direction().Gain(*other, *level).IsNegative() == stop
}

// resting are the levels of the exits, whatever their size and life.
func (s symbolState) resting() (l levels) {
	l.stop, _ = s.furthest(true)
	l.target, _ = s.furthest(false)
	return l
}

// inForce are the levels that outlast the day and cover all that is not already being sold at market.
func (s symbolState) inForce() levels {
	whole := func(level *api.Decimal, lasting api.Decimal) *api.Decimal {
		if lasting.IsZero() || lasting.Add(s.reserved(order.immediate)).LessThan(s.Quantity) {
			return nil
		}
		return level
	}
	return levels{whole(s.furthest(true)), whole(s.furthest(false))}
}
