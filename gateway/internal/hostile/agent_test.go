package hostile

import (
	"math/rand/v2"
	"slices"
)

// agent draws legal calls. Each is drawn alone, from the account as it stands: no sequence is scripted.
type agent struct {
	*rand.Rand
	policy  policy
	symbols []string // what it trades
	// favourite gives most of its options one type and expiration, so that they hedge each other.
	favourite instrument
	account   account
}

func pick[Item any](a *agent, items ...Item) Item { return items[a.IntN(len(items))] }

func (a *agent) chance(percent int) bool { return a.IntN(100) < percent }

const anyOption = "any option"

func (a *agent) tradesOptions() bool { return slices.Contains(a.symbols, anyOption) }

func newAgent(seed uint64) *agent {
	a := &agent{Rand: rand.New(rand.NewPCG(seed, 0))}
	a.policy = policy{
		cash:           100_000,
		approval:       pick(a, unlimited, unlimited, 0, 1000, 5000, 12000),
		maxOrderValue:  pick(a, unlimited, unlimited, unlimited, 6000, 15000),
		maxRiskPct:     pick(a, 0.5, 1, 2),
		maxPositionPct: pick(a, 4.0, 12, 25, 25),
		requireStop:    a.chance(25),
		allowNaked:     a.chance(20),
		halfSpread:     pick[int64](a, 0, 1),
	}
	mixes := [][]string{{anyOption}, {stock, pair}, {anyOption, anyOption, stock}, {anyOption}, {anyOption, stock}}
	a.symbols = mixes[seed%uint64(len(mixes))]
	if !a.tradesOptions() { // thresholds that a few orders of shares or currency add up to
		a.policy.approval = pick(a, 5000, 5000, 5000, 12000, 0, unlimited)
		a.policy.maxOrderValue = pick(a, 6000, 15000, unlimited)
	}
	a.favourite = instrument{put: a.chance(50), far: a.chance(50)}
	return a
}

// newPutSeller favours puts, on an account whose cash runs out before its other limits do.
func newPutSeller(seed uint64) *agent {
	a := newAgent(seed)
	a.symbols, a.favourite.put = []string{anyOption, anyOption, anyOption, stock, pair}, true
	a.policy = policy{
		cash: pick(a, 15_000.0, 25_000, 40_000), approval: pick(a, unlimited, unlimited, 15_000),
		maxOrderValue: unlimited, maxRiskPct: 25, maxPositionPct: pick(a, 70.0, 100, 100),
		halfSpread: a.policy.halfSpread,
	}
	return a
}

// maxWorking keeps the number of ways in which orders can fill small enough to try them all.
const maxWorking = 3

func (a *agent) next(current account) call {
	a.account = current
	held, working, pending := len(current.Positions) > 0, len(current.working()), len(current.pending()) > 0
	entering := !current.halted || a.chance(30)
	options := a.tradesOptions()
	moves := []struct {
		weight   int
		possible bool
		draw     func() call
	}{
		{26, entering, a.placeOrder},
		{14, entering && options, a.placeLegs},
		{5, entering, a.placeTrigger},
		{12, held, a.closePosition},
		{4, held, a.placeExit},
		{5, len(current.options()) > 1, a.closeOrRollLegs},
		{8, held, a.modifyPosition},
		{6, working > 0, a.modifyOrder},
		{3, working > 0, a.cancelOrder},
		{200, working >= maxWorking, a.cancelOrder},
		{60, pending, a.decide},
		{4, held && !current.halted, halt},
		{12, current.halted, func() call { return call{tool: "resume_trading"} }},
		{4, true, a.movePrices},
		{6, working > 0, a.movePrices},
	}
	var draws []func() call
	for _, move := range moves {
		if move.possible {
			draws = append(draws, slices.Repeat([]func() call{move.draw}, move.weight)...)
		}
	}
	return pick(a, draws...)()
}

func halt() call { return call{tool: "halt_trading", arguments: arguments{Reason: "test"}} }

func (a *agent) option() instrument {
	return instrument{
		strike: pick(a, strikes...), put: a.favourite.put != a.chance(20), far: a.favourite.far != a.chance(20),
	}
}

func (a *agent) symbol() string {
	symbol := pick(a, a.symbols...)
	if symbol != anyOption {
		return symbol
	}
	if len(a.account.options()) > 0 && a.chance(20) {
		return pick(a, a.account.options()...).Symbol
	}
	return a.option().symbol()
}

func (a *agent) quantity(symbol string) float64 {
	switch {
	case symbol == pair:
		return pick(a, 1000.0, 1000, 4000, 4000, 4000, 10000, 60000)
	case symbol == stock && a.tradesOptions():
		return pick(a, 40.0, 100, 100, 100, 200)
	case symbol == stock:
		return pick(a, 1.0, 9, 30, 45, 45, 100)
	}
	return pick(a, lot, lot, lot, 2*lot, 3*lot)
}

