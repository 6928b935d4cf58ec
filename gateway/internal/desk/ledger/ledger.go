// Package ledger is the desk's stored record of one account: its orders, fills, audit log and state.
// It knows nothing of brokers' behaviour or of limits.
package ledger

import (
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/events"
	"github.com/tickside/tickside/gateway/internal/store"
)

// Ledger is one account's ledger in memory. Changes gather in it until Commit.
type Ledger struct {
	Store *store.Store
	Key   string
	Now   func() time.Time
	// Mode is the account's mode as it is now known.
	Mode func() api.Mode
	// Request is what the audit log's next entries are about.
	Request Request

	State State
	// Orders holds every open order, and any other that has been looked up.
	Orders []*Order

	savedState   string
	savedOrders  map[*Order]string
	transactions []pendingTransaction
	equity       []EquityDay
	audit        []AuditEntry
	events       []api.Event
}

// Header opens a reply about the account.
func (l *Ledger) Header() api.AccountHeader {
	return api.AccountHeader{AccountKey: l.Key, Mode: l.Mode()}
}

// Load reads the state and the open orders.
func (l *Ledger) Load() error {
	l.savedOrders = map[*Order]string{}
	return l.Store.Read(func(tx *store.Tx) error {
		states, err := store.Select[State](tx, selectState, l.Key)
		if err != nil {
			return err
		}
		if len(states) > 0 {
			l.State = states[0].Body
		}
		l.savedState = store.Document(l.State)
		orders, err := store.Select[*Order](tx, selectOpen, l.Key)
		for _, row := range orders {
			l.add(row.Body)
		}
		return err
	})
}

func (l *Ledger) add(stored *Order) {
	l.Orders = append(l.Orders, stored)
	l.savedOrders[stored] = store.Document(stored)
}

func (l *Ledger) loaded(orderID string) *Order {
	if i := slices.IndexFunc(l.Orders, func(o *Order) bool { return o.OrderID == orderID }); i >= 0 {
		return l.Orders[i]
	}
	return nil
}

// Find adds the orders that a query picks to Orders, and returns the first of them, or nil.
func (l *Ledger) Find(query Query, args ...any) (*Order, error) {
	rows, err := store.Query[*Order](l.Store, string(query), append([]any{l.Key}, args...)...)
	for _, row := range rows {
		if l.loaded(row.Body.OrderID) == nil {
			l.add(row.Body)
		}
	}
	if len(rows) == 0 {
		return nil, err
	}
	return l.loaded(rows[0].Body.OrderID), nil
}

// Order finds an order by our id, or failing that by the caller's.
func (l *Ledger) Order(id string) (*Order, error) {
	if o := l.loaded(id); o != nil {
		return o, nil
	}
	o, err := l.Find(ByEitherID, id)
	if o == nil && err == nil {
		err = api.Errorf(api.NotFound, "account %s has no order %q; get_orders and list_gtt_orders give the ids",
			l.Key, id).At("orderID")
	}
	return o, err
}

// NewOrder adds an order, with no status yet.
func (l *Ledger) NewOrder(terms api.OrderParams, clientOrderID string) *Order {
	o := &Order{
		OrderID:       "T" + rand.Text()[:12], // also the broker's client id, so it is short and plain: 60 random bits
		ClientOrderID: clientOrderID, AccountKey: l.Key, Mode: l.Mode(),
		Params: Params(terms), CreatedAt: l.Now().Truncate(time.Second),
	}
	if o.ClientOrderID == "" {
		o.ClientOrderID = "desk-" + o.OrderID
	}
	l.Orders = append(l.Orders, o)
	return o
}

// Emit adds an event about the account, which is logged with the change that it describes.
func (l *Ledger) Emit(event api.Event) {
	event.AccountKey, event.Mode = l.Key, l.Mode()
	l.events = append(l.events, event)
}

// Commit puts all that has changed on disk, in one transaction. If nothing has, it writes nothing.
// precondition runs inside the transaction, and can refuse it.
func (l *Ledger) Commit(precondition func() error) error {
	var changed []*Order
	bodies := map[*Order]string{}
	for _, o := range l.Orders {
		if body := store.Document(o); body != l.savedOrders[o] {
			changed = append(changed, o)
			bodies[o] = body
		}
	}
	state := store.Document(l.State)
	if len(changed)+len(l.transactions)+len(l.audit)+len(l.events) == 0 && state == l.savedState {
		return nil
	}
	err := l.Store.Write(func(tx *store.Tx) error {
		if err := precondition(); err != nil {
			return err
		}
		for _, o := range changed {
			if err := saveOrder(tx, o, bodies[o]); err != nil {
				return err
			}
		}
		if state != l.savedState {
			if err := tx.Exec(upsertState, l.Key, state); err != nil {
				return err
			}
		}
		return l.saveLogs(tx)
	})
	if err != nil {
		return err
	}
	maps.Copy(l.savedOrders, bodies)
	l.savedState = state
	l.transactions, l.equity, l.audit, l.events = nil, nil, nil, nil
	return nil
}

func (l *Ledger) saveLogs(tx *store.Tx) error {
	for _, t := range l.transactions {
		if err := tx.Exec(insertTransaction, l.Key, orNull(t.fillID), store.Document(t.Record)); err != nil {
			return err
		}
	}
	for _, entry := range l.audit {
		if err := entry.Save(tx); err != nil {
			return err
		}
	}
	if err := l.saveEquity(tx); err != nil {
		return err
	}
	return events.Append(tx, l.events...)
}
