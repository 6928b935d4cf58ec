package paper

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/lease"
	"github.com/tickside/tickside/gateway/internal/managed"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/risk"
)

// saveMarksEvery bounds how far back a poll of a live feed has to read.
const saveMarksEvery = time.Minute

// accountState is the account as it is stored: its cash and all that is open.
type accountState struct {
	Currency  string
	Cash      api.Decimal
	Positions []*position
	Working   []*order
	// Marks has an entry, by key, for each symbol with a position or an order.
	Marks map[string]*mark
	// Holdings has an entry, by key, for each symbol that is held, or was and may yet report a dividend.
	Holdings map[string]*holdings `json:",omitempty"`
	// Histories has an entry, by key, for each bar file that has been traded or has given a currency's rate.
	Histories                         map[string]*history `json:",omitempty"`
	LastOrder, LastPosition, LastFill int64
	Clock                             clock
	Losses                            risk.LossPeriods
	SavedAt                           time.Time

	revision int64 // 0 until first saved
}

// mark is how far a symbol's prices have been matched, and what they then were.
type mark struct {
	history
	// Resume is the start of the next bar, if a catch-up was stopped before it.
	Resume         int64 `json:",omitempty"`
	OnFile         bool  `json:",omitempty"`
	Bid, Ask, Rate api.Decimal
	// RateFile is the bar file that gave Rate, if one did.
	RateFile string `json:",omitempty"`
}

// watch says which prices an order or a position's exits may be matched against.
type watch struct {
	// Since is the start of the bar in which it began. Of that bar, only what is added later counts.
	Since int64
	// rest is what is left for it of the bar being matched, if it began in that bar.
	rest *indicators.Bar
}

type order struct {
	broker.Order
	Watch watch
	// Closes is the position that it may only reduce.
	Closes string `json:",omitempty"`
	// GTT marks a trigger, as opposed to an order that rests in the market.
	GTT bool `json:",omitempty"`
	// Triggered is set once a stop-limit has become a limit.
	Triggered bool `json:",omitempty"`
	// A day order ends at the market's time Expires, or if that is 0, with the first bar after Placed.
	Placed, Expires int64 `json:",omitempty"`
	// Leverage lets it reserve margin while its symbol cannot be priced.
	Leverage api.Decimal
	// An order in options reserves what it would have tied up when it was placed.
	Option   *api.OptionTerms `json:",omitempty"`
	Reserves api.Decimal      `json:",omitzero"`
	Legs     []api.Leg        `json:",omitempty"`
	// PriceCap is the limit that a stop order becomes if the price gaps past it.
	PriceCap *api.Decimal  `json:",omitempty"`
	Managed  *managed.Plan `json:",omitempty"`
}

// trades reports whether the order, or one of its legs, is in the symbol with that key.
func (o *order) trades(symbol string) bool {
	return key(o.Symbol) == symbol ||
		slices.ContainsFunc(o.Legs, func(leg api.Leg) bool { return key(leg.Symbol) == symbol })
}

type position struct {
	Option     *api.OptionTerms `json:",omitempty"`
	ID, Symbol string
	Class      api.AssetClass
	Side       api.Direction
	Leverage   api.Decimal
	Quantity   api.Decimal
	// Cost is what Quantity was opened for, in the instrument's currency, and
	// Booked the same in the account's. Profit comes from these, never from Average.
	Cost, Booked, Average api.Decimal
	Stop, Target          *api.Decimal
	Watch                 watch
	// The market's times, in Unix seconds, at which it was opened and its exits were last moved by hand.
	OpenedAt, StopMovedAt, TargetMovedAt int64 `json:",omitempty"`
	// SplitProblem says why a split could not be applied to it.
	SplitProblem string `json:",omitempty"`

	Managed *managed.Exits `json:",omitempty"`
	// Best is the best price at which it could have been closed since its managed exits were set, or 0.
	Best float64 `json:",omitempty"`
	// ClosedBar is the last bar of a file at whose close the stop was trailed.
	ClosedBar indicators.Bar `json:",omitzero"`
	// MovedAtClose is set while a stop that moved at a bar's close waits for the next bar.
	MovedAtClose bool `json:",omitempty"`
}

func key(symbol string) string { return strings.ToUpper(symbol) }

// names prefers the client ID, by which an order can be proved absent.
func names(ref broker.Ref, o *broker.Order) bool {
	return ref.ClientID == o.ClientID || ref.ClientID == "" && ref.ID == o.ID
}

func (b *accountState) working(ref broker.Ref) *order {
	return find(b.Working, func(o *order) bool { return names(ref, &o.Order) })
}

