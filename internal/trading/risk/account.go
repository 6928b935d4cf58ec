package risk

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// Account is everything that the checks know of an account at one moment. They never change it.
type Account struct {
	Now      time.Time
	Balances api.Balances
	// Live is set for real money, which by default needs stops and approval.
	Live bool
	// Hedging is set if each entry opens a position of its own. Otherwise a symbol has one net position.
	Hedging bool
	// StopsPerEntry is set if a waiting entry in a stock leaves the stop of what is already held as it is.
	StopsPerEntry bool
	Limits        Limits
	// Approval, if nil, is always for a live account and never for any other.
	Approval  *Approval
	Positions []Position
	Orders    []WorkingOrder
	// OrderBlocks refuse every order. EntryBlocks, such as a halt, refuse whatever adds risk.
	OrderBlocks, EntryBlocks Violations
	// Unlisted names the underlyings in which a position may be open that Positions lacks.
	Unlisted []string
	// MarketOf prices the symbol of a working entry. It is called only while cash secures a put.
	MarketOf func(symbol string) (Market, error)
}

// Position is an open position. Its StopLoss is the stop that would act now.
type Position struct {
	api.Position
	Class  api.AssetClass
	Option *api.OptionTerms
	// Margin is what it ties up, in the account's currency.
	Margin api.Decimal
	// Holding is set if it is owned outright.
	Holding bool
	// Rate is the account's currency per unit of the instrument's, or 0 if the broker does not say.
	Rate api.Decimal
	// RequestedStop is the stop that was last asked for, which the broker may not have yet.
	RequestedStop *api.Decimal
	// RemovedStop is the stop that was taken off, until there is another.
	RemovedStop *api.Decimal
	// HasTargets is set if it has managed targets.
	HasTargets bool
}

// WorkingOrder is an order that may yet fill, or whose fill the positions do not show yet.
type WorkingOrder struct {
	api.OrderParams
	ID string
	// PositionID is the position that it has filled into. Closes is the one that it only reduces.
	PositionID, Closes string
	// Outstanding is by how much it may yet change the positions. Filled is how much has traded.
	Outstanding, Filled api.Decimal
	// InPosition is set once a position shows some of its fill.
	InPosition bool
	// Trades is what the whole order does to options, and has one for each of any Legs.
	Trades []Trade
	Legs   []api.FilledLeg
	// Unsent is set while the gateway holds it. Fired is set while it has sent another order in its place.
	Unsent, Fired bool
	// Unconfirmed is set if the broker may not have it. Unidentified is set if it may be in an unknown option.
	Unconfirmed, Unidentified bool
	// InFlight is set if it may fill at any moment, whatever the price, or has filled already.
	InFlight bool
	// HasTargets is set if it gives its position managed targets.
	HasTargets bool
	// PriceCap, if set, is the worst price at which a stop order enters.
	PriceCap *api.Decimal
}

func (w *WorkingOrder) hasBracket() bool { return HasBracket(w.OrderParams) || w.HasTargets }

// Trade is what an order does to one option, or with no terms to anything else. Its JSON is a stored format.
type Trade struct {
	Symbol   string           `json:"symbol"`
	Terms    *api.OptionTerms `json:"terms"`
	Quantity api.Decimal      `json:"quantity"` // below 0 for a sale
	Price    api.Decimal      `json:"price"`
	// Closes is the position that it only reduces.
	Closes string `json:"closes,omitempty"`
	// Held is a leg's position before the fill that has yet to show in it.
	Held api.Decimal `json:"held,omitzero"`
}

func sameSymbol(a, b string) bool { return strings.EqualFold(a, b) }

func underlyingOf(symbol string, option *api.OptionTerms) string {
	if option != nil {
		return option.Underlying
	}
	return symbol
}

func (t Trade) isOn(underlying string) bool {
	return sameSymbol(underlyingOf(t.Symbol, t.Terms), underlying)
}

func (t Trade) reduces(p *api.Position) bool {
	return t.Closes == p.PositionID && t.Quantity.IsNegative() == (p.Side == api.Long)
}

func (p *Position) underlying() string { return underlyingOf(p.Symbol, p.Option) }

func (p *Position) isOn(underlying string) bool { return sameSymbol(p.underlying(), underlying) }

func (p *Position) intendedStop() *api.Decimal { return cmp.Or(p.RequestedStop, p.StopLoss) }

func (p *Position) hasBracket() bool {
	return p.intendedStop() != nil || p.TakeProfit != nil || p.HasTargets
}

// isEntry is for orders in one symbol. Those of several legs have rules of their own.
func (w *WorkingOrder) isEntry() bool { return w.Closes == "" && w.Legs == nil }

func (w *WorkingOrder) is(other *WorkingOrder) bool { return other != nil && w.ID == other.ID }

// PendingTrades is what the order may yet do to the positions. A leg that was sent alone is an order of its own.
func (w *WorkingOrder) PendingTrades() (trades []Trade) {
	if w.Outstanding.IsZero() {
		return nil
	}
	if w.Legs == nil {
		t := Trade{Symbol: w.Symbol, Quantity: signed(w.Side, w.Outstanding), Closes: w.Closes}
		if w.Trades != nil {
			t.Terms, t.Price = w.Trades[0].Terms, w.Trades[0].Price
		}
		return []Trade{t}
	}
	for i, t := range w.Trades {
		if w.Legs[i].OrderID == "" {
			t.Quantity = t.Quantity.Mul(w.Outstanding).Div(w.Quantity)
			trades = append(trades, t)
		}
	}
	return trades
}

