package paper_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// model keeps its own books from nothing but the fills. It holds no averages: a
// symbol's profit is what was received, less what was paid, plus what is held.
type model struct {
	*fixture
	random  *rand.Rand
	cursor  string
	symbols map[string]*holding
	placed  map[string]broker.Request // by client ID, as last accepted
	ended   map[string]bool           // position IDs
	// cash is what the account must hold, and realised the fills' own profits less commissions.
	cash, realised, commissions api.Decimal
	counts                      map[string]int
}

type holding struct {
	leveraged bool
	cents     int // the last close of a file
	// units is signed, and flow is all that was received less all that was paid.
	units, flow, realised api.Decimal
	positionID            string
}

var modelSymbols = []string{"ABC", "CFD", "DEMO-COIN", "DEMO-FX"}

func TestNoSequenceMakesOrLosesMoney(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes 3,000 random steps")
	}
	counts := map[string]int{}
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &model{
				fixture: newFixture(t), random: rand.New(rand.NewPCG(seed, 1)), cash: number("100000"), counts: counts,
				placed: map[string]broker.Request{}, ended: map[string]bool{},
				symbols: map[string]*holding{
					"ABC": {cents: 100_00}, "CFD": {cents: 100_00, leveraged: true}, "DEMO-COIN": {},
					"DEMO-FX": {leveraged: true},
				},
			}
			if seed%2 == 1 {
				m.options.CommissionPct, m.options.CommissionPerOrder, m.options.SlippagePct =
					number("0.07"), number("0.35"), number("0.013")
				m.spread("CFD", "0.03")
			}
			m.list("ABC", "100")
			m.list("CFD", "100")
			for range 250 {
				m.act()
				if m.random.IntN(3) > 0 {
					m.check()
				}
			}
			for _, o := range m.check().Working {
				m.Must(m.broker().Cancel(t.Context(), broker.Ref{ID: o.ID}))
			}
			for _, p := range m.check().Positions {
				m.place(fmt.Sprintf("%s %s %s closes=%s", p.Side.Closing(), p.Quantity, p.Symbol, p.PositionID))
			}
			m.Is("0", len(m.check().Positions))
			m.wantBalances(m.cash.String(), number("100000").Add(m.realised).String(), "0")
		})
	}
	t.Log(counts)
	for _, event := range []string{
		"market", "limit", "stop", "stopLimit", "oco", "stopLoss", "takeProfit", "marginCall", "refused",
	} {
		if counts[event] == 0 {
			t.Errorf("no sequence reached %s", event)
		}
	}
}

func pick[Item any](m *model, items ...Item) Item { return items[m.random.IntN(len(items))] }

func (m *model) act() {
	symbol := pick(m, modelSymbols...)
	terms, err := m.broker().InstrumentQuote(m.Context(), symbol)
	m.Must(err)
	// near is up to 3% above the market for 1, or below it for -1.
	near := func(direction int64) *api.Decimal {
		level := terms.Quote.Last.Mul(decimal.New(10_000+direction*m.random.Int64N(300), -4))
		return new(level.DivRound(terms.Instrument.Tick, 0).Mul(terms.Instrument.Tick))
	}
	switch roll := m.random.IntN(20); {
	case roll < 6:
		m.movePrices()
	case roll < 15:
		request := m.randomOrder(terms, near)
		if _, err = m.broker().Place(m.Context(), request); err == nil {
			m.placed[request.ClientID] = request
		}
	case roll < 18:
		if working := m.check().Working; len(working) > 0 {
			err = m.amend(pick(m, working...))
		}
	default:
		for _, p := range m.check().Positions {
			if p.Symbol == symbol {
				err = m.broker().Protect(m.Context(), p, pick(m, nil, near(-1), near(1)),
					pick(m, nil, near(-1), near(1)))
			}
		}
	}
	if err != nil {
		m.Fails(err, api.BrokerRejected, "")
		m.counts["refused"]++
	}
}

func (m *model) movePrices() {
	m.Advance(pick(m, time.Second, time.Minute, 5*time.Hour))
	for _, symbol := range modelSymbols[:2] {
		h := m.symbols[symbol]
		swing := func(percent int) int { return m.random.IntN(h.cents*percent/100 + 1) }
		open := h.cents + swing(1) - swing(1)
		if m.random.IntN(20) == 0 {
			open = pick(m, open*2, max(open/2, 10_00))
		}
		high, low := open+swing(3), open-swing(2)
		h.cents = low + m.random.IntN(high-low+1)
		m.bars(symbol, fmt.Sprint(float64(open)/100, float64(high)/100, float64(low)/100, float64(h.cents)/100))
	}
}

