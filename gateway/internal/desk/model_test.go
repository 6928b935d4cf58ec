package desk

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/risk"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// model drives a desk at random, and judges it by what the broker receives.
type model struct {
	*world
	random *rapid.T
	halted bool
	asked  []string // orders as they were asked for, ids included
	// ledgerID is the order that each of the caller's ids was answered with.
	ledgerID map[string]string
	// refused and unapproved hold the ledger's ids of orders that the broker must not have.
	refused, unapproved map[string]bool
	// broken is the first fault that the broker saw. It is reported later, as a session would swallow a panic.
	broken string
	// trailed is, by position, the stop that was last seen while it trailed.
	trailed map[string]trailedStop
}

func (m *model) forbid(broken bool, format string, args ...any) {
	if broken && m.broken == "" {
		m.broken = fmt.Sprintf(format, args...)
	}
}

func (m *model) inspect(request broker.Request, replacing *fakeOrder) {
	f, way := m.fake, request.Side.Direction()
	size := request.Quantity
	switch {
	case replacing == nil:
		m.forbid(f.find(broker.Ref{ClientID: request.ClientID}) != nil, "%v was sent twice", request)
		m.forbid(m.unapproved[request.ClientID], "%v was not approved", request)
	case request.Quantity.GreaterThan(replacing.Quantity):
		size = size.Sub(replacing.FilledQuantity)
	default:
		return
	}
	if request.Closes != "" {
		for _, o := range f.working() {
			if o != replacing && o.closes == request.Closes && !f.can.ReduceOnly &&
				(request.Type == api.Market || o.Type != api.Market) {
				size = size.Add(o.left())
			}
		}
		p := f.position(func(p *broker.Position) bool { return p.PositionID == request.Closes })
		m.forbid(p == nil || size.GreaterThan(p.Quantity), "%v could cross flat: %s against %v", request, size, p)
		return
	}
	m.forbid(m.halted, "%v was sent during a halt", request)
	// No order here is priced below 80, so this is the least that the symbol ties up.
	book := f.book()
	for _, p := range book.Positions {
		if p.Symbol == request.Symbol && p.Side == way {
			size = size.Add(p.Quantity)
		}
	}
	for _, o := range f.working() {
		if o != replacing && o.closes == "" && o.Symbol == request.Symbol && o.Side.Direction() == way {
			size = size.Add(o.left())
		}
	}
	m.forbid(size.Mul(number("80")).GreaterThan(sizing.PercentOf(book.Equity, m.policy.Limits.MaxPositionPct)),
		"%v takes its symbol to %s", request, size)
}

func pick[Value any](m *model, values ...Value) Value {
	if len(values) == 0 {
		m.random.Skip()
	}
	return rapid.SampledFrom(values).Draw(m.random, "")
}

func (m *model) symbol() string   { return pick(m, "A", "B") }
func (m *model) quantity() string { return pick(m, "30", "10", "50", "100", "200") }
func (m *model) level() string    { return pick(m, "100", "98", "102", "95", "105", "92", "108") }

func (m *model) held() *broker.Position { return pick(m, m.fake.positions...) }

// openID is the id of an order that is open in the ledger, and either awaits approval or does not.
func (m *model) openID(awaiting bool) string {
	stored := &ledger.Ledger{Store: m.store, Key: "main"}
	m.must(stored.Load())
	var ids []string
	for _, o := range stored.Orders {
		if o.Status == api.PendingApproval == awaiting {
			ids = append(ids, o.OrderID)
		}
	}
	if len(ids) == 0 {
		m.random.Skip()
	}
	return ids[rapid.IntRange(0, len(ids)-1).Draw(m.random, "order")]
}

func (m *model) exit() {
	p := m.held()
	m.ask(fmt.Sprint(p.Side.Closing(), " ", pick(m, "5", "10", p.Quantity.String()), " ", p.Symbol,
		pick(m, " limit="+m.level(), " stop="+m.level(), "")))
}

func (m *model) answered(r orderReply) {
	var clientID, id string
	if failure := api.AsError(r.err); r.err == nil {
		clientID, id = r.out.ClientOrderID, r.out.OrderID
		m.unapproved[id] = r.out.Status == api.PendingApproval
	} else if failure.Code == api.RiskRejected || failure.Code == api.BrokerRejected {
		clientID, id = failure.ClientOrderID, failure.OrderID
		m.refused[id] = true
	}
	m.forbid(m.ledgerID[clientID] != "" && m.ledgerID[clientID] != id, "%s names two orders", clientID)
	m.ledgerID[clientID] = id
}