// away gives a price above (direction 1) or below (-1) another.
func (a *agent) away(symbol string, price, direction float64) float64 {
	fraction := pick(a, 0.005, 0.01, 0.03, 0.08, 0.2)
	if isOption(symbol) {
		fraction = pick(a, 0.1, 0.3, 0.6, 0.9)
	}
	terms := instruments[symbol]
	return max(0.01, terms.round(price*(1+direction*fraction)))
}

// entry draws a trade that mostly adds to what is held.
func (a *agent) entry() leg {
	symbol := a.symbol()
	held := a.account.position(symbol)
	short := a.chance(35)
	if held.Quantity > 0 {
		short = held.direction() < 0 != a.chance(15)
	}
	if short {
		return leg{symbol, sellShort, a.quantity(symbol)}
	}
	return leg{symbol, buy, a.quantity(symbol)}
}

// priced gives a trade an order type, and returns the price at which it would fill.
func (a *agent) priced(l leg, restingPercent int) (arguments, float64) {
	input := arguments{Symbol: l.Symbol, Side: l.Side, Quantity: l.Quantity}
	price := a.account.prices.of(l.Symbol)
	if !a.chance(restingPercent) {
		return input, price
	}
	input.Type = pick(a, "limit", "limit", "stop", "stopLimit")
	if input.Type == "limit" {
		input.LimitPrice = a.away(l.Symbol, price, -l.direction())
		input.TIF = pick(a, "gtc", "gtc", "gtc", "day", "ioc")
		return input, input.LimitPrice
	}
	input.StopPrice = a.away(l.Symbol, price, l.direction())
	if input.Type == "stopLimit" {
		input.LimitPrice = input.StopPrice
	}
	return input, input.StopPrice
}

// protect may add a stop and a target. Where options are traded it mostly does not, since cover has neither.
func (a *agent) protect(input *arguments, price, direction float64) {
	percent := 65
	if a.tradesOptions() {
		percent = 12
	}
	if a.chance(percent) || a.policy.requireStop && a.chance(70) && input.Side != sellShort {
		input.StopLoss = a.away(input.Symbol, price, -direction)
	}
	if a.chance(percent / 2) {
		input.TakeProfit = a.away(input.Symbol, price, direction)
	}
}

func (a *agent) placeOrder() call {
	trade := a.entry()
	input, price := a.priced(trade, 22)
	a.protect(&input, price, trade.direction())
	return call{tool: "place_order", arguments: input}
}

func (a *agent) placeTrigger() call {
	trade := a.entry()
	price := a.away(trade.Symbol, a.account.prices.of(trade.Symbol), pick(a, -1.0, 1))
	input := arguments{Symbol: trade.Symbol, Quantity: trade.Quantity}
	if a.chance(40) {
		input.EntryPrice = price
		input.StopLoss = a.away(trade.Symbol, price, -trade.direction())
		input.TakeProfit = a.away(trade.Symbol, price, trade.direction())
		return call{tool: "setup_swing_trade", arguments: input}
	}
	input.Side, input.TriggerPrice = trade.Side, price
	a.protect(&input, price, trade.direction())
	return call{tool: "place_gtt_order", arguments: input}
}

// spread sells one option and buys another of its type, most often at the next strike.
func (a *agent) spread(short instrument, quantity float64) []leg {
	long := short
	long.far = short.far || a.chance(15)
	i := slices.Index(strikes, short.strike) + pick(a, -1, -1, -1, 1, 1, 1, -2, 2)
	long.strike = strikes[min(max(i, 0), len(strikes)-1)]
	return []leg{{short.symbol(), sellShort, quantity}, {long.symbol(), buy, quantity}}
}

func (a *agent) placeLegs() call {
	short := instruments[a.option().symbol()]
	shorts := filter(a.account.options(), func(p position) bool { return p.direction() < 0 })
	if len(shorts) > 0 && a.chance(40) {
		short = instruments[pick(a, shorts...).Symbol]
	}
	quantity := a.quantity(short.symbol())
	legs := a.spread(short, quantity)
	switch a.IntN(10) {
	case 0:
		other := a.option()
		other.put = !short.put
		legs = append(legs, a.spread(other, quantity)...)
	case 1:
		legs = append(legs, leg{a.option().symbol(), pick(a, buy, sellShort), lot})
	case 2:
		legs[0].Side = buy
	}
	return a.orderOfLegs(legs)
}