func (m *model) randomOrder(terms broker.InstrumentQuote, near func(int64) *api.Decimal) broker.Request {
	side := pick(m, api.Buy, api.Buy, api.Sell, api.SellShort, api.BuyToCover)
	r, up := m.request(fmt.Sprint(side, " 1 ", terms.Instrument.Symbol)), int64(1)
	if side.Direction() == api.Short {
		up = -1
	}
	worth := decimal.NewFromInt(m.random.Int64N(pick[int64](m, 3000, 10_000, 90_000))).Mul(terms.Instrument.Leverage)
	r.Quantity = worth.DivRound(terms.Quote.Last.Mul(terms.Instrument.Step), 0).Mul(terms.Instrument.Step)
	r.Type, r.TIF = pick(m, api.Market, api.Market, api.Limit, api.Stop, api.StopLimit, api.OCO),
		pick(m, api.GTC, api.GTC, api.ForDay, api.IOC)
	if h := m.symbols[r.Symbol]; h.units.Sign() == -int(up) || m.random.IntN(10) == 0 {
		r.Closes = pick(m, "", h.positionID)
	}
	if r.Type == api.Limit || r.Type == api.StopLimit {
		r.LimitPrice = near(pick(m, -up, -up, up))
	}
	if r.Type == api.Stop || r.Type == api.StopLimit {
		r.StopPrice = near(up)
	}
	if r.Type == api.OCO {
		r.StopLoss, r.TakeProfit = near(up), near(-up)
	} else if r.Closes == "" {
		r.StopLoss, r.TakeProfit = pick(m, nil, nil, near(-up)), pick(m, nil, nil, near(up))
	}
	return r
}

func (m *model) amend(o broker.Order) error {
	ref, request := broker.Ref{ClientID: o.ClientID}, m.placed[o.ClientID]
	if m.random.IntN(2) == 0 {
		return m.broker().Cancel(m.Context(), ref)
	}
	request.Quantity = request.Quantity.Add(request.Quantity)
	_, err := m.broker().Modify(m.Context(), ref, request)
	if err == nil {
		m.placed[o.ClientID] = request
	}
	return err
}

func (m *model) insist(ok bool, what string, evidence any) {
	m.Helper()
	if !ok {
		m.Fatalf("%s: %+v", what, evidence)
	}
}

func (m *model) accountState(f broker.Fill) {
	h, units := m.symbols[f.Symbol], f.Quantity
	if f.Side.Direction() == api.Short {
		units = units.Neg()
	}
	request, reduces := m.placed[f.ClientID], h.units.Sign() == -units.Sign()
	m.counts[string(request.Type)]++
	m.counts[f.Reason]++
	onlyReduces := f.ClientID == "" || request.Closes != "" || f.Side == api.BuyToCover ||
		f.Side == api.Sell && !h.leveraged
	m.insist(reduces || !onlyReduces, "an exit opened a position", f)
	m.insist(!reduces || f.Quantity.LessThanOrEqual(h.units.Abs()), "a fill crossed flat", f)
	m.insist(request.Closes == "" || request.Closes == f.PositionID, "an exit reduced another position", f)
	m.insist(!m.ended[f.PositionID] &&
		(h.units.IsZero() || h.positionID == f.PositionID), "a fill has the wrong position", f)
	m.insist(request.LimitPrice == nil ||
		!f.Side.Direction().Gain(f.Price, *request.LimitPrice).IsNegative(), "a fill is worse than its limit", f)
	m.insist(request.Type != api.Stop ||
		!f.Side.Direction().Gain(*request.StopPrice, f.Price).IsNegative(), "a fill is better than its stop", f)
	perOrder := f.Commission.Sub(f.Quantity.Mul(f.Price).Mul(m.options.CommissionPct).Shift(-2))
	m.insist(perOrder.IsZero() || perOrder.Equal(m.options.CommissionPerOrder), "the commission is wrong", f)

	paid := units.Mul(f.Price)
	h.units, h.flow, h.realised, h.positionID =
		h.units.Add(units), h.flow.Sub(paid), h.realised.Add(f.RealizedPnl), f.PositionID
	m.commissions, m.realised = m.commissions.Add(f.Commission), m.realised.Add(f.RealizedPnl).Sub(f.Commission)
	m.cash = m.cash.Sub(f.Commission)
	if h.leveraged {
		m.cash = m.cash.Add(f.RealizedPnl)
	} else {
		m.cash = m.cash.Sub(paid)
	}
	if h.units.IsZero() {
		m.ended[f.PositionID] = true
		m.insist(h.realised.Equal(h.flow), "a closed position's profit is not its proceeds less its cost", h)
	}
}

func (m *model) check() broker.Account {
	account := m.account()
	fills, next, err := m.broker().Fills(m.Context(), m.cursor)
	m.Must(err)
	m.cursor = next
	for _, f := range fills {
		m.accountState(f)
	}
	equity := number("100000").Sub(m.commissions)
	for symbol, h := range m.symbols {
		quote, err := m.market.Quote(m.Context(), symbol)
		m.Must(err)
		held := decimal.Zero
		if i := slices.IndexFunc(account.Positions, func(p broker.Position) bool {
			return p.Symbol == symbol
		}); i >= 0 {
			held = account.Positions[i].Quantity
			if account.Positions[i].Side == api.Short {
				held = held.Neg()
			}
		}
		m.Is(symbol+" "+h.units.String(), symbol, held)
		equity = equity.Add(h.flow).Add(decimal.Min(held.Mul(quote.Bid), held.Mul(quote.Ask)))
	}
	m.Is(m.cash.String(), account.Cash)
	m.Is(equity.String(), account.Equity)
	m.Is(number("100000").Add(m.realised).Add(account.UnrealizedPnl).String(), account.Equity)
	for _, o := range account.Working {
		m.insist(o.Type != api.Market && o.TIF != api.IOC, "an immediate order rests", o)
		m.insist(o.PositionID == "" ||
			o.Quantity.LessThanOrEqual(m.symbols[o.Symbol].units.Abs()), "an exit is larger than its position", o)
	}
	return account
}
