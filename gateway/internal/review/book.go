package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
)

const (
	moneyPlaces = 8
	// sharePlaces is the precision of a quantity after a split.
	sharePlaces = 10
	// A charge belongs to a symbol's last trade for this long after it closed, in seconds. Dividends are paid late.
	feeLag, dividendLag = api.Week, 90 * api.Day
	// largestRemainder is the share of a trade that may go without a fill, as a fee that is taken in coins does.
	largestRemainder = 0.01
)

// book turns an account's ledger into trades. Its exported fields are the checkpoint from which it can go on.
type book struct {
	// LastSeq is the last record that it has read. OpeningSeq is that of the opening note, or 0.
	LastSeq, OpeningSeq int64
	// Open and LastClosed are by symbol, in capitals. A symbol's last trade may yet get a charge.
	Open       map[string][]*position
	LastClosed map[string]*trade

	// finished is what can no longer change, and is not yet in the cache.
	finished batch
	// lots is nil unless tax lots are wanted.
	lots *lotBook
}

// batch is a run of trades, and of the charges that belong to none.
type batch struct {
	Trades  []trade
	Charges []charge
}

// charge is a cost, which is negative for income.
type charge struct {
	Time          int64
	Symbol        string
	Cost          float64
	BeforeHistory bool
}

// position is a trade that has not ended.
type position struct {
	Trade      trade
	PositionID string
	// Held is in today's shares. Fraction is the part of it that a split left over, which a broker pays out in cash.
	Held, Fraction api.Decimal

	lots []lot
	// cost and booked are the average cost of what is held, in the prices' currency and the account's.
	// Only tax lots need them.
	cost, booked api.Decimal
}

// execution is a fill, or the part of one that belongs to one trade.
type execution struct {
	ledger.Origin
	seq, time                             int64
	hadOrder                              bool
	symbol, positionID, reason            string
	side                                  api.Direction
	quantity, price, commission, realised api.Decimal
}

func symbolKey(symbol string) string { return strings.ToUpper(symbol) }

func newBook(openingSeq int64) *book {
	return &book{OpeningSeq: openingSeq, Open: map[string][]*position{}, LastClosed: map[string]*trade{}}
}

// samePosition lets a missing id match any, as some brokers that net give none.
func samePosition(a, b string) bool { return a == b || a == "" || b == "" }

func (b *book) find(symbol, positionID string) *position {
	for _, p := range b.Open[symbolKey(symbol)] {
		if samePosition(p.PositionID, positionID) {
			return p
		}
	}
	return nil
}

func (b *book) apply(seq int64, record *ledger.Record) {
	b.LastSeq = seq
	switch {
	case record.Note != nil:
		b.applyNote(record)
	case record.Type == api.ChargeTransaction:
		b.applyCharge(record.Time.Unix(), record.Symbol, record.Reason, record.Commission.InexactFloat64())
	case record.Quantity.IsZero(): // the broker could not give its size, but the money is real
		cost := record.Commission.Sub(*record.RealizedPnl)
		b.applyCharge(record.Time.Unix(), record.Symbol, "", cost.InexactFloat64())
	default:
		b.applyFill(executionOf(seq, record))
	}
}

func executionOf(seq int64, r *ledger.Record) execution {
	e := execution{
		seq: seq, time: r.Time.Unix(), symbol: r.Symbol, positionID: r.PositionID, reason: r.Reason,
		side: r.Side.Direction(), quantity: *r.Quantity, price: *r.Price,
		commission: *r.Commission, realised: *r.RealizedPnl,
	}
	if r.Origin != nil {
		e.Origin, e.hadOrder = *r.Origin, true
	}
	return e
}

func (e *execution) exitReason() api.ExitReason {
	switch {
	case e.reason != "":
		return api.ExitReason(e.reason)
	case e.RunID != "":
		return api.ExitSignal
	case e.hadOrder:
		return api.ExitManual
	}
	return "unknown"
}

// onlyCloses reports whether the fill cannot have opened a position.
func (e *execution) onlyCloses() bool { return e.Closes || slices.Contains(closingReasons, e.reason) }

var closingReasons = []string{ledger.StopLoss, ledger.TakeProfit, "marginCall", "expiry", broker.SplitReason}

// positionOf returns the open trade that a fill belongs to, or nil, and whether the fill is known to be an exit.
func (b *book) positionOf(e *execution) (p *position, isExit bool) {
	p, isExit = b.find(e.symbol, e.positionID), e.onlyCloses() || !e.realised.IsZero()
	// Where an account nets, a position's id may change while it is open.
	if open := b.Open[symbolKey(e.symbol)]; p == nil && isExit && len(open) == 1 && open[0].Trade.side() != e.side {
		p = open[0]
	}
	return p, isExit
}

// isLike reports whether a broker's position is in the same symbol and direction.
func (p *position) isLike(listed broker.Position) bool {
	return ledger.SameSymbol(listed.Symbol, p.Trade.Symbol) && listed.Side == p.Trade.side()
}

func (p *position) isListedAs(listed broker.Position) bool {
	return p.isLike(listed) && listed.PositionID == p.PositionID
}