func (b *accountState) position(symbol string) *position {
	return find(b.Positions, func(p *position) bool { return strings.EqualFold(p.Symbol, symbol) })
}

// isOpen reports whether there is a position or an order in the symbol with that key.
func (b *accountState) isOpen(symbol string) bool {
	return b.position(symbol) != nil || find(b.Working, func(o *order) bool { return o.trades(symbol) }) != nil
}

func (b *accountState) removeOrder(o *order) {
	b.Working = slices.DeleteFunc(b.Working, func(other *order) bool { return other == o })
}

func find[Item any](items []*Item, match func(*Item) bool) *Item {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}

// query puts the account's key before the other arguments.
func query[Body any](b *Broker, text string, args ...any) ([]store.Row[Body], error) {
	return store.Query[Body](b.options.Store, text, append([]any{b.options.Key}, args...)...)
}

func (b *Broker) load() (*accountState, error) {
	rows, err := query[accountState](b, `SELECT revision, body FROM paper_accounts WHERE account = ?`)
	loaded := &accountState{Currency: b.options.Currency, Cash: b.options.Cash, Marks: map[string]*mark{}}
	if len(rows) > 0 {
		loaded = &rows[0].Body
		loaded.revision = rows[0].Seq
	}
	if loaded.Histories == nil {
		loaded.Histories = map[string]*history{}
	}
	if loaded.Holdings == nil {
		loaded.Holdings = map[string]*holdings{}
	}
	return loaded, err
}

// loadToRead is load for a caller that changes nothing. It decodes each revision once, so that quoting many symbols
// does not cost the size of the account for each.
func (b *Broker) loadToRead() (*accountState, error) {
	rows, err := query[int](b, `SELECT revision, '0' FROM paper_accounts WHERE account = ?`)
	if err != nil {
		return nil, err
	}
	if last := b.lastRead.Load(); last != nil && len(rows) > 0 && rows[0].Seq == last.revision {
		return last, nil
	}
	loaded, err := b.load()
	if err == nil {
		b.lastRead.Store(loaded)
	}
	return loaded, err
}

func (b *Broker) endedOrder(ref broker.Ref) (*broker.Order, error) {
	text, name := `SELECT id, body FROM paper_orders WHERE account = ? AND client_id = ?`, ref.ClientID
	if name == "" {
		text, name = `SELECT id, body FROM paper_orders WHERE account = ? AND id = ?`, ref.ID
	}
	rows, err := query[broker.Order](b, text, name)
	if len(rows) == 0 {
		return nil, err
	}
	return &rows[0].Body, nil
}

func (b *Broker) fillsAfter(id int64) ([]broker.Fill, error) {
	rows, err := query[broker.Fill](b, `SELECT id, body FROM paper_fills WHERE account = ? AND id > ? ORDER BY id`, id)
	return store.Bodies(rows), err
}

func nextID(last *int64) string {
	*last++
	return strconv.FormatInt(*last, 10)
}

// save writes nothing if another catch-up would give the same state.
func (s *accountTx) save(ctx context.Context) error {
	s.rememberFiles()
	marksDue := s.moved && s.now.Sub(s.SavedAt).Abs() >= saveMarksEvery
	if s.revision > 0 && s.changes == 0 && !s.mustSave && !marksDue {
		return nil
	}
	s.markToMarket()
	maps.DeleteFunc(s.Marks, func(symbol string, _ *mark) bool { return !s.isOpen(symbol) })
	s.pruneHoldings()
	s.SavedAt = s.now
	account := s.options.Key
	return s.options.Store.At(priority.Of(ctx)).Write(func(tx *store.Tx) error {
		if lease.Lost(ctx) {
			return broker.Unavailable("%s", lease.LostReason)
		}
		saved, err := tx.Changes(`INSERT INTO paper_accounts VALUES (?, ?, ?, ?) ON CONFLICT (account)
			DO UPDATE SET revision = excluded.revision, body = excluded.body WHERE revision = excluded.revision - 1`,
			account, s.Currency, s.revision+1, store.Document(s.accountState))
		if err != nil {
			return err
		}
		if saved == 0 {
			return broker.Unavailable("the paper account was changed by another caller meanwhile; try again")
		}
		for _, o := range s.ended {
			if err := tx.Exec(`INSERT INTO paper_orders VALUES (?, ?, ?, ?)`, account, o.ID, o.ClientID,
				store.Document(o)); err != nil {
				return err
			}
		}
		for _, f := range s.fills {
			if err := tx.Exec(`INSERT INTO paper_fills VALUES (?, ?, ?)`, account, f.ID,
				store.Document(f)); err != nil {
				return err
			}
		}
		return nil
	})
}