// Reduction is by how much the order may yet reduce a position.
func (w *WorkingOrder) Reduction(p *api.Position) api.Decimal {
	for _, t := range w.PendingTrades() {
		if t.reduces(p) {
			return t.Quantity.Abs()
		}
	}
	return decimal.Zero
}

func (a *Account) findPosition(matches func(*Position) bool) *Position {
	for i := range a.Positions {
		if matches(&a.Positions[i]) {
			return &a.Positions[i]
		}
	}
	return nil
}

// Position returns the open position with that id, or nil.
func (a *Account) Position(id string) *Position {
	return a.findPosition(func(p *Position) bool { return p.PositionID == id })
}

// netPosition returns the position that is held that way in a symbol, on an account that nets.
func (a *Account) netPosition(symbol string, held api.Direction) *Position {
	return a.findPosition(func(p *Position) bool {
		return !a.Hedging && p.Side == held && sameSymbol(p.Symbol, symbol)
	})
}

// opposite returns the position that an order would reduce, on an account that nets.
func (a *Account) opposite(symbol string, side api.Side) *Position {
	return a.netPosition(symbol, side.Direction().Closing().Direction())
}

// closedBy returns the position that an exit reduces, or nil. A broker may reuse an id for the opposite position.
func (a *Account) closedBy(exit *WorkingOrder) *Position {
	return a.findPosition(func(p *Position) bool {
		return p.PositionID == exit.Closes && p.Side != exit.Side.Direction()
	})
}

// ordersExcept lists the working orders, leaving out one that may be nil.
func (a *Account) ordersExcept(except *WorkingOrder) iter.Seq[*WorkingOrder] {
	return func(yield func(*WorkingOrder) bool) {
		for i := range a.Orders {
			if w := &a.Orders[i]; !w.is(except) && !yield(w) {
				return
			}
		}
	}
}

// entries lists the working entries that point one way in a symbol.
func (a *Account) entries(symbol string, direction api.Direction, except *WorkingOrder) (entries []*WorkingOrder) {
	for w := range a.ordersExcept(except) {
		if w.isEntry() && w.Side.Direction() == direction && sameSymbol(w.Symbol, symbol) {
			entries = append(entries, w)
		}
	}
	return entries
}

// uncommitted is how much of a position no other order is already closing.
func (a *Account) uncommitted(p *Position, except *WorkingOrder) api.Decimal {
	free := p.Quantity
	for w := range a.ordersExcept(except) {
		if w.Closes == p.PositionID && !w.Fired || w.Legs != nil && !w.Unsent {
			free = free.Sub(w.Reduction(&p.Position))
		}
	}
	return decimal.Max(free, decimal.Zero)
}

// WithoutRestingExits is the account as a market close sees it: exits that wait for a price make way for one.
func (a *Account) WithoutRestingExits() *Account {
	cleared := *a
	cleared.Orders = slices.DeleteFunc(slices.Clone(a.Orders), func(w WorkingOrder) bool {
		return !w.isEntry() && !w.InFlight
	})
	return &cleared
}

// EffectiveStop returns the level by which all of a position would be out: its own
// stop, or the furthest of the stop orders that between them cover it.
func (a *Account) EffectiveStop(p *Position, except *WorkingOrder) *api.Decimal {
	if p.StopLoss != nil {
		return p.StopLoss
	}
	var furthest *api.Decimal
	unprotected := p.Quantity
	for w := range a.ordersExcept(except) {
		if w.Closes != p.PositionID || w.Side.Direction() == p.Side || w.Fired || w.Unconfirmed {
			continue
		}
		if stop := ProtectiveStop(w.OrderParams); stop != nil {
			unprotected = unprotected.Sub(w.Quantity.Sub(w.Filled))
			furthest = wider(p.Side, furthest, stop)
		}
	}
	if unprotected.IsPositive() {
		return nil
	}
	return furthest
}

// positionKeys names each position that is open or has a working entry. Where an account nets, a symbol is one.
func (a *Account) positionKeys(except *WorkingOrder) map[string]bool {
	keys := make(map[string]bool, len(a.Positions)+len(a.Orders))
	add := func(symbol, id string) {
		if !a.Hedging {
			id = strings.ToUpper(symbol)
		}
		keys[id] = true
	}
	for _, p := range a.Positions {
		add(p.Symbol, p.PositionID)
	}
	for w := range a.ordersExcept(except) {
		if w.isEntry() {
			add(w.Symbol, cmp.Or(w.PositionID, w.ID))
		}
		for _, leg := range w.Legs {
			add(leg.Symbol, leg.Symbol)
		}
	}
	return keys
}

// OpenPositions is the count that maxOpenPositions limits.
func (a *Account) OpenPositions() int { return len(a.positionKeys(nil)) }

func (a *Account) percentOfEquity(pct api.Decimal) api.Decimal {
	return sizing.PercentOf(a.Balances.Equity, pct)
}

func (a *Account) money(amount api.Decimal) string {
	return amount.StringFixed(2) + " " + a.Balances.Currency
}