func (m *model) ask(order string) {
	m.asked = append(m.asked, m.spell(order))
	m.answered(call(m.world, (*Desk).PlaceOrder, m.asked[len(m.asked)-1]))
}

func (m *model) newID() string { m.ids++; return fmt.Sprint(" clientOrderID=order-", m.ids) }

func (m *model) enter() {
	side := pick(m, [2]string{"buy", "90"}, [2]string{"buy", "96"}, [2]string{"sellShort", "110"})
	m.ask(fmt.Sprint(side[0], " ", m.quantity(), " ", m.symbol(), " stopLoss=", side[1],
		pick(m, "", " limit="+m.level(), " stop="+m.level())))
}

func (m *model) actions() map[string]func() {
	return map[string]func(){
		"enter": m.enter, "enter again": m.enter,
		"retry": func() { m.answered(call(m.world, (*Desk).PlaceOrder, pick(m, m.asked...))) },
		"exit":  m.exit, "exit again": m.exit,
		"close": func() {
			m.answered(m.close("positionID=" + m.held().PositionID + pick(m, " quantity=5", " quantity=20", "") +
				m.newID()))
		},
		"oco": func() {
			m.answered(m.gtt("symbol=" + m.held().Symbol + pick(m, " stopLoss=95 takeProfit=105",
				" stopLoss=105 takeProfit=95") + pick(m, "", " quantity=5") + m.newID()))
		},
		"swing": func() {
			m.answered(m.swing("entryPrice=98 stopLoss=92 takeProfit=108 symbol=" + m.symbol() + " quantity=" +
				m.quantity() + m.newID()))
		},
		"modify": func() {
			m.modify(m.openID(false),
				pick(m, "quantity="+m.quantity(), "limitPrice="+m.level(), "stopLoss="+m.level(), "removeStop"))
		},
		"cancel": func() { m.cancel(m.openID(false)) },
		"protect": func() {
			m.protect("positionID=" + m.held().PositionID +
				pick(m, " stopLoss="+m.level(), " takeProfit="+m.level(), " removeStop"))
		},
		"approve": func() { id := m.openID(true); delete(m.unapproved, id); m.approve(id) },
		"halt or resume": func() {
			if pick(m, false, false, true) {
				m.halted = call(m.world, (*Desk).HaltTrading, "reason=testing").err == nil || m.halted
			} else {
				m.halted = false
				call(m.world, (*Desk).ResumeTrading, "")
			}
		},
		"move":    func() { m.move(m.symbol(), m.level()) },
		"wait":    func() { m.wait(pick(m, time.Second, reconcile.RetryAfter, 3*time.Minute)) },
		"restart": m.restart,
		"write fault": func() {
			m.broker.next(pick(m, "Place", "Modify", "Cancel", "Protect"),
				pick(m, replyLost, requestLost, refused, down, crashBefore, crashAfter))
		},
		"read fault": func() {
			m.broker.next(pick(m, "Account", "Order", "Fills", "InstrumentQuote"), pick(m, down, noFault),
				pick(m, down, crashBefore))
		},
		"part fill": func() {
			if o := pick(m, m.fake.working()...); o.closes == "" && o.left().GreaterThan(number("10")) {
				m.fake.fill(o, number("10"))
				m.fake.match()
			}
		},
		"market closes refused": func() { m.fake.refuses = pick(m, refusesMarketCloses, refusesCloses, nil) },
		"outage": func() {
			for _, method := range []string{"Account", "Order", "Fills", "InstrumentQuote", "Place", "Cancel"} {
				m.broker.always[method] = down
			}
			m.move(m.symbol(), m.level())
			m.wait(pick(m, time.Second, 2*time.Minute))
			m.broker.heal()
		},
		"split":              m.splitAndBack,
		"enter with a trail": m.enterManaged, "manage": m.manage, "flatten": m.flatten,
		"stop vanishes": func() {
			if p := m.held(); m.state().Brackets[p.PositionID].Stop != nil {
				p.StopLoss = nil
			}
		},
	}
}