func (b *book) applyFill(e execution) {
	p, isExit := b.positionOf(&e)
	switch {
	case p == nil && isExit:
		p = b.open(e.seq, e.symbol, e.positionID, e.side.Closing().Direction())
		p.addUnknown(e.quantity)
		b.reduce(p, e)
	case p == nil || p.Trade.side() == e.side:
		b.increase(p, e)
	case e.quantity.LessThanOrEqual(p.Held):
		b.reduce(p, e)
	case e.onlyCloses():
		p.addUnknown(e.quantity.Sub(p.Held))
		b.reduce(p, e)
	default: // a reversal, whose commission is shared by quantity
		closing := e
		closing.quantity, closing.commission = p.Held, share(e.commission, p.Held, e.quantity)
		e.quantity, e.commission = e.quantity.Sub(p.Held), e.commission.Sub(closing.commission)
		e.realised = decimal.Zero
		b.reduce(p, closing)
		b.increase(nil, e)
	}
}

// share is amount × part ÷ whole. All of an amount is exact.
func share(amount, part, whole api.Decimal) api.Decimal {
	if part.Equal(whole) {
		return amount
	}
	return amount.Mul(part).DivRound(whole, moneyPlaces)
}

func (b *book) open(seq int64, symbol, positionID string, side api.Direction) *position {
	p := &position{Trade: trade{Seq: seq, Symbol: symbol, Short: side == api.Short, Shares: 1}, PositionID: positionID}
	b.Open[symbolKey(symbol)] = append(b.Open[symbolKey(symbol)], p)
	return p
}

// addUnknown adds a quantity whose entry the ledger lacks.
func (p *position) addUnknown(quantity api.Decimal) {
	p.Held = p.Held.Add(quantity)
	p.Trade.In += quantity.InexactFloat64() / p.Trade.Shares
	p.Trade.EntryUnknown = true
	p.lots = slices.Insert(p.lots, 0, lot{quantity: quantity})
}

// addFill returns the fill's quantity in the first day's shares, and its value.
func (t *trade) addFill(e *execution, reason api.ExitReason) (quantity, value float64) {
	f := fill{
		Time: e.time, Quantity: e.quantity.InexactFloat64(), Price: e.price.InexactFloat64(), Shares: t.Shares,
		Reason: reason, AtMarket: e.AtMarket,
	}
	quantity, value = f.Quantity/t.Shares, f.Quantity*f.Price
	if e.side == api.Short {
		f.Quantity = -f.Quantity
	}
	t.Fills = append(t.Fills, f)
	t.Commission += e.commission.InexactFloat64()
	t.Realised += e.realised.InexactFloat64()
	return quantity, value
}

// increase adds an entry to a position, or for nil opens one.
func (b *book) increase(p *position, e execution) {
	if p == nil {
		p = b.open(e.seq, e.symbol, e.positionID, e.side)
		p.Trade.Entered, p.Trade.Key, p.Trade.Run = e.time, e.Key, e.RunID
	}
	t := &p.Trade
	quantity, value := t.addFill(&e, "")
	p.Held, t.In, t.Cost = p.Held.Add(e.quantity), t.In+quantity, t.Cost+value
	t.Rate = cmp.Or(t.Rate, e.Rate.InexactFloat64())
	if e.Stop != nil && t.Stop == 0 {
		t.Stop = e.Stop.InexactFloat64() * t.Shares
	}
	for _, tag := range e.Tags {
		if tag = strings.TrimSpace(tag); tag != "" && !t.hasTag(tag) {
			t.Tags = append(t.Tags, tag)
		}
	}
	if b.lots != nil {
		b.lots.enter(p, &e)
	}
}

func (t *trade) hasTag(tag string) bool {
	return slices.ContainsFunc(t.Tags, func(own string) bool { return strings.EqualFold(own, tag) })
}

func (b *book) reduce(p *position, e execution) {
	t := &p.Trade
	t.Reason = e.exitReason()
	quantity, value := t.addFill(&e, t.Reason)
	t.Out, t.Proceeds = t.Out+quantity, t.Proceeds+value
	if b.lots != nil {
		b.lots.exit(p, &e)
	}
	p.Held = p.Held.Sub(e.quantity)
	if e.reason == broker.SplitReason {
		p.Fraction = decimal.Zero
	}
	if p.Held.LessThanOrEqual(p.Fraction) {
		b.close(p)
	}
}

// close ends a trade at its last fill.
func (b *book) close(p *position) {
	key, t := symbolKey(p.Trade.Symbol), &p.Trade
	t.Exited, t.Order, t.BeforeHistory = t.Fills[len(t.Fills)-1].Time, b.LastSeq, b.LastSeq < b.OpeningSeq
	b.Open[key] = slices.DeleteFunc(b.Open[key], func(other *position) bool { return other == p })
	if len(b.Open[key]) == 0 {
		delete(b.Open, key)
	}
	if before := b.LastClosed[key]; before != nil {
		b.finished.Trades = append(b.finished.Trades, *before)
	}
	b.LastClosed[key] = t
}