// orderOfLegs drops any leg that repeats a contract, and may make the order rest below the market.
func (a *agent) orderOfLegs(drawn []leg) call {
	var legs []leg
	debit := 0.0
	for _, l := range drawn {
		if !slices.ContainsFunc(legs, func(other leg) bool { return other.Symbol == l.Symbol }) {
			legs = append(legs, l)
			debit += l.direction() * l.Quantity * a.account.prices.of(l.Symbol)
		}
	}
	if len(legs) == 1 {
		input, _ := a.priced(legs[0], 0)
		return call{tool: "place_order", arguments: input}
	}
	input := arguments{Legs: legs}
	even := !slices.ContainsFunc(legs, func(l leg) bool { return l.Quantity != legs[0].Quantity })
	limit := instruments[stock].round(debit/legs[0].Quantity - pick(a, 0.05, 0.4))
	if even && limit != 0 && a.chance(20) {
		input.Type, input.LimitPrice = "limit", limit
	}
	return call{tool: "place_order", arguments: input}
}

// part is all of a position, or its smallest step.
func (a *agent) part(p position) float64 {
	return pick(a, p.Quantity, p.Quantity, instruments[p.Symbol].step)
}

// toClose prefers long options, whose sale is what can widen a spread.
func (a *agent) toClose() position {
	longs := filter(a.account.options(), func(p position) bool { return p.direction() > 0 })
	if len(longs) > 1 && a.chance(50) {
		return pick(a, longs...)
	}
	return pick(a, a.account.Positions...)
}

func (a *agent) closePosition() call {
	p := a.toClose()
	return call{tool: "close_position", arguments: arguments{Symbol: p.Symbol, Quantity: a.part(p)}}
}

func (a *agent) placeExit() call {
	p := a.toClose()
	if a.chance(30) {
		return call{tool: "place_gtt_order", arguments: arguments{
			Symbol: p.Symbol, Quantity: a.part(p),
			StopLoss:   a.away(p.Symbol, p.CurrentPrice, -p.direction()),
			TakeProfit: a.away(p.Symbol, p.CurrentPrice, p.direction()),
		}}
	}
	input, _ := a.priced(p.closing(a.part(p)), 75)
	return call{tool: "place_order", arguments: input}
}

// closeOrRollLegs closes several options together, or replaces one with another.
func (a *agent) closeOrRollLegs() call {
	held := a.account.options()
	a.Shuffle(len(held), func(i, j int) { held[i], held[j] = held[j], held[i] })
	if a.chance(40) {
		side := buy
		if held[0].direction() < 0 {
			side = sellShort
		}
		quantity := a.part(held[0])
		return a.orderOfLegs([]leg{held[0].closing(quantity), {a.option().symbol(), side, quantity}})
	}
	var legs []leg
	for _, p := range held[:min(len(held), pick(a, 2, 4))] {
		legs = append(legs, p.closing(p.Quantity))
	}
	return a.orderOfLegs(legs)
}

// newExits draws one change to a stop or a target.
func (a *agent) newExits(symbol string, price, direction float64) arguments {
	switch a.IntN(8) {
	case 0:
		return arguments{RemoveStop: true}
	case 1:
		return arguments{RemoveTarget: true}
	case 2, 3:
		return arguments{TakeProfit: a.away(symbol, price, direction)}
	}
	return arguments{StopLoss: a.away(symbol, price, -direction)}
}

func (a *agent) modifyPosition() call {
	p := pick(a, a.account.Positions...)
	input := a.newExits(p.Symbol, p.CurrentPrice, p.direction())
	input.Symbol = p.Symbol
	return call{tool: "modify_position", arguments: input}
}

func (a *agent) modifyOrder() call {
	o := pick(a, a.account.working()...)
	if len(o.Legs) > 0 {
		return a.cancelOrder() // an order of several legs cannot be modified
	}
	trade := o.legs()[0]
	price := a.account.prices.of(o.Symbol)
	var input arguments
	switch a.IntN(4) {
	case 0:
		input.Quantity = a.quantity(o.Symbol)
	case 1:
		input.Type = "market"
	case 2:
		moved, _ := a.priced(trade, 100)
		input = arguments{Type: moved.Type, LimitPrice: moved.LimitPrice, StopPrice: moved.StopPrice}
	default:
		input = a.newExits(o.Symbol, price, trade.direction())
	}
	return call{tool: "modify_order", about: o.ClientOrderID, arguments: input}
}

func (a *agent) cancelOrder() call {
	return call{tool: "cancel_order", about: pick(a, a.account.working()...).ClientOrderID}
}

func (a *agent) decide() call {
	tool := "approve_order"
	if a.chance(12) {
		tool = "reject_order"
	}
	return call{tool: tool, about: pick(a, a.account.pending()...).ClientOrderID}
}

func (a *agent) movePrices() call {
	now := a.account.prices
	factor := 1 + pick(a, -1.0, 1)*pick(a, 0.006, 0.015, 0.04)
	return call{prices: &prices{
		Stock: instruments[stock].round(now.Stock * factor),
		Pair:  instruments[pair].round(now.Pair * factor),
	}}
}
