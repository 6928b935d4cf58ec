package ledger

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/risk"
)

// The reasons that a fill has when a position's own level caused it.
const (
	StopLoss   = "stopLoss"
	TakeProfit = "takeProfit"
)

// pendingTransaction awaits Commit. fillID is the broker's, and is empty for a change of status.
type pendingTransaction struct {
	fillID string
	Record
}

// NewFills leaves out the fills that the ledger already has, and any repeats.
func (l *Ledger) NewFills(fills []broker.Fill) (fresh []broker.Fill, err error) {
	const selectFill = `SELECT seq, 'true' FROM transactions WHERE account = ? AND fill_id = ?`
	pending := map[string]bool{}
	for _, t := range l.transactions {
		pending[t.fillID] = true
	}
	for _, fill := range fills {
		stored, err := store.Query[bool](l.Store, selectFill, l.Key, fill.ID)
		if err != nil {
			return nil, err
		}
		if len(stored) == 0 && !pending[fill.ID] {
			fresh = append(fresh, fill)
		}
		pending[fill.ID] = true
	}
	return fresh, nil
}

// AddCharge records money that the broker took or paid apart from a trade.
func (l *Ledger) AddCharge(charge broker.Fill) {
	l.transactions = append(l.transactions, pendingTransaction{charge.ID, Record{Transaction: Transaction{
		Type: api.ChargeTransaction, Time: charge.Time.Truncate(time.Second),
		Symbol: charge.Symbol, Commission: &charge.Commission, Reason: charge.Reason,
	}}})
	l.State.NetRealised = l.State.NetRealised.Sub(charge.Commission)
}

// AddFill records a fill. o is its order, or nil if the broker acted alone.
func (l *Ledger) AddFill(fill broker.Fill, o *Order) {
	t := Transaction{
		Type: api.FillTransaction, Time: fill.Time.UTC().Truncate(time.Second), PositionID: fill.PositionID,
		Symbol: fill.Symbol, Side: fill.Side, Quantity: &fill.Quantity, Price: &fill.Price,
		Commission: &fill.Commission, RealizedPnl: &fill.RealizedPnl, Reason: fill.Reason,
	}
	var origin *Origin
	if o != nil {
		origin = o.origin()
		t.OrderID, t.ClientOrderID = o.Name().OrderID, o.Name().ClientOrderID
		t.Reason = cmp.Or(t.Reason, o.exitReason(fill.Price))
		t.PositionID = cmp.Or(t.PositionID, o.Closes, o.PositionID)
	}
	l.transactions = append(l.transactions, pendingTransaction{fill.ID, Record{Transaction: t, Origin: origin}})
	l.State.NetRealised = l.State.NetRealised.Add(fill.RealizedPnl).Sub(fill.Commission)
	trade := fmt.Sprintf("%s %s %s at %s", t.Side, t.Quantity, t.Symbol, t.Price)
	l.Emit(api.Event{
		Type: api.FillEvent, Time: t.Time, Message: "Filled: " + trade + ".", OrderID: t.OrderID,
		ClientOrderID: t.ClientOrderID, PositionID: t.PositionID, Symbol: t.Symbol, Side: t.Side, Reason: t.Reason,
		Quantity: t.Quantity, Price: t.Price, Commission: t.Commission, RealizedPnl: t.RealizedPnl,
	})
	if t.Reason == StopLoss {
		l.Emit(api.Event{
			Type: api.ProtectionEvent, Time: t.Time, Message: "Stopped out: " + trade + ".",
			PositionID: t.PositionID, Symbol: t.Symbol, Reason: StopLoss,
		})
	}
}

// exitReason names the level at which an exit filled, or is "" for any other order.
func (o *Order) exitReason(price api.Decimal) string {
	switch {
	case o.Closes == "" || risk.ProtectiveStop(o.OrderParams()) == nil:
		return o.ExitReason
	case o.Type == api.OCO && price.Sub(*o.TakeProfit).Abs().LessThan(price.Sub(*o.StopLoss).Abs()):
		return TakeProfit
	}
	return StopLoss
}

// FillsSince returns the fills from a UTC midnight on. It reads them all, so it is not for every order.
func (l *Ledger) FillsSince(midnight time.Time) (fills []Transaction, err error) {
	rows, err := store.Query[Transaction](l.Store, `SELECT seq, body FROM transactions
		WHERE account = ? AND fill_id IS NOT NULL AND body ->> 'time' >= ?`, l.Key, midnight.Format(time.DateOnly))
	all := store.Bodies(rows)
	for _, t := range l.transactions {
		all = append(all, t.Transaction)
	}
	for _, t := range all {
		if t.Type == api.FillTransaction && !t.Time.Before(midnight) {
			fills = append(fills, t)
		}
	}
	return fills, err
}
