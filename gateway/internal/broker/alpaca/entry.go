package alpaca

import (
	"context"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const whyPartsAreCancelled = "Alpaca activates an entry's stop and target only once it has filled in full"

// placeEntry sends an order that opens a position or adds to one. A stock's carries its own exits, so that they
// act even if nothing watches the fill, and those of the shares already held can stay.
func (d *Driver) placeEntry(ctx context.Context, s symbolState, body orderRequest, given levels) (order, error) {
	exits := given.or(s.resting())
	tooMany := len(s.exits) >= mostExits && body.immediate()
	if classOf(s.Symbol) == api.Stock && exits != (levels{}) && body.TIF != string(api.IOC) && !tooMany {
		o, err := d.post(ctx, body.asBracket(exits))
		if err == nil && o.Status != "rejected" {
			d.afterBracket(ctx, s, o, exits)
		}
		// Some users report that Alpaca takes a bracket only when nothing is held. A refused order does not exist.
		if !refusedFor(err, "must be entry orders", washTrade) {
			return o, err
		}
	}
	if !body.immediate() || len(s.exits) == 0 {
		return d.post(ctx, body)
	}
	if err := d.checkOpen(ctx, "this entry cannot wait for the open beside its position's stop"); err != nil {
		return order{}, err
	}
	return d.withExitsCancelled(ctx, s, body, given)
}

// asBracket attaches exits. They take the entry's tif and must outlast the day, so a day
// order goes as gtc, with a mark in its client id by which it is cancelled at the close.
func (t orderRequest) asBracket(exits levels) orderRequest {
	t.setExits(exits, bracketClass)
	if exits.stop == nil || exits.target == nil {
		t.Class = otoClass
	}
	if t.TIF == string(api.ForDay) && t.Type != "market" {
		t.ClientID += dayMark
	}
	t.TIF = string(api.GTC)
	return t
}

// afterBracket sees to the shares that were held before. The desk moves their exits if the entry's
// are nearer. It cannot tell that further ones differ, as a position shows its furthest.
func (d *Driver) afterBracket(ctx context.Context, before symbolState, entry order, exits levels) {
	if entry.endsAtClose() {
		broker.Warn(ctx, "Alpaca holds this day order as gtc, so that its stop and target outlast the day. The "+
			"gateway cancels it at the close; if none is running, it can fill on a later day.")
	}
	further := slices.ContainsFunc(before.exits, func(o order) bool {
		return before.isBeyond(exits.of(o), o.level(), o.isStop())
	})
	if !further || entry.immediate() && d.moveEarlierExits(ctx, before, exits) {
		return
	}
	broker.Warn(ctx, "At Alpaca, the shares of %s that are already held keep their own stop and target even after "+
		"this order fills. To give them this order's, call modify_position then.", before.Symbol)
}

// moveEarlierExits waits for an entry to fill, and reports whether the position's other exits then have its levels.
func (d *Driver) moveEarlierExits(ctx context.Context, before symbolState, exits levels) bool {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	s, grown, err := d.awaitSymbolState(ctx, before.Symbol, func(s symbolState) bool {
		return s.Quantity.GreaterThan(before.Quantity)
	})
	if grown {
		_, err = d.moveExits(ctx, s.exits, exits)
	}
	return grown && err == nil
}

// dayEnd is the close of the session that an order was placed in, or that it waited for.
func (o order) dayEnd() time.Time { return time.Unix(calendar.XNYS.NextClose(o.CreatedAt.Unix()), 0) }

// whyCancel says why a working order that Alpaca would keep must go, or is "".
func (d *Driver) whyCancel(o order) string {
	switch {
	case !o.live() || o.Status == "pending_cancel" || o.deskID() == "":
		return ""
	case o.beforeSplit:
		return "a split has changed the price, and Alpaca does not adjust an order that carries a stop or target"
	case o.endsAtClose() && !d.now().Before(o.dayEnd()):
		return "its day has ended"
	}
	return ""
}

// checkOpen refuses what cannot be done while the stock market is closed, for that reason.
// If Alpaca's clock cannot be read, the calendar serves.
func (d *Driver) checkOpen(ctx context.Context, reason string) error {
	clock, err := httpclient.Get[struct {
		Open     bool      `json:"is_open"`
		NextOpen time.Time `json:"next_open"`
	}](ctx, d.trading, "/v2/clock", nil)
	if err != nil {
		clock.Open = calendar.XNYS.IsOpen(d.now().Unix())
	}
	if clock.Open {
		return nil
	}
	opens := calendar.XNYS.NextOpen(max(d.now().Unix(), clock.NextOpen.Unix()))
	return broker.Rejected("the market is closed, and at Alpaca %s; place the order once the market opens, at %s",
		reason, formatTime(time.Unix(opens, 0)))
}

// KeepsStopsPerEntry implements broker.EntryStopKeeper.
func (*Driver) KeepsStopsPerEntry() bool { return true }
