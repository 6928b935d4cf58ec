package paper

import (
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/options"
)

func closingPrice(side api.Direction, bid, ask api.Decimal) api.Decimal {
	if side == api.Long {
		return bid
	}
	return ask
}

func margin(worth, leverage api.Decimal) api.Decimal {
	if !leveraged(leverage) {
		return worth
	}
	return worth.DivRound(leverage, moneyPlaces)
}

// valuation is a position at its mark. All but price is in the account's currency.
type valuation struct{ price, profit, margin, equity api.Decimal }

func (s *accountTx) valuation(p *position) valuation {
	m := s.Marks[key(p.Symbol)]
	v := valuation{price: closingPrice(p.Side, m.Bid, m.Ask)}
	proceeds := p.Quantity.Mul(v.price)
	worth := convert(proceeds, m.Rate)
	v.profit, v.margin = p.profit(p.Cost, p.Booked, proceeds, m.Rate), margin(worth, p.Leverage)
	if p.Option != nil {
		v.margin = decimal.Zero // observe optionMargin
	}
	v.equity = v.profit
	if !leveraged(p.Leverage) {
		v.equity = signed(p.Side, worth)
	}
	return v
}

// balances leaves out Available. The valuations are in the order of Positions.
func (s *accountTx) balances() (api.Balances, []valuation) {
	s.markToMarket()
	sum := api.Balances{Currency: s.Currency, Cash: s.Cash, Equity: s.Cash, MarginUsed: s.optionMargin()}
	valuations := make([]valuation, len(s.Positions))
	for i, p := range s.Positions {
		v := s.valuation(p)
		sum.Equity, sum.MarginUsed, sum.UnrealizedPnl =
			sum.Equity.Add(v.equity), sum.MarginUsed.Add(v.margin), sum.UnrealizedPnl.Add(v.profit)
		valuations[i] = v
	}
	return sum, valuations
}

// reserved is the margin that working entries would take.
func (s *accountTx) reserved() (sum api.Decimal) {
	for _, o := range s.Working {
		if o.Option != nil {
			sum = sum.Add(o.Reserves)
		} else if opening := s.opening(o); opening.IsPositive() {
			sum = sum.Add(margin(convert(opening.Mul(o.restingPrice()), s.Marks[key(o.Symbol)].Rate), o.Leverage))
		}
	}
	return sum
}

func (s *accountTx) account() broker.Account {
	balances, valuations := s.balances()
	balances.Available = decimal.Max(decimal.Zero, balances.Equity.Sub(balances.MarginUsed).Sub(s.reserved()))
	account := broker.Account{Balances: balances, Losses: s.losses(balances.Equity)}
	for i, p := range s.Positions {
		v := valuations[i]
		account.Positions = append(account.Positions, broker.Position{
			Position: api.Position{
				PositionID: p.ID, Symbol: p.Symbol, Side: p.Side, Quantity: p.Quantity, AveragePrice: p.Average,
				StopLoss: p.Stop, TakeProfit: p.Target, UnrealizedPnl: v.profit, CurrentPrice: v.price,
				PriceProblem: s.priceProblem(p),
			},
			Class: p.Class, Option: p.Option, Margin: v.margin, Holding: p.Side == api.Long && !leveraged(p.Leverage),
			Rate: s.Marks[key(p.Symbol)].Rate, Managed: p.Managed,
		})
	}
	for _, o := range s.Working {
		working := o.Order
		if err := s.problems[key(o.Symbol)]; err != nil {
			working.PriceProblem = api.AsError(err).Message
		}
		account.Working = append(account.Working, working)
	}
	return account
}

// checkMargin checks that there is margin for o to fill at price. While it is being
// placed, other working entries count too.
func (s *accountTx) checkMargin(t *ticker, o *order, price api.Decimal, placing bool) error {
	opening := s.opening(o)
	if !opening.IsPositive() {
		return nil
	}
	if o.Option != nil {
		trade := options.Book{{Terms: o.Option, Quantity: signed(o.Side.Direction(), o.Quantity), Price: price}}
		o.Reserves = decimal.Max(decimal.Zero, s.addedMargin(trade, t.Rate))
		return s.checkOptionMargin(trade, t.Rate, placing)
	}
	balances, _ := s.balances()
	used, leverage, reserved := balances.MarginUsed, t.Instrument.Leverage, decimal.Zero
	if p := s.position(o.Symbol); p != nil && p.Side == o.Side.Direction() {
		leverage = p.Leverage
	} else if p != nil { // a reversal frees its margin
		used = used.Sub(s.valuation(p).margin)
	}
	if placing {
		reserved = s.reserved()
	}
	rate := t.rateAt(price)
	commission := s.commission(convert(o.Quantity.Mul(price), rate))
	needed := margin(convert(opening.Mul(price), rate), leverage).Add(commission)
	free := balances.Equity.Sub(used).Sub(reserved)
	if needed.LessThanOrEqual(free) {
		return nil
	}
	return broker.Rejected("not enough margin: the order needs %s %s (%s × %s × rate %s ÷ leverage %s + commission "+
		"%s), but %s is free (equity %s − positions %s − working orders %s)",
		needed.RoundUp(2), s.Currency, opening, price, rate.Round(moneyPlaces), leverage, commission.Round(2),
		free.RoundFloor(2), balances.Equity.Round(2), used.Round(2), reserved.Round(2))
}

// estimate spares a long catch-up from counting equity exactly at every bar.
type estimate struct {
	at int // the changes that it was made at
	// room is how far equity could then fall before something has to be done.
	room      float64
	exposures []exposure
}

// exposure is equity's gain for each unit that a symbol's price rises from a level.
type exposure struct {
	ticker     *ticker
	gain, from float64
}

func (s *accountTx) estimate(room float64) estimate {
	made := estimate{at: s.changes, room: room}
	for _, p := range s.Positions {
		if t := s.tickerOf(p.Symbol); t != nil && !s.rewound(t) {
			gain := signed(p.Side, p.Quantity.Mul(t.Rate)).InexactFloat64()
			made.exposures = append(made.exposures, exposure{t, gain, t.Seen.Close})
		}
	}
	return made
}

// holds reports whether only prices have changed, and have used up less than half of the room.
func (e *estimate) holds(changes int) bool {
	var gain float64
	for _, x := range e.exposures {
		gain += x.gain * (x.ticker.Seen.Close - x.from)
	}
	return e.at == changes && (len(e.exposures) == 0 || -gain < e.room/2)
}

// checkSolvency closes every position, and cancels every order, once equity is used up.
func (s *accountTx) checkSolvency() {
	if s.nearInsolvency.holds(s.changes) {
		return
	}
	s.nearInsolvency = estimate{at: s.changes}
	if !slices.ContainsFunc(s.Positions, func(p *position) bool {
		return p.Side == api.Short || leveraged(p.Leverage)
	}) {
		return
	}
	if balances, _ := s.balances(); balances.Equity.IsPositive() {
		s.nearInsolvency = s.estimate(balances.Equity.InexactFloat64())
		return
	}
	for _, p := range slices.Clone(s.Positions) {
		t := s.tickerOf(p.Symbol)
		if t == nil || s.rewound(t) {
			continue
		}
		for len(s.Working) > 0 {
			s.end(s.Working[0], api.OrderCancelled, "the account's equity was used up")
		}
		s.closeOut(t, p, s.applySlippage(t, p.Side == api.Short, closingPrice(p.Side, t.Bid, t.Ask), true),
			"marginCall")
	}
}