// splitAndBack has a 2-for-1 split, and then a 1-for-2 so that the model's prices apply again.
// The broker scales its working orders, and either scales a position's stop and target or removes them.
func (m *model) splitAndBack() {
	symbol, removes := m.held().Symbol, pick(m, false, true)
	m.recover()
	before := m.exposure(symbol)
	for _, factor := range []api.Decimal{number("2"), number("0.5")} {
		scale := func(levels ...**api.Decimal) {
			for _, level := range levels {
				if *level != nil {
					*level = new((*level).Div(factor))
				}
			}
		}
		m.fake.restate(symbol, factor.String(), "1")
		m.prices[symbol] = m.fake.last(symbol).Div(factor)
		for _, p := range m.fake.positions {
			if p.Symbol == symbol && removes {
				p.StopLoss, p.TakeProfit = nil, nil
			} else if p.Symbol == symbol {
				scale(&p.StopLoss, &p.TakeProfit)
			}
		}
		for _, o := range m.fake.working() {
			if o.Symbol == symbol {
				o.Quantity = o.FilledQuantity.Add(o.left().Mul(factor))
				scale(&o.LimitPrice, &o.StopPrice, &o.StopLoss, &o.TakeProfit)
			}
		}
		m.wait(2 * reconcile.PositionLag)
	}
	m.same(before, m.exposure(""))
}

// exposure is the number of fills, and each position's size and protection.
// A stop in the symbol named halved is as it would be after halving, rounding to the cent and doubling.
func (m *model) exposure(halved string) string {
	text := fmt.Sprint(len(m.fake.fills))
	for _, p := range m.positions() {
		if p.Symbol == halved && p.StopLoss != nil {
			p.StopLoss = new(p.StopLoss.DivRound(number("2"), 2).Mul(number("2")))
		}
		text += store.Document([]any{p.PositionID, p.Quantity, p.StopLoss, p.TakeProfit, p.Protected})
	}
	return text
}

func (m *model) state() ledger.State {
	remembered, err := ledger.ReadState(m.store, "main")
	m.must(err)
	return remembered
}

// recover ends the faults, and gives the desk time to finish what they held up.
func (m *model) recover() {
	m.broker.heal()
	m.fake.refuses = nil
	for range 3 {
		m.wait(2 * reconcile.PositionLag)
	}
}

// settle ends the faults, and then wants the ledger to agree with the broker,
// and every position to have a stop and to close.
func (m *model) settle() {
	m.recover()
	m.same("0", m.status().UnknownOrders)
	filled := map[string]api.Decimal{} // by the order that callers see
	for _, o := range m.fake.orders {
		ours, err := ledger.ReadOrder(m.store, "main", o.client)
		m.must(err)
		m.same("true false", ours != nil, m.refused[o.client])
		m.same(fmt.Sprint(o.Status, " ", o.Quantity, " ", o.FilledQuantity), ours.Status, ours.Quantity,
			ours.FilledQuantity)
		filled[ours.Name().OrderID] = filled[ours.Name().OrderID].Add(o.FilledQuantity)
	}
	for _, shown := range m.orders("limit=1000") {
		m.same(filled[shown.OrderID].String(), shown.FilledQuantity)
	}
	booked := call(m.world, (*Desk).GetTransactions, "limit=10000").ok().Transactions
	m.same(fmt.Sprint(len(m.fake.fills)),
		len(slices.DeleteFunc(booked, func(t api.Transaction) bool { return t.Type != api.FillTransaction })))
	for _, o := range m.fake.working() {
		m.forbid(m.halted && o.closes == "", "%v outlived a halt", o)
	}
	m.reviewAddsUp()
	for _, position := range m.positions() {
		m.forbid(!position.Protected, "%+v has no stop", position)
		m.same("filled", m.close("positionID="+position.PositionID).ok().Status)
	}
	m.holds("flat")
	m.same("0", len(m.reviewAddsUp().OpenPositions))
	m.forbid(slices.ContainsFunc(m.fake.working(), func(o *fakeOrder) bool { return o.closes != "" }),
		"an exit outlived its position")
	m.same("", m.broken)
}

func TestNoSequenceOfCallsAndFaultsBreaksTheRules(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(random *rapid.T) {
		m := &model{
			random: random, ledgerID: map[string]string{}, refused: map[string]bool{}, unapproved: map[string]bool{},
		}
		m.world = onFake(random, stopRequired, func(w *world) {
			f := w.fake
			for _, feature := range []*bool{&f.can.Stops, &f.can.GTT, &f.can.OCO, &f.can.ReduceOnly,
				&f.can.ModifyQuantity, &f.can.Hedging, &f.bare, &f.renames} {
				*feature = pick(m, false, true)
			}
			f.maxOrder = number(pick(m, "0", "0", "60"))
			f.inspect, w.policy.Approval = m.inspect, &risk.Approval{Above: number("15000")}
		})
		steps := map[string]func(*rapid.T){"": func(*rapid.T) {
			m.checkStopsOnlyTighten()
			m.same("", m.broken)
		}}
		for name, action := range m.actions() {
			steps[name] = func(*rapid.T) { action() }
		}
		random.Repeat(steps)
		m.settle()
	})
}
